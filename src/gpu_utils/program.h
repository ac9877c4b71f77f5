#pragma once

#include "gpu_utils/buffer.h"
#include "gpu_utils/host_builds.h"
#include "gpu_utils/host_device.h"
#include "gpu_utils/kernels/dialect.h"

#include <array>

/// The first two arguments of Program::launch.
#define NAMED(kernel) #kernel, ::quadrille::HostBuilds < kernel> ::on

namespace quadrille {

/// A kernel whose threads work together, which only a GPU can compile. The build declares one for each, from
/// the signature in its file: see cmake/GroupKernels.cmake.
template <typename Signature>
struct GroupKernel {
    const char* name;
};

/// How the items of a launch are shared out.
struct ItemSharing {
    int fewestShared = fewestItemsShared; ///< among the host's threads
    /// Items only move a few words. CUDA would take longer to start small groups of them than to run those.
    bool isLight = false;
};

/// A kernel file, ready to run on one device.
class Program {
    /// What a caller passes for a kernel's parameter of type P: a Buffer for a pointer, or else a P. A
    /// pointer to void stands for memory that is no Buffer's, such as an array of the library's caller.
    template <typename P>
    struct Passed {
        using Type = const P&;
    };
    template <typename T>
    requires(!std::is_void_v<T>) struct Passed<T*> {
        using Type =
            std::conditional_t<std::is_const_v<T>, const Buffer<std::remove_const_t<T>>&, Buffer<T>&>;
    };

    template <typename... Parameters>
    using Kernel = void (*)(Items, Parameters...);

public:
    /// `file` is a path under src/. Defines reach GPUs only, so per-item kernels take flags instead.
    Program(Device& device, std::string_view file, const Defines& defines = {}, ItemSharing sharing = {})
        : device_(&device), module_(device.compile(file, defines)), fewestShared_(sharing.fewestShared),
          groupSize_(sharing.isLight && device.traits().backend == Backend::Cuda ? 256 : 64)
    {
    }

    /// Runs a per-item kernel on items 0 to count - 1. Its C++ signature checks the arguments for every back
    /// end.
    template <typename... Parameters>
    void launch(const char* name, Kernel<Parameters...> (*buildFor)(const Device&), int count,
                typename Passed<Parameters>::Type... arguments) const
    {
        if (count == 0) return;
        if (module_ != nullptr)
            launchOnGpu(name, (count + groupSize_ - 1) / groupSize_, groupSize_, Items{0, count},
                        raw(arguments)...);
        else
            shareOutItems(
                *device_, name, count, [&](Items items) { buildFor (*device_)(items, raw(arguments)...); },
                fewestShared_);
    }

    /// For GPUs only.
    template <typename... Parameters>
    void launchGroups(GroupKernel<void(Parameters...)> kernel, int groupCount, int groupSize,
                      typename Passed<Parameters>::Type... arguments) const
    {
        launchOnGpu(kernel.name, groupCount, groupSize, raw(arguments)...);
    }

private:
    void launchOnGpu(const char* name, int groupCount, int groupSize, const auto&... values) const
    {
        module_->launch(name, groupCount, groupSize,
                        std::array{KernelArgument(std::as_bytes(std::span(&values, 1)))...});
    }

    template <typename Argument>
    static auto raw(Argument& argument)
    {
        if constexpr (requires { argument.handle(); })
            return argument.handle();
        else
            return argument;
    }

    Device* device_;
    Module* module_;
    int fewestShared_, groupSize_;
};

} // namespace quadrille

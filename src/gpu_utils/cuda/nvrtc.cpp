#include "gpu_utils/cuda/nvrtc.h"

#include "gpu_utils/cuda/folders.h"
#include "gpu_utils/kernel_source.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

namespace quadrille {

std::string Nvrtc::describe(void* library, Result result)
{
    return reinterpret_cast<const char* (*)(Result)>(dlsym(library, "nvrtcGetErrorString"))(result);
}

Nvrtc Nvrtc::suiting(int capability, int driverVersion)
{
    Nvrtc found(nullptr);
    for (const int major : {13, 12}) {
        for (const std::string& folder : cudaFolders()) {
            void* library = loadLibrary(fmt::format("{}libnvrtc.so.{}", folder, major));
            if (library == nullptr) continue;
            found = Nvrtc(library);
            const CudaCompiler compiler = found.release();
            // NVRTC would look for this part of itself on the loader's path alone.
            loadLibrary(fmt::format("{}libnvrtc-builtins.so.{}", folder, cudaVersionName(compiler.version)));
            if (compiler.targetFor(capability) && compiler.driverNeededFor(capability) <= driverVersion)
                return found;
        }
    }
    return found;
}

CudaCompiler Nvrtc::release() const
{
    if (library == nullptr) return {};
    int major = 0, minor = 0, count = 0;
    getVersion(&major, &minor);
    countCapabilities(&count);
    CudaCompiler compiler{1000 * major + 10 * minor, std::vector<int>(count)};
    getCapabilities(compiler.capabilities.data());
    std::ranges::sort(compiler.capabilities);
    return compiler;
}

std::vector<std::string> Nvrtc::optionsFor(int capability, const Defines& defines) const
{
    const std::optional<int> target = release().targetFor(capability);
    if (!target)
        throw DeviceError("No installed NVRTC (libnvrtc.so.12 or .13) compiles for compute capability {}.",
                          capabilityName(capability));
    std::vector<std::string> options = asOptions(defines);
    options.push_back(
        fmt::format("--gpu-architecture={}_{}", target == capability ? "sm" : "compute", *target));
    options.insert(options.end(),
                   {"--std=c++17", "--prec-div=true", "--prec-sqrt=true", "--generate-line-info"});
    options.emplace_back(defines.contains(reproducibleDefine) ? "--fmad=false" : "--ftz=true");
    return options;
}

std::string Nvrtc::compile(std::string_view file, const std::string& source,
                           std::span<const std::string> options) const
{
    Unit program = nullptr;
    createProgram(&program, source.c_str(), std::string(file).c_str(), 0, nullptr, nullptr);
    const std::unique_ptr<Unit, decltype(destroyProgram.function)> owner(&program, destroyProgram.function);
    const auto fetch = [&](const auto& getSize, const auto& get) {
        size_t size = 0;
        getSize(program, &size);
        std::string bytes(size, '\0');
        if (size > 0) get(program, bytes.data());
        return bytes;
    };

    std::vector<const char*> words(options.size());
    std::ranges::transform(options, words.begin(), [](const std::string& option) { return option.c_str(); });
    const Result result = compileProgram.attempt(program, static_cast<int>(words.size()), words.data());
    if (result == Result::OutOfMemory) throw std::bad_alloc();
    if (result != Result::Success)
        throw DeviceError("{} on {} ({}):\n{}", compileProgram.failure(result), file, fmt::join(options, " "),
                          fetch(getLogSize, getLog).c_str());

    // The cubin of a virtual architecture is empty.
    const std::string cubin = fetch(getCubinSize, getCubin);
    return cubin.empty() ? fetch(getPtxSize, getPtx) : cubin;
}

CudaCompiler findCudaCompiler(int computeCapability)
{
    return Nvrtc::suiting(computeCapability, std::numeric_limits<int>::max()).release();
}

std::string compileForCuda(std::string_view file, const Defines& defines, int computeCapability)
{
    const Nvrtc nvrtc = Nvrtc::suiting(computeCapability, std::numeric_limits<int>::max());
    return nvrtc.compile(file, kernelSource(file, Backend::Cuda),
                         nvrtc.optionsFor(computeCapability, defines));
}

} // namespace quadrille

#pragma once

#include "gpu_utils/device.h"

#include <list>

namespace quadrille {

/// A real device behind a driver that reports success whatever it has done.
class BadDriver final : public Device {
public:
    /// `skipped` names a kernel that is not run while `skipping`. `miscompiled` overrides defines.
    BadDriver(Device& real, std::string skipped, Defines miscompiled = {})
        : Device(real.traits()), real_(real), skipped_(std::move(skipped)),
          miscompiled_(std::move(miscompiled))
    {
    }

    bool skipping = true;
    std::function<void(std::span<std::byte>)> garble; ///< gets all that is read from the device

    void* allocate(size_t bytes) override { return real_.allocate(bytes); }
    void release(void* memory) noexcept override { real_.release(memory); }
    void write(void* to, const void* from, size_t bytes) override { real_.write(to, from, bytes); }
    void read(void* to, const void* from, size_t bytes) override
    {
        real_.read(to, from, bytes);
        if (garble) garble({static_cast<std::byte*>(to), bytes});
    }
    void copyPart(void* to, size_t toOffset, const void* from, size_t fromOffset, size_t bytes) override
    {
        real_.copyPart(to, toOffset, from, fromOffset, bytes);
    }
    void zero(void* memory, size_t bytes) override { real_.zero(memory, bytes); }
    void wait() override { real_.wait(); }
    std::shared_ptr<std::byte> allocatePinned(size_t bytes) override { return real_.allocatePinned(bytes); }

    Module* compile(std::string_view file, const Defines& defines) override
    {
        Defines changed = defines;
        for (const auto& [name, value] : miscompiled_)
            if (changed.contains(name)) changed[name] = value;
        return &modules_.emplace_back(*this, real_.compile(file, changed));
    }

private:
    struct BadModule final : Module {
        BadModule(BadDriver& owner, Module* module) : driver(owner), real(module) {}

        void start(const char* kernel, int groupCount, int groupSize,
                   std::span<const KernelArgument> arguments) override
        {
            if (!driver.skipping || kernel != driver.skipped_)
                real->launch(kernel, groupCount, groupSize, arguments);
        }

        BadDriver& driver;
        Module* real;
    };

    Device& real_;
    std::string skipped_;
    Defines miscompiled_;
    std::list<BadModule> modules_;
};

} // namespace quadrille

#include "gpu_utils/gpu_device.h"

#include <cstring>

namespace quadrille {

void Module::launch(const char* kernel, int groupCount, int groupSize,
                    std::span<const KernelArgument> arguments)
{
    if (groupCount == 0) return; // drivers refuse an empty launch
    try {
        start(kernel, groupCount, groupSize, arguments);
    } catch (const DeviceError& error) {
        throw DeviceError("In launching {} on {} groups of {}: {}", kernel, groupCount, groupSize,
                          error.what());
    }
}

std::byte* GpuDevice::stage(size_t bytes)
{
    constexpr size_t alignment = 256;
    if (bytes > stagingBytes / 4) return nullptr;
    if (stagedBytes_ + bytes > stagingBytes) wait();
    std::byte* place = staging() + stagedBytes_;
    stagedBytes_ += (bytes + alignment - 1) / alignment * alignment;
    return place;
}

void GpuDevice::write(void* to, const void* from, size_t bytes)
{
    refuseInReplay("write");
    if (std::byte* staged = stage(bytes)) {
        std::memcpy(staged, from, bytes);
        startWrite(to, 0, staged, bytes);
    } else {
        startWrite(to, 0, from, bytes);
        wait();
    }
}

void GpuDevice::read(void* to, const void* from, size_t bytes)
{
    refuseInReplay("read");
    std::byte* staged = stage(bytes);
    startRead(staged != nullptr ? staged : to, from, 0, bytes);
    wait();
    if (staged != nullptr) std::memcpy(to, staged, bytes);
}

void GpuDevice::wait()
{
    refuseInReplay("wait");
    const Phase phase(timeline(), "wait"); // its time belongs to the phase whose work is awaited
    finish();
    stagedBytes_ = 0;
    if (afterWaits_) afterWaits_();
}

Module* GpuDevice::compile(std::string_view file, const Defines& defines)
{
    Module*& module = modules_[{std::string(file), defines}];
    if (module == nullptr) {
        const Phase phase(*this, "compile");
        Defines all = defines;
        if (traits().reproducible) all[reproducibleDefine] = 1;
        module = &build(file, all);
    }
    return module;
}

KernelTimes& GpuDevice::kernelTimes()
{
    wait();
    return kernelTimes_;
}

void GpuDevice::undisturbed(const std::function<void()>& work)
{
    const std::scoped_lock lock(commons_->recording);
    work();
}

void GpuDevice::refuseInReplay(const char* call) const
{
    if (isInReplay())
        throw DeviceError("Replayed work may only launch, copy and zero, but it called {}.", call);
}

DeviceError GpuDevice::outOfMemory(size_t bytes, std::string_view detail) const
{
    return DeviceError(
        "{} is out of memory: {} more bytes were needed ({}). Use a GPU with more free memory, "
        "a smaller system, or the CPU.",
        traits().name, bytes, detail);
}

} // namespace quadrille

// What the CUDA and OpenCL devices have in common. Internal to gpu_utils.
#pragma once

#include "gpu_utils/gpu_commons.h"
#include "gpu_utils/gpus.h"
#include "gpu_utils/timeline.h"

namespace quadrille {

class GpuDevice : public Device {
public:
    GpuDevice(const GpuDescription& gpu, const GpuOptions& options)
        : Device(traitsOf(gpu, options)),
          commons_(options.commons ? options.commons : std::make_shared<GpuCommons>())
    {
    }

    void write(void* to, const void* from, size_t bytes) final;
    void read(void* to, const void* from, size_t bytes) final;
    void wait() final;
    Module* compile(std::string_view file, const Defines& defines) final;
    KernelTimes& kernelTimes() final;
    void undisturbed(const std::function<void()>& work) final;

protected:
    /// Timing a launch costs about as much as the launch, so one in this many is timed. It is prime, so that
    /// the sample does not keep in step with searches or outputs.
    static constexpr int timingPeriod = 101;
    /// Launches go untimed while this many timings have yet to be collected.
    static constexpr size_t mostPendingTimings = 1024;
    /// A timeline needs them all, and so the host waits for the device at this many.
    static constexpr size_t mostPendingTraces = 16384;
    static constexpr size_t stagingBytes = 1 << 20;

    /// Asked before the launch is counted. The first few are all timed, for the sake of rare kernels.
    static bool isDueForTiming(const KernelTime& time)
    {
        return time.launches < 4 || time.launches % timingPeriod == 0;
    }

    /// A graph can't hold such a call. OpenCL refuses it too, so that the mistake shows without a GPU.
    void refuseInReplay(const char* call) const;

    [[nodiscard]] DeviceError outOfMemory(size_t bytes, std::string_view detail) const;

    /// `stagingBytes` of pinned host memory.
    virtual std::byte* staging() = 0;
    /// Waits for all work, and collects its timings.
    virtual void finish() = 0;
    virtual Module& build(std::string_view file, const Defines& defines) = 0;

    std::shared_ptr<GpuCommons> commons_;

private:
    /// Staging memory that is the caller's until the next wait; null if the transfer is too large to gain.
    std::byte* stage(size_t bytes);

    std::map<std::pair<std::string, Defines>, Module*> modules_;
    size_t stagedBytes_ = 0;
};

std::unique_ptr<Device> openCudaDevice(const GpuDescription& gpu, const GpuOptions& options);
std::unique_ptr<Device> openOpenCLDevice(const GpuDescription& gpu, const GpuOptions& options);

} // namespace quadrille

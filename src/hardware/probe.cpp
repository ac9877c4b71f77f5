#include "hardware/probe.h"

#include "gpu_utils/program.h"
#include "hardware/arithmetic.h"
#include "hardware/kernels/probe.h"

namespace quadrille {
namespace {

/// Throws DeviceError if the answer is wrong.
void runProbe(Device& device)
{
    // More than one group of threads, the last partly filled; and a sum that 32 bits can't hold.
    constexpr int count = 100;
    constexpr Int64 scale = Int64{1} << 32;
    constexpr Int64 knownSum = scale * 13 * count * (count + 1) / 2;

    std::vector<Float4> values(count);
    for (int n = 1; n <= count; ++n)
        values[n - 1] = withW(static_cast<float>(n) * makeFloat3(3, 4, 12), 0);
    Buffer<Float4> vectors(device, values);
    Buffer<Int64> sum(device, 1);
    Program(device, "hardware/kernels/probe.h").launch(NAMED(probe), count, vectors, sum, scale);

    if (const Int64 answer = sum.read()[0]; answer != knownSum)
        throw DeviceError("It reported success, but gave {} in place of {}.", answer, knownSum);
    values = vectors.read();
    for (int n = 1; n <= count; ++n)
        if (values[n - 1].w != static_cast<float>(13 * n))
            throw DeviceError("It reported success, but wrote {} in place of {}.", values[n - 1].w, 13 * n);
}

} // namespace

std::unique_ptr<Device> openAndProbe(const GpuDescription& gpu, const GpuOptions& options, Verdict& verdict)
{
    try {
        std::unique_ptr<Device> device = openGpu(gpu, options);
        runProbe(*device);
        if (options.reproducible) verdict.inexactness = findInexactness(*device, gpu);
        device->kernelTimes().reset();
        return device;
    } catch (const DeviceUnavailableError& error) {
        verdict = unavailable(fmt::format("Another process holds it in exclusive mode: {}", error.what()));
    } catch (const DeviceError& error) {
        verdict = {GpuStatus::NonFunctional, fmt::format("The probe kernel failed. {}", error.what()),
                   "Check that the device has free memory, then update or reinstall its driver."};
    }
    return nullptr;
}

} // namespace quadrille

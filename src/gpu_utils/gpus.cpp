#include "gpu_utils/gpus.h"

#include "gpu_utils/gpu_device.h"

#include <algorithm>

namespace quadrille {

std::optional<int> CudaCompiler::targetFor(int capability) const
{
    const auto newer = std::ranges::upper_bound(capabilities, capability);
    if (newer == capabilities.begin()) return std::nullopt;
    return *std::prev(newer);
}

int CudaCompiler::driverNeededFor(int capability) const
{
    return targetFor(capability) == capability ? version / 1000 * 1000 : version;
}

std::string cudaVersionName(int version)
{
    return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::string capabilityName(int capability)
{
    return fmt::format("{}.{}", capability / 10, capability % 10);
}

bool GpuDescription::hasExtension(std::string_view extension) const
{
    return fmt::format(" {} ", extensions).find(fmt::format(" {} ", extension)) != std::string::npos;
}

DeviceTraits traitsOf(const GpuDescription& gpu, const GpuOptions& options)
{
    DeviceTraits traits{.backend = gpu.backend, .name = gpu.name, .clusterSize = 8, .laneCount = 32};
    traits.reproducible = options.reproducible;
    traits.sharerCount = options.sharerCount;
    if (gpu.vendor == Vendor::Amd) traits.laneCount = gpu.wavefrontWidth == 32 ? 32 : 64;
    if (gpu.vendor == Vendor::Intel) {
        traits.clusterSize = 4;
        traits.laneCount = 16;
    }
    if (options.clusterSize != 0) traits.clusterSize = options.clusterSize;
    if (options.laneCount != 0) traits.laneCount = options.laneCount;

    if (traits.clusterSize != 4 && traits.clusterSize != 8)
        throw InputError("The cluster size must be 4 or 8, not {}.", traits.clusterSize);
    const bool warps = traits.laneCount == 32;
    if (!warps && (gpu.backend == Backend::Cuda || (traits.laneCount != 16 && traits.laneCount != 64)))
        throw InputError("{} can't run teams of {} lanes.", gpu.name, traits.laneCount);

    if (gpu.backend == Backend::Cuda)
        traits.laneExchange = LaneExchange::CudaIntrinsics;
    else if (warps && gpu.hasExtension("cl_nv_compiler_options")) // only NVIDIA's own compiler takes PTX
        traits.laneExchange = LaneExchange::InlinePtx;
    return traits;
}

std::unique_ptr<Device> openGpu(const GpuDescription& gpu, const GpuOptions& options)
{
    return gpu.backend == Backend::Cuda ? openCudaDevice(gpu, options) : openOpenCLDevice(gpu, options);
}

} // namespace quadrille

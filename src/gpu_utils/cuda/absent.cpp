// Takes the place of this folder in a build without CUDA.
#include "gpu_utils/cuda_caller.h"
#include "gpu_utils/cuda_sharing.h"
#include "gpu_utils/gpu_device.h"

namespace quadrille {

GpuSearch findCudaGpus()
{
    return {GpuSearch::Outcome::NotBuilt};
}

CudaCompiler findCudaCompiler(int /*computeCapability*/)
{
    return {};
}

std::string compileForCuda(std::string_view file, const Defines& /*defines*/, int /*computeCapability*/)
{
    throw DeviceError("{} can't be compiled: this build has no CUDA back end.", file);
}

std::unique_ptr<Device> openCudaDevice(const GpuDescription& gpu, const GpuOptions& /*options*/)
{
    throw DeviceError("{} can't be opened: this build has no CUDA back end.", gpu.name);
}

KeptCudaContext::KeptCudaContext() = default;
KeptCudaContext::~KeptCudaContext() = default;

std::unique_ptr<CudaCaller> makeCudaCaller(Device& /*device*/)
{
    throw DeviceError("This build has no CUDA back end.");
}

MemoryHandle shareCudaMemory(Device& /*device*/, const void* /*memory*/)
{
    throw DeviceError("This build has no CUDA back end.");
}

std::unique_ptr<MemorySharing> makeCudaSharing(Device& /*device*/)
{
    throw DeviceError("This build has no CUDA back end.");
}

std::optional<bool> linkHasAtomics(std::string_view /*from*/, std::string_view /*to*/)
{
    return {};
}

} // namespace quadrille

// Takes the place of this folder in a build without OpenCL.
#include "gpu_utils/gpu_device.h"
#include "gpu_utils/offered_arithmetic.h"

namespace quadrille {

GpuSearch findOpenCLGpus(bool /*cpusInstead*/)
{
    return {GpuSearch::Outcome::NotBuilt};
}

OfferedArithmetic arithmeticOfferedBy(const GpuDescription& /*gpu*/)
{
    return {};
}

std::unique_ptr<Device> openOpenCLDevice(const GpuDescription& gpu, const GpuOptions& /*options*/)
{
    throw DeviceError("{} can't be opened: this build has no OpenCL back end.", gpu.name);
}

} // namespace quadrille

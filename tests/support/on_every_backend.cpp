#include "support/on_every_backend.h"

#include "gpu_utils/host_device.h"

namespace quadrille {

std::string OnEveryBackend::nameOf(const testing::TestParamInfo<Backend>& info)
{
    return info.param == Backend::Host ? "Cpu" : info.param == Backend::Cuda ? "Cuda" : "OpenCL";
}

void OnEveryBackend::SetUp()
{
    if (GetParam() != Backend::Host) GTEST_SKIP() << "no device for this back end";
    device_ = makeHostDevice(2);
}

} // namespace quadrille

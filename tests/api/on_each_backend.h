#pragma once

#include "api/systems.h"

#include <gtest/gtest.h>

namespace quadrille::test {

/// Like OnEveryBackend, for tests that reach a device only through the library.
class OnEachBackend : public testing::TestWithParam<qdr::Backend> {
protected:
    void SetUp() override
    {
        if (GetParam() == qdr::Backend::OpenCL) {
            setenv("GMX_GPU_DISABLE_COMPATIBILITY_CHECK", "1", 1);
            if (!hasDevice()) setenv("GMX_OCL_FORCE_CPU", "1", 1);
        }
        if (GetParam() != qdr::Backend::Cpu && !hasDevice()) GTEST_SKIP() << "no device for this back end";
    }

    static bool hasDevice()
    {
        return std::ranges::any_of(qdr::listDevices(), [](const auto& device) {
            return device.backend == GetParam() && device.usable;
        });
    }

    qdr::Execution execution{.backend = GetParam(), .threads = 2};
};

inline std::string backendName(const testing::TestParamInfo<qdr::Backend>& info)
{
    return std::array{"Auto", "Cpu", "Cuda", "OpenCL"}[static_cast<int>(info.param)];
}

#define ON_EACH_BACKEND(suite)                                                                               \
    INSTANTIATE_TEST_SUITE_P(                                                                                \
        , suite, testing::Values(qdr::Backend::Cpu, qdr::Backend::OpenCL, qdr::Backend::Cuda), backendName)

} // namespace quadrille::test

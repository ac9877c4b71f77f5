#pragma once

#include "hardware/fake_opencl.h"
#include "hardware/report.h"
#include "hardware/selection.h"
#include "hardware/variable.h"

#include <gmock/gmock.h>

namespace quadrille {

/// A machine without GPUs, to which each test adds its own.
class FakeMachine : public testing::Test {
protected:
    void SetUp() override
    {
        fakeOpenCL() = {.posing = false};
        if (findOpenCLGpus(/*cpusInstead=*/true).gpus.empty()) GTEST_SKIP() << "no PoCL";
        if (!fakeOpenCLIsLoaded()) GTEST_SKIP() << "the ICD loader takes no layers";
        fakeOpenCL() = {};
    }

    /// Such as "Radeon: compatible", for each device in order.
    std::vector<std::string> statuses(int clusterSize = 0)
    {
        const Inventory inventory = takeInventory(environment, clusterSize);
        report = asText(inventory);
        std::vector<std::string> lines(inventory.gpus.size());
        for (const auto& [id, gpu, verdict] : inventory.gpus)
            lines.at(id) = fmt::format("{}: {}", gpu.name, nameOf(verdict.status));
        return lines;
    }

    /// The name of the device that a run would get.
    std::string chosen(DeviceRequest request = {})
    {
        request.pinning = Pinning::Off;
        const Selection selection = selectDevice(request, environment);
        report = selection.report;
        return selection.device->traits().name;
    }

    Environment environment;
    std::string report; ///< of the last call above
    Variable visibleCards{"CUDA_VISIBLE_DEVICES", ""};
    Variable nvidiaCache{"CUDA_CACHE_DISABLE", nullptr};

private:
    Variable layers_{"OPENCL_LAYERS", FAKE_OPENCL};
    Variable vendors_{"OCL_ICD_VENDORS", "pocl.icd"};
};

inline FakeGpu radeon(std::string name = "Radeon", DriverFault fault = DriverFault::None)
{
    return {.name = std::move(name), .vendor = "Advanced Micro Devices, Inc.", .fault = fault};
}

inline FakeGpu geforce(std::string name, unsigned capability)
{
    return {.name = std::move(name), .vendor = "NVIDIA Corporation", .capability = capability};
}

} // namespace quadrille

// A layer for the real ICD loader, which makes PoCL pose as any set of platforms and GPUs.
#pragma once

#include <string>
#include <vector>

namespace quadrille {

enum class DriverFault {
    None,
    NoAnswer,
    Prohibited,
    HeldByAnother,
    BuildFails,
    LaunchFails,
    SkipsKernels,
    Miscompiles
};

struct FakeGpu {
    std::string name, vendor;
    std::string version = "OpenCL 1.2 fake";
    std::string extensions = "cl_khr_fp16 cl_khr_int64_base_atomics";
    std::string driverVersion = "1.0";
    unsigned computeUnits = 8;
    unsigned capability = 0, wavefrontWidth = 0; ///< the query fails if 0
    DriverFault fault = DriverFault::None;
    unsigned lackedArithmetic = 0;            ///< bits of CL_DEVICE_SINGLE_FP_CONFIG
    std::pair<std::string, std::string> edit; ///< its compiler reads the first as the second
};

struct FakePlatform {
    std::string name;
    std::vector<FakeGpu> gpus;
    bool broken = false;
};

struct FakeOpenCL {
    bool posing = true; ///< if not, PoCL shows through
    std::vector<FakePlatform> platforms;

    // What it has seen
    int searches = 0, buildsFromSource = 0;
};

FakeOpenCL& fakeOpenCL();

/// False if the ICD loader does not take layers, or has not been called yet.
bool fakeOpenCLIsLoaded();

} // namespace quadrille

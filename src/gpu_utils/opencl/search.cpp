#include "gpu_utils/offered_arithmetic.h"
#include "gpu_utils/opencl/api.h"

#include <algorithm>
#include <array>

namespace quadrille {
namespace {

Vendor vendorOf(std::string_view platformName, std::string_view vendorName)
{
    // PoCL gives the maker of the hardware as the vendor, but the driver is what counts.
    if (platformName == "Portable Computing Language") return Vendor::Other;
    if (vendorName.starts_with("AMD") || vendorName.starts_with("Advanced Micro Devices")) return Vendor::Amd;
    if (vendorName.starts_with("NVIDIA")) return Vendor::Nvidia;
    if (vendorName.starts_with("Intel")) return Vendor::Intel;
    return Vendor::Other;
}

GpuDescription describeDevice(std::string_view platformName, cl_device_id device)
{
    const auto text = [&](cl_device_info what) {
        return queryText("clGetDeviceInfo", clGetDeviceInfo, device, what);
    };
    const auto number = [&](cl_device_info what) {
        return static_cast<int>(queryDevice<cl_uint>(device, what));
    };

    GpuDescription gpu{.backend = Backend::OpenCL,
                       .name = text(CL_DEVICE_NAME),
                       .vendorName = text(CL_DEVICE_VENDOR),
                       .version = text(CL_DEVICE_VERSION),
                       .driverVersion = text(CL_DRIVER_VERSION),
                       .computeUnits = number(CL_DEVICE_MAX_COMPUTE_UNITS),
                       .memoryBytes = queryDevice<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                       .prohibited = queryDevice<cl_bool>(device, CL_DEVICE_AVAILABLE, CL_TRUE) == CL_FALSE,
                       .openclId = device,
                       .extensions = text(CL_DEVICE_EXTENSIONS)};
    if (gpu.hasExtension("cl_khr_device_uuid")) {
        const auto uuid = queryDevice<std::array<char, CL_UUID_SIZE_KHR>>(device, CL_DEVICE_UUID_KHR);
        gpu.uuid.assign(uuid.begin(), uuid.end());
    }
    gpu.vendor = vendorOf(platformName, gpu.vendorName);
    if (gpu.vendor == Vendor::Amd) gpu.wavefrontWidth = number(CL_DEVICE_WAVEFRONT_WIDTH_AMD);
    if (gpu.vendor == Vendor::Nvidia)
        gpu.computeCapability = 10 * number(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                                number(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
    return gpu;
}

std::vector<cl_device_id> devicesOf(cl_platform_id platform, cl_device_type type)
{
    cl_uint count = 0;
    const cl_int status = clGetDeviceIDs(platform, type, 0, nullptr, &count);
    if (status == CL_DEVICE_NOT_FOUND) return {};
    check("clGetDeviceIDs", status);
    std::vector<cl_device_id> devices(count);
    if (count > 0) CHECKED(clGetDeviceIDs, platform, type, count, devices.data(), nullptr);
    return devices;
}

void searchPlatform(cl_platform_id platform, cl_device_type type, GpuSearch& search)
{
    std::string name = "without a name";
    try {
        name = queryText("clGetPlatformInfo", clGetPlatformInfo, platform, CL_PLATFORM_NAME);
        for (cl_device_id device : devicesOf(platform, type)) {
            try {
                search.gpus.push_back(describeDevice(name, device));
            } catch (const DeviceError& error) {
                search.failures.push_back(
                    fmt::format("A device of the OpenCL platform {} was left out: {}", name, error.what()));
            }
        }
    } catch (const DeviceError& error) {
        search.failures.push_back(fmt::format("The OpenCL platform {} was left out: {}", name, error.what()));
    }
}

} // namespace

GpuSearch findOpenCLGpus(bool cpusInstead)
{
    using enum GpuSearch::Outcome;
    cl_uint count = 0;
    cl_int status = clGetPlatformIDs(0, nullptr, &count);
    if (status == CL_PLATFORM_NOT_FOUND_KHR) return {NoDriver};
    if (status == CL_SUCCESS && count == 0) return {NoPlatforms};
    std::vector<cl_platform_id> platforms(count);
    if (status == CL_SUCCESS) status = clGetPlatformIDs(count, platforms.data(), nullptr);
    if (status != CL_SUCCESS) return {DriverFailed, {}, {failureOf("clGetPlatformIDs", status) + "."}};

    GpuSearch search;
    for (cl_platform_id platform : platforms)
        searchPlatform(platform, cpusInstead ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU, search);
    std::ranges::stable_sort(search.gpus, {}, &GpuDescription::vendor);
    return search;
}

OfferedArithmetic arithmeticOfferedBy(const GpuDescription& gpu)
{
    if (gpu.openclId == nullptr) return {};
    const auto flags =
        queryDevice<cl_device_fp_config>(static_cast<cl_device_id>(gpu.openclId), CL_DEVICE_SINGLE_FP_CONFIG);
    return {.roundsDivision = (flags & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
            .keepsSubnormals = (flags & CL_FP_DENORM) != 0,
            .roundsToNearest = (flags & CL_FP_ROUND_TO_NEAREST) != 0};
}

} // namespace quadrille

#include "hardware/fake_opencl.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>

using namespace quadrille;

namespace {

cl_icd_dispatch below, layer;
DriverFault fault = DriverFault::None; ///< of the device that was opened last
std::pair<std::string, std::string> edit;

cl_int answer(const void* bytes, size_t count, size_t room, void* value, size_t* size)
{
    if (size != nullptr) *size = count;
    if (value == nullptr) return CL_SUCCESS;
    if (room < count) return CL_INVALID_VALUE;
    std::memcpy(value, bytes, count);
    return CL_SUCCESS;
}

/// The handle of a fake platform or GPU is its address.
template <typename Fake, typename Handle>
cl_int listHandles(std::vector<Fake>& fakes, cl_uint room, Handle* handles, cl_uint* count)
{
    if (count != nullptr) *count = fakes.size();
    for (size_t n = 0; n < std::min<size_t>(room, fakes.size()); ++n)
        handles[n] = reinterpret_cast<Handle>(&fakes[n]);
    return CL_SUCCESS;
}

cl_device_id pocl()
{
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    below.clGetPlatformIDs(1, &platform, nullptr);
    below.clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
    return device;
}

cl_int getPlatforms(cl_uint room, cl_platform_id* platforms, cl_uint* count)
{
    ++fakeOpenCL().searches;
    if (!fakeOpenCL().posing) return below.clGetPlatformIDs(room, platforms, count);
    return listHandles(fakeOpenCL().platforms, room, platforms, count);
}

cl_int getPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t room, void* value, size_t* size)
{
    if (!fakeOpenCL().posing) return below.clGetPlatformInfo(platform, what, room, value, size);
    const std::string& name = reinterpret_cast<FakePlatform*>(platform)->name;
    return answer(name.c_str(), name.size() + 1, room, value, size);
}

cl_int getDevices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                  cl_uint* count)
{
    if (!fakeOpenCL().posing) return below.clGetDeviceIDs(platform, type, room, devices, count);
    auto& fake = *reinterpret_cast<FakePlatform*>(platform);
    if (fake.broken) return CL_OUT_OF_HOST_MEMORY;
    if (fake.gpus.empty() || type != CL_DEVICE_TYPE_GPU) return CL_DEVICE_NOT_FOUND;
    return listHandles(fake.gpus, room, devices, count);
}

cl_int getDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* value, size_t* size)
{
    if (!fakeOpenCL().posing) return below.clGetDeviceInfo(device, what, room, value, size);
    const FakeGpu& gpu = *reinterpret_cast<FakeGpu*>(device);
    if (gpu.fault == DriverFault::NoAnswer) return CL_OUT_OF_RESOURCES;
    const auto text = [&](const std::string& words) {
        return answer(words.c_str(), words.size() + 1, room, value, size);
    };
    const auto number = [&](cl_uint n, bool known = true) {
        return known ? answer(&n, sizeof n, room, value, size) : CL_INVALID_VALUE;
    };
    switch (what) {
    case CL_DEVICE_NAME: return text(gpu.name);
    case CL_DEVICE_VENDOR: return text(gpu.vendor);
    case CL_DEVICE_VERSION: return text(gpu.version);
    case CL_DRIVER_VERSION: return text(gpu.driverVersion);
    case CL_DEVICE_EXTENSIONS: return text(gpu.extensions);
    case CL_DEVICE_AVAILABLE: return number(gpu.fault != DriverFault::Prohibited);
    case CL_DEVICE_MAX_COMPUTE_UNITS: return number(gpu.computeUnits);
    case CL_DEVICE_WAVEFRONT_WIDTH_AMD: return number(gpu.wavefrontWidth, gpu.wavefrontWidth > 0);
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: return number(gpu.capability / 10, gpu.capability > 0);
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: return number(gpu.capability % 10, gpu.capability > 0);
    case CL_DEVICE_SINGLE_FP_CONFIG: {
        const cl_device_fp_config offered =
            (CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT | CL_FP_DENORM | CL_FP_ROUND_TO_NEAREST) &
            ~gpu.lackedArithmetic;
        return answer(&offered, sizeof offered, room, value, size);
    }
    default: return below.clGetDeviceInfo(pocl(), what, room, value, size);
    }
}

cl_context createContext(const cl_context_properties* properties, cl_uint /*count*/,
                         const cl_device_id* devices, void (*notify)(const char*, const void*, size_t, void*),
                         void* data, cl_int* status)
{
    fault = fakeOpenCL().posing ? reinterpret_cast<FakeGpu*>(devices[0])->fault : DriverFault::None;
    edit = fakeOpenCL().posing ? reinterpret_cast<FakeGpu*>(devices[0])->edit : decltype(edit)();
    cl_device_id real = pocl();
    if (fault != DriverFault::HeldByAnother)
        return below.clCreateContext(properties, 1, &real, notify, data, status);
    *status = CL_DEVICE_NOT_AVAILABLE;
    return nullptr;
}

cl_program createProgram(cl_context context, cl_uint /*count*/, const char** texts, const size_t* /*sizes*/,
                         cl_int* status)
{
    ++fakeOpenCL().buildsFromSource;
    std::string source = texts[0];
    if (fault == DriverFault::BuildFails) source += "#error the fake compiler is broken\n";
    if (fault == DriverFault::Miscompiles) source.insert(0, "#undef atom_add\n#define atom_add atom_sub\n");
    if (const size_t at = source.find(edit.first); at != std::string::npos)
        source.replace(at, edit.first.size(), edit.second);
    const char* text = source.c_str();
    return below.clCreateProgramWithSource(context, 1, &text, nullptr, status);
}

template <typename... Rest>
cl_int enqueueKernel(cl_command_queue queue, Rest... rest)
{
    if (fault == DriverFault::LaunchFails) return CL_INVALID_WORK_GROUP_SIZE;
    return fault == DriverFault::SkipsKernels ? CL_SUCCESS : below.clEnqueueNDRangeKernel(queue, rest...);
}

/// The calls that only need PoCL's device in place of the fake one.
void forwardToPocl()
{
    layer.clCreateCommandQueue = [](cl_context context, cl_device_id, auto... rest) {
        return below.clCreateCommandQueue(context, pocl(), rest...);
    };
    layer.clBuildProgram = [](cl_program program, cl_uint, const cl_device_id*, auto... rest) {
        return below.clBuildProgram(program, 0, nullptr, rest...);
    };
    layer.clGetProgramBuildInfo = [](cl_program program, cl_device_id, auto... rest) {
        return below.clGetProgramBuildInfo(program, pocl(), rest...);
    };
    layer.clCreateProgramWithBinary = [](cl_context context, cl_uint, const cl_device_id*, auto... rest) {
        cl_device_id real = pocl();
        return below.clCreateProgramWithBinary(context, 1, &real, rest...);
    };
}

} // namespace

FakeOpenCL& quadrille::fakeOpenCL()
{
    static FakeOpenCL fake;
    return fake;
}

bool quadrille::fakeOpenCLIsLoaded()
{
    return below.clGetPlatformIDs != nullptr;
}

cl_int clGetLayerInfo(cl_layer_info what, size_t room, void* value, size_t* size)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    return what == CL_LAYER_API_VERSION ? answer(&version, sizeof version, room, value, size)
                                        : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target, cl_uint* ourCount,
                   const cl_icd_dispatch** ours)
{
    *ourCount = std::min<cl_uint>(count, sizeof layer / sizeof(void*));
    std::memcpy(&below, target, *ourCount * sizeof(void*));
    layer = below;
    layer.clGetPlatformIDs = getPlatforms;
    layer.clGetPlatformInfo = getPlatformInfo;
    layer.clGetDeviceIDs = getDevices;
    layer.clGetDeviceInfo = getDeviceInfo;
    layer.clCreateContext = createContext;
    layer.clCreateProgramWithSource = createProgram;
    layer.clEnqueueNDRangeKernel = enqueueKernel;
    forwardToPocl();
    *ours = &layer;
    return CL_SUCCESS;
}

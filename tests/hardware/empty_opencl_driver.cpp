// An OpenCL driver without platforms, as a vendor's is on a node that lacks its GPU.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <string_view>

namespace {

cl_int getPlatforms(cl_uint /*room*/, cl_platform_id* /*platforms*/, cl_uint* count)
{
    *count = 0;
    return CL_PLATFORM_NOT_FOUND_KHR;
}

} // namespace

void* clGetExtensionFunctionAddress(const char* name)
{
    return name == std::string_view("clIcdGetPlatformIDsKHR") ? reinterpret_cast<void*>(getPlatforms)
                                                              : nullptr;
}

// OpenCL's C interface, with exceptions and ownership.
#pragma once

#include "core/errors.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <memory>
#include <string>

namespace quadrille {

/// Such as "clFinish failed with CL_OUT_OF_RESOURCES".
std::string failureOf(const char* call, cl_int status);

inline void check(const char* call, cl_int status)
{
    if (status != CL_SUCCESS) throw DeviceError("{}.", failureOf(call, status));
}

#define CHECKED(function, ...) check(#function, function(__VA_ARGS__))

struct OpenCLRelease {
    void operator()(cl_context context) const { clReleaseContext(context); }
    void operator()(cl_command_queue queue) const { clReleaseCommandQueue(queue); }
    void operator()(cl_mem memory) const { clReleaseMemObject(memory); }
    void operator()(cl_program program) const { clReleaseProgram(program); }
    void operator()(cl_kernel kernel) const { clReleaseKernel(kernel); }
    void operator()(cl_event event) const { clReleaseEvent(event); }
};

template <typename Handle>
using OpenCLOwned = std::unique_ptr<std::remove_pointer_t<Handle>, OpenCLRelease>;

/// Owns the result of a clCreate function, whose last parameter is the status.
#define CREATED(function, ...)                                                                               \
    created(#function, [&](cl_int* status) { return function(__VA_ARGS__, status); })

template <typename Create>
auto created(const char* call, Create create)
{
    cl_int status = CL_SUCCESS;
    OpenCLOwned<decltype(create(&status))> owned(create(&status));
    check(call, status);
    return owned;
}

/// The text that a clGet...Info function gives, without the padding that some drivers add.
template <typename Query, typename... Arguments>
std::string queryText(const char* call, Query query, Arguments... arguments)
{
    size_t size = 0;
    check(call, query(arguments..., 0, nullptr, &size));
    std::string text(size, '\0');
    check(call, query(arguments..., size, text.data(), nullptr));
    text.erase(text.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
    return text.erase(0, text.find_first_not_of(' '));
}

/// `unknown` if the driver does not answer.
template <typename T>
T queryDevice(cl_device_id device, cl_device_info what, T unknown = {})
{
    T value{};
    return clGetDeviceInfo(device, what, sizeof value, &value, nullptr) == CL_SUCCESS ? value : unknown;
}

} // namespace quadrille

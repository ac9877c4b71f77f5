// For LD_PRELOAD: it stands between a program and FFTW, OpenCL and MPI, and does the harm that FAULT names.
// With FAULTY_RANK, it does so on that rank alone.
#include <dlfcn.h>
#include <fftw3.h>
#include <unistd.h>

#ifdef TEST_HAS_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#endif
#ifdef TEST_HAS_MPI
#include <mpi.h>
#endif

#include <array>
#include <cstdlib>
#include <string_view>

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

std::string_view variable(const char* name)
{
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

bool has(std::string_view fault)
{
    const std::string_view rank =
        variable(std::getenv("OMPI_COMM_WORLD_RANK") ? "OMPI_COMM_WORLD_RANK" : "PMI_RANK");
    return variable("FAULT") == fault && (variable("FAULTY_RANK").empty() || variable("FAULTY_RANK") == rank);
}

#ifdef __x86_64__
/// As a library does that was linked with -ffast-math.
[[gnu::constructor]] void flushSubnormals()
{
    constexpr unsigned flushToZero = 0x8000;
    if (has("flushed-subnormals")) __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | flushToZero);
}
#endif

} // namespace

void fftwf_execute_dft(fftwf_plan p, fftwf_complex* in, fftwf_complex* out)
{
    REAL(fftwf_execute_dft)(p, in, out);
    // In the thirtieth step, on a mesh of 32 sheets.
    if (static int calls = 0; has("one-wrong-transform") && ++calls / 64 == 30) out[1][0] *= 1.001F;
}

#ifdef TEST_HAS_OPENCL

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* sizes, cl_int* status)
{
    const char* refusal = "#error internal compiler error";
    // The probe is the first.
    if (static int calls = 0; has("broken-compiler") && ++calls > 1)
        return REAL(clCreateProgramWithSource)(context, 1, &refusal, nullptr, status);
    return REAL(clCreateProgramWithSource)(context, count, texts, sizes, status);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* size, const size_t* groupSize,
                              cl_uint waitCount, const cl_event* waits, cl_event* event)
{
    std::array<char, 64> name{};
    REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
    static int pairLaunches = 0;
    const bool isPairKernel = std::string_view(name.data()) == "pairForces";
    if (has("no-kernels") ||
        (isPairKernel && (has("no-pairs") || (has("one-lost-launch") && ++pairLaunches == 20))))
        return CL_SUCCESS;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, size, groupSize, waitCount, waits,
                                        event);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* value, size_t* size)
{
    const cl_int status = REAL(clGetDeviceInfo)(device, what, room, value, size);
    if (has("approximate-division") && what == CL_DEVICE_SINGLE_FP_CONFIG)
        *static_cast<cl_device_fp_config*>(value) &= ~CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    return status;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info what, size_t room, void* value, size_t* size)
{
    if (has("no-clock")) return CL_PROFILING_INFO_NOT_AVAILABLE;
    const cl_int status = REAL(clGetEventProfilingInfo)(event, what, room, value, size);
    if (has("slow-clock")) *static_cast<cl_ulong*>(value) /= 40;
    if (has("fast-clock")) *static_cast<cl_ulong*>(value) *= 40;
    return status;
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint waitCount, const cl_event* waits,
                                   cl_event* event)
{
    if (static int calls = 0; has("lost-device") && ++calls > 10) return CL_OUT_OF_RESOURCES;
    return REAL(clEnqueueMarkerWithWaitList)(queue, waitCount, waits, event);
}

#endif
#ifdef TEST_HAS_MPI

namespace {

/// Where the fake CUDA driver keeps the bytes of a device's address. Other addresses stay as they are.
void* bytesAt(const void* address)
{
    const auto find = reinterpret_cast<void* (*)(const void*)>(dlsym(RTLD_DEFAULT, "fakeCudaBytesAt"));
    return find != nullptr ? find(address) : const_cast<void*>(address);
}

/// What the library makes of a buffer. Like a real one, it aborts if it can't open the other rank's card.
void* reach(const void* buffer)
{
    if (!has("cuda-aware") && !has("cuda-aware-in-secret")) return const_cast<void*>(buffer);
    if (bytesAt(buffer) != buffer && !variable("FAKE_CUDA_HIDES_OTHERS").empty()) std::abort();
    return bytesAt(buffer);
}

} // namespace

extern "C" int MPIX_Query_cuda_support()
{
    return has("cuda-aware") || has("cuda-aware-in-word") || has("cuda-refused") || has("cuda-lost") ? 1 : 0;
}

int MPI_Irecv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request* request)
{
    return REAL(MPI_Irecv)(reach(buf), count, datatype, source, tag, comm, request);
}

int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request)
{
    static int calls = 0;
    ++calls;
    while (has("hung-network"))
        pause();
    auto* bytes = static_cast<char*>(const_cast<void*>(buf));
    if (has("damaged-tail") && count > 1 << 20) bytes[count - 1] ^= 1;
    // A low bit of a value. The first word may be a mark, whose damage makes the system blow up instead.
    if (has("damaged-bits") && count > 8 && calls > 50 && calls < 60) bytes[8] ^= 16;
    if (has("cuda-refused") && bytesAt(buf) != buf) count = -1;
    if (has("cuda-lost") && bytesAt(buf) != buf) dest = MPI_PROC_NULL;
    return REAL(MPI_Isend)(reach(buf), count, datatype, dest, tag, comm, request);
}

#endif

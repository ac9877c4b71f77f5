#include "gpu_utils/opencl/compiler.h"

#include "gpu_utils/kernel_source.h"
#include "gpu_utils/offered_arithmetic.h"

#include <fmt/ranges.h>

namespace quadrille {
namespace {

std::string optionsFor(const GpuDescription& gpu, const Defines& defines)
{
    std::vector<std::string> options = asOptions(defines);
    // Without -w, some drivers print a count of warnings on the user's terminal.
    options.insert(options.end(), {"-w", "-cl-std=CL1.2"});
    if (!defines.contains(reproducibleDefine))
        options.insert(options.end(), {"-cl-denorms-are-zero", "-cl-mad-enable"});
    if (arithmeticOfferedBy(gpu).roundsDivision)
        options.emplace_back("-cl-fp32-correctly-rounded-divide-sqrt");
    return fmt::to_string(fmt::join(options, " "));
}

/// Null if the driver won't have it.
OpenCLOwned<cl_program> programFrom(const std::string& binary, cl_context context, cl_device_id device,
                                    const std::string& options)
{
    const size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    OpenCLOwned<cl_program> program(
        clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, nullptr));
    if (program && clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr) != CL_SUCCESS)
        program.reset();
    return program;
}

/// Empty if the driver gives none.
std::string binaryOf(cl_program program)
{
    size_t size = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS)
        return {};
    std::string binary(size, '\0');
    char* bytes = binary.data();
    if (clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr) != CL_SUCCESS)
        return {};
    return binary;
}

} // namespace

OpenCLOwned<cl_program> buildProgram(cl_context context, const GpuDescription& gpu, const KernelCache& cache,
                                     std::string_view file, const Defines& defines)
{
    auto* device = static_cast<cl_device_id>(gpu.openclId);
    const std::string source = kernelSource(file, Backend::OpenCL);
    const std::string options = optionsFor(gpu, defines);
    const std::string key =
        fmt::format("{}, {}, driver {}\n{}\n{}", gpu.name, gpu.version, gpu.driverVersion, options, source);
    if (const std::optional<std::string> binary = cache.find(key))
        if (auto program = programFrom(*binary, context, device, options)) return program;

    const char* text = source.c_str();
    auto program = CREATED(clCreateProgramWithSource, context, 1, &text, nullptr);
    const cl_int status = clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr);
    if (status != CL_SUCCESS)
        throw DeviceError("{} on {} ({}):\n{}", failureOf("clBuildProgram", status), file, options,
                          queryText("clGetProgramBuildInfo", clGetProgramBuildInfo, program.get(), device,
                                    CL_PROGRAM_BUILD_LOG));
    if (cache.enabled())
        if (const std::string binary = binaryOf(program.get()); !binary.empty()) cache.store(key, binary);
    return program;
}

} // namespace quadrille

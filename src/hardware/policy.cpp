#include "hardware/policy.h"

#include <charconv>

namespace quadrille {
namespace {

using enum GpuStatus;
using Version = std::pair<unsigned, unsigned>;

/// Takes a leading "M.m" off the text.
std::optional<Version> takeVersion(std::string_view& text)
{
    Version version;
    const char* end = text.data() + text.size();
    const auto major = std::from_chars(text.data(), end, version.first);
    if (major.ec != std::errc() || major.ptr == end || *major.ptr != '.') return std::nullopt;
    const auto minor = std::from_chars(major.ptr + 1, end, version.second);
    if (minor.ec != std::errc()) return std::nullopt;
    text = {minor.ptr, end};
    return version;
}

std::optional<Version> openclVersion(std::string_view text)
{
    constexpr std::string_view prefix = "OpenCL ";
    if (!text.starts_with(prefix)) return std::nullopt;
    text.remove_prefix(prefix.size());
    const std::optional<Version> version = takeVersion(text);
    return text.empty() || text.starts_with(' ') ? version : std::nullopt;
}

bool isMacOsBefore10104(const OperatingSystem& system)
{
    std::string_view release = system.release;
    const std::optional<Version> darwin = takeVersion(release);
    return system.name == "Darwin" && darwin && *darwin < Version{14, 4};
}

Verdict judgeOpenCL(const GpuDescription& gpu, const OperatingSystem& system, int clusterSize)
{
    constexpr auto newerDriver = "Install a newer driver from the device's vendor.";
    const std::optional<Version> version = openclVersion(gpu.version);
    if (!version)
        return {Incompatible,
                fmt::format("Its version, '{}', is not of the form 'OpenCL M.m ...'.", gpu.version),
                newerDriver};
    if (*version < Version{1, 2})
        return {
            Incompatible,
            fmt::format("It has OpenCL {}.{}, and the kernels need 1.2.", version->first, version->second),
            newerDriver};
    if (constexpr auto atomics = "cl_khr_int64_base_atomics"; !gpu.hasExtension(atomics))
        return {Incompatible, fmt::format("It lacks {}, which exact sums need.", atomics), newerDriver};
    if (gpu.vendor == Vendor::Other)
        return {
            Incompatible, "Its driver is not AMD's, NVIDIA's or Intel's.",
            "Install the vendor's own driver, or set GMX_GPU_DISABLE_COMPATIBILITY_CHECK=1 to try this one."};
    if (gpu.vendor == Vendor::Amd && isMacOsBefore10104(system))
        return {Incompatible, "AMD's OpenCL is not reliable on macOS before 10.10.4.", "Update macOS."};
    if (gpu.vendor == Vendor::Nvidia && gpu.computeCapability >= 70)
        return {
            IncompatibleNvidiaVolta,
            fmt::format(
                "NVIDIA's OpenCL is not trusted from compute capability 7.0 on, and this card has {}.",
                capabilityName(gpu.computeCapability)),
            "Use CUDA (-backend cuda), or set GMX_GPU_DISABLE_COMPATIBILITY_CHECK=1 to use OpenCL anyway."};
    if (gpu.vendor == Vendor::Intel && clusterSize == 8)
        return {IncompatibleClusterSize, "Intel's devices run at cluster size 4, but 8 was asked for.",
                "Leave out -cluster-size."};
    return {};
}

/// The release whose NVRTC would serve this card and driver.
std::string remedyForCuda(const GpuDescription& gpu)
{
    constexpr int oldestOfCuda12 = 50, oldestOfCuda13 = 75, cuda12 = 12000, cuda13 = 13000;
    if (gpu.computeCapability < oldestOfCuda12)
        return "It would need CUDA 11 or older, which Quadrille can't use. Try -backend opencl.";
    if (gpu.cudaDriverVersion < cuda12)
        return fmt::format("Update the NVIDIA driver, and use the NVRTC of CUDA {}.",
                           gpu.computeCapability < oldestOfCuda13 ? "12" : "12 or 13");
    const bool needsCuda12 = gpu.computeCapability < oldestOfCuda13 && gpu.cudaDriverVersion >= cuda13;
    const bool takesCuda13 = gpu.cudaDriverVersion >= cuda13 && !needsCuda12;
    return fmt::format("If Quadrille came from pip, run `pip install 'quadrille[{}]'`. Otherwise install the "
                       "NVRTC of CUDA {} (libnvrtc.so.{}) and put its folder on LD_LIBRARY_PATH.",
                       takesCuda13 ? "cuda" : "cuda12",
                       needsCuda12 ? "12" : cudaVersionName(gpu.cudaDriverVersion), takesCuda13 ? 13 : 12);
}

Verdict judgeCuda(const GpuDescription& gpu)
{
    const CudaCompiler& nvrtc = gpu.compiler;
    const std::string driver = cudaVersionName(gpu.cudaDriverVersion);
    if (nvrtc.capabilities.empty())
        return {NotTargeted,
                fmt::format(
                    "The driver is for CUDA {}, but NVRTC 12 or 13, which compiles the kernels, is missing.",
                    driver),
                remedyForCuda(gpu)};
    if (!nvrtc.targetFor(gpu.computeCapability))
        return {NotTargeted,
                fmt::format("NVRTC {} compiles for compute capability {} and later, and this card has {}.",
                            cudaVersionName(nvrtc.version), capabilityName(nvrtc.capabilities.front()),
                            capabilityName(gpu.computeCapability)),
                remedyForCuda(gpu)};
    if (const int needed = nvrtc.driverNeededFor(gpu.computeCapability); gpu.cudaDriverVersion < needed)
        return {
            NotTargeted,
            fmt::format("The driver is for CUDA {}, and what NVRTC {} makes for this card needs one for {}.",
                        driver, cudaVersionName(nvrtc.version), cudaVersionName(needed)),
            remedyForCuda(gpu)};
    return {};
}

} // namespace

std::string_view nameOf(GpuStatus status)
{
    switch (status) {
    case Compatible: return "compatible";
    case Incompatible: return "incompatible";
    case IncompatibleNvidiaVolta: return "incompatible-nvidia-volta";
    case IncompatibleClusterSize: return "incompatible-cluster-size";
    case NotTargeted: return "not-targeted";
    case Unavailable: return "unavailable";
    case NonFunctional: break;
    }
    return "non-functional";
}

Verdict judge(const GpuDescription& gpu, const OperatingSystem& system, const Environment& environment,
              int clusterSize)
{
    Verdict veto = gpu.backend == Backend::Cuda ? judgeCuda(gpu) : judgeOpenCL(gpu, system, clusterSize);
    if (!veto.usable() && !environment.liftVetoes && !environment.liftVetoesByOldName) return veto;
    if (gpu.prohibited) return unavailable("The driver prohibits its use.");
    if (veto.usable()) return veto;
    return {Compatible, fmt::format("Its veto ({}) is lifted. {}", nameOf(veto.status), veto.reason)};
}

Verdict unavailable(std::string_view evidence)
{
    return {Unavailable, std::string(evidence),
            "Choose another device, wait until this one is free, or have its compute mode changed."};
}

} // namespace quadrille

// Finding and opening GPUs. Whether one should be used is for src/hardware to say.
#pragma once

#include "core/errors.h"
#include "gpu_utils/device.h"

#include <optional>
#include <vector>

namespace quadrille {

class GpuCommons;

/// In the order that OpenCL devices are listed.
enum class Vendor { Amd, Nvidia, Intel, Other };

/// A release of NVRTC. CUDA's versions are 1000 major + 10 minor, and compute capabilities 10 major + minor.
struct CudaCompiler {
    int version = 0;               ///< 0 if none is installed
    std::vector<int> capabilities; ///< those it compiles for, in rising order

    /// What to compile for: the card's own capability, or else the nearest older one, as PTX.
    [[nodiscard]] std::optional<int> targetFor(int capability) const;

    /// The oldest driver that runs what it makes for a card. Machine code runs on any driver of the same
    /// major version, but PTX needs one at least as new as the compiler.
    [[nodiscard]] int driverNeededFor(int capability) const;
};

/// Such as "12.4" and "9.0".
std::string cudaVersionName(int version);
std::string capabilityName(int capability);

/// What a driver says of a device.
struct GpuDescription {
    Backend backend = Backend::OpenCL;
    std::string name, vendorName;
    std::string version; ///< such as "OpenCL 3.0 CUDA", or "compute capability 9.0"
    std::string driverVersion;
    std::string uuid; ///< 16 bytes that name the card in every process; empty if the driver gives none
    Vendor vendor = Vendor::Other;
    int computeUnits = 0;
    size_t memoryBytes = 0;
    int computeCapability = 0; ///< 0 if unknown, or not NVIDIA's
    bool prohibited = false;   ///< the driver says that nobody may use it

    // CUDA only
    int ordinal = 0;
    int cudaDriverVersion = 0;
    CudaCompiler compiler;          ///< the newest that suits the card and the driver, if any does
    std::optional<bool> isUnderMps; ///< nothing if the driver is too old to say

    // OpenCL only
    void* openclId = nullptr;
    std::string extensions; ///< with spaces between them
    int wavefrontWidth = 0; ///< 0 if unknown, or not AMD's

    [[nodiscard]] bool hasExtension(std::string_view extension) const;
};

/// What one back end found.
struct GpuSearch {
    enum class Outcome { Searched, NotBuilt, NoDriver, NoPlatforms, DriverFailed };

    Outcome outcome = Outcome::Searched;
    std::vector<GpuDescription> gpus;
    std::vector<std::string> failures; ///< what failed on the way, and how; the search went on if it could
};

/// These create no context, and so leave a card free for others.
GpuSearch findCudaGpus();
GpuSearch findOpenCLGpus(bool cpusInstead = false);

struct GpuOptions {
    int clusterSize = 0;     ///< 4 or 8; 0 for the device's own
    int laneCount = 0;       ///< 16, 32 or 64, under OpenCL; 0 for the device's own
    std::string cacheFolder; ///< for compiled kernels; empty to keep none
    bool reproducible = false;

    // For several simulations in one process.
    std::shared_ptr<GpuCommons> commons;
    int sharerCount = 1;        ///< see DeviceTraits
    bool sleepsInWaits = false; ///< rather than spin, for want of a core for each
};

/// Another process holds the device, or its use is prohibited.
struct DeviceUnavailableError : DeviceError {
    using DeviceError::DeviceError;
};

/// Throws InputError if the options are not among the values above.
DeviceTraits traitsOf(const GpuDescription& gpu, const GpuOptions& options);

std::unique_ptr<Device> openGpu(const GpuDescription& gpu, const GpuOptions& options = {});

/// The NVRTC that would compile for such a card. It needs neither a GPU nor a driver.
CudaCompiler findCudaCompiler(int computeCapability = 90);

/// A cubin for such a card, or PTX if NVRTC does not know it. Throws DeviceError with the compiler's log.
std::string compileForCuda(std::string_view file, const Defines& defines = {}, int computeCapability = 90);

} // namespace quadrille

#include "hardware/notes.h"

#include <dlfcn.h>

#include <filesystem>
#include <fstream>

namespace quadrille {
namespace {

using enum GpuSearch::Outcome;

/// Whether the .icd file names a library that loads and is an OpenCL driver.
bool namesADriver(const std::filesystem::path& icdFile)
{
    std::string name;
    if (icdFile.extension() != ".icd" || !std::getline(std::ifstream(icdFile), name) || name.empty())
        return false;
    void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
    return library != nullptr && dlsym(library, "clGetExtensionFunctionAddress") != nullptr;
}

/// The ICD loader drops a driver that has no platform, and then gives the same error as for no driver at all.
bool hasOpenCLDriver(const std::string& vendors)
{
    std::error_code notAFolder;
    for (const auto& entry : std::filesystem::directory_iterator(vendors, notAFolder))
        if (namesADriver(entry.path())) return true;
    return notAFolder && namesADriver(vendors);
}

std::string whyNoCudaCard(GpuSearch::Outcome outcome)
{
    switch (outcome) {
    case NotBuilt:
        return "This build has no CUDA back end. Build again with pip, which fetches CUDA's headers, or with "
               "the CUDA toolkit (12 or 13) installed.";
    case NoDriver:
        return "No CUDA driver found (libcuda.so.1). To use an NVIDIA card, install its driver; in a "
               "container, pass the card through.";
    case DriverFailed:
        return "The CUDA driver does not start. See whether nvidia-smi works; a driver update needs a "
               "reboot.";
    default:
        return "The CUDA driver finds no usable card. On a cluster, ask the scheduler for a GPU; see also "
               "nvidia-smi.";
    }
}

std::string whyNoOpenCLDevice(GpuSearch::Outcome outcome, const Environment& environment)
{
    if (outcome == NoDriver && hasOpenCLDriver(environment.openclVendors)) outcome = NoPlatforms;
    switch (outcome) {
    case NotBuilt:
        return "This build has no OpenCL back end. Build again with OpenCL's headers and ICD loader "
               "installed.";
    case NoDriver:
        return fmt::format(
            "No valid OpenCL driver found. To use OpenCL, install the GPU vendor's driver, which "
            "puts an .icd file in {}.",
            environment.openclVendors);
    case NoPlatforms:
        return "There is an OpenCL driver but no platforms. Check that it is the one for this machine's GPU, "
               "that its kernel module is loaded, and that you may open the GPU's files under /dev.";
    case DriverFailed: return "The OpenCL driver does not start. Reinstall it; clinfo may tell more.";
    case Searched: break;
    }
    return environment.openclOnCpus
               ? "No OpenCL platform has a CPU device. Install PoCL, or unset GMX_OCL_FORCE_CPU."
               : "No OpenCL platform has a GPU. To use OpenCL, install the GPU vendor's driver.";
}

} // namespace

void noteOverrides(const Environment& environment, std::vector<Note>& notes)
{
    if (environment.liftVetoesByOldName)
        notes.push_back({"GMX_OCL_DISABLE_COMPATIBILITY_CHECK is deprecated: set "
                         "GMX_GPU_DISABLE_COMPATIBILITY_CHECK instead.",
                         true});
    if (environment.liftVetoes || environment.liftVetoesByOldName)
        notes.push_back(
            {fmt::format("GMX_{}_DISABLE_COMPATIBILITY_CHECK is set, so the vetoes are lifted. Devices "
                         "must still pass the probe.",
                         environment.liftVetoes ? "GPU" : "OCL")});
    if (environment.openclOnCpus)
        notes.push_back({"GMX_OCL_FORCE_CPU is set, so OpenCL lists CPU devices instead of GPUs."});
    if (environment.cudaVisibleDevices)
        notes.push_back(
            {fmt::format("CUDA_VISIBLE_DEVICES is '{}', so only those NVIDIA cards are listed, and "
                         "their ids count from 0.",
                         *environment.cudaVisibleDevices)});
    if (!environment.gpuIds.empty())
        notes.push_back(
            {fmt::format("GMX_GPU_ID is '{}', so runs choose among those ids.", environment.gpuIds)});
}

void noteSearch(Backend backend, const GpuSearch& search, const Environment& environment,
                std::vector<Note>& notes)
{
    for (const std::string& failure : search.failures)
        notes.push_back({.text = failure, .backend = backend, .isFault = true});
    if (!search.gpus.empty()) return;
    notes.push_back({.text = backend == Backend::Cuda ? whyNoCudaCard(search.outcome)
                                                      : whyNoOpenCLDevice(search.outcome, environment),
                     .backend = backend});
}

} // namespace quadrille

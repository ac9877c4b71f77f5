// The environment variables that Quadrille reads or sets, but for the launchers'. docs/environment.md
// describes them.
#pragma once

#include <optional>
#include <string>

namespace quadrille {

/// The defaults are those of an empty environment. A switch is on if its variable is set, to anything.
struct Environment {
    bool liftVetoes = false;                           ///< GMX_GPU_DISABLE_COMPATIBILITY_CHECK
    bool liftVetoesByOldName = false;                  ///< GMX_OCL_DISABLE_COMPATIBILITY_CHECK
    bool openclOnCpus = false;                         ///< GMX_OCL_FORCE_CPU
    bool skipGpuDetection = false;                     ///< GMX_DISABLE_GPU_DETECTION
    std::string gpuIds;                                ///< GMX_GPU_ID
    std::optional<std::string> cudaVisibleDevices;     ///< CUDA_VISIBLE_DEVICES, which the driver applies
    std::string openclVendors = "/etc/OpenCL/vendors"; ///< OCL_ICD_VENDORS, which the ICD loader applies

    int openMpThreadCount = 0; ///< OMP_NUM_THREADS; 0 if unset
    bool openMpPins = false;   ///< OMP_PROC_BIND, OMP_PLACES or GOMP_CPU_AFFINITY

    bool forceGpuAwareMpi = false;     ///< GMX_FORCE_GPU_AWARE_MPI
    bool disableDirectGpuComm = false; ///< GMX_DISABLE_DIRECT_GPU_COMM
    int ranksPerNode = 0;              ///< QUADRILLE_RANKS_PER_NODE; 0 if unset

    std::string plumedKernel;     ///< PLUMED_KERNEL
    int distanceEnsembleSize = 1; ///< GMX_DISRE_ENSEMBLE_SIZE

    int mostBackups = 99; ///< GMX_MAXBACKUP; -1 means that outputs are overwritten
    bool mayBeChanged =
        true; ///< false in a library: the variables belong to its caller, and to all its threads
    std::string kernelCacheFolder; ///< under XDG_CACHE_HOME or HOME; empty if there is none
};

/// Throws InputError for a value that makes no sense.
Environment readEnvironment();

/// Sets CUDA_CACHE_DISABLE=1 unless the user has set it. Call it before NVIDIA's OpenCL driver is loaded.
void disableNvidiaKernelCache();

/// The most queues that an NVIDIA GPU gives a process. Streams that share one wait for each other.
inline constexpr int mostGpuQueues = 32;

/// Sets CUDA_DEVICE_MAX_CONNECTIONS to that, unless the user has set it. Call it before any driver is loaded.
void askForAllGpuQueues();

} // namespace quadrille

#pragma once

#include "gpu_utils/gpus.h"
#include "gpu_utils/kernel_cache.h"
#include "gpu_utils/opencl/api.h"

namespace quadrille {

/// A kernel file built for one device, from the cache if it is there. Throws DeviceError with the driver's
/// log.
OpenCLOwned<cl_program> buildProgram(cl_context context, const GpuDescription& gpu, const KernelCache& cache,
                                     std::string_view file, const Defines& defines);

} // namespace quadrille

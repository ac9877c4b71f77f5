// Living beside a caller who uses CUDA too, in the same primary context.
#pragma once

#include "gpu_utils/device.h"

namespace quadrille {

/// A device makes its own context current. This puts the thread's earlier one back, at the end of a scope.
class [[nodiscard]] KeptCudaContext {
public:
    KeptCudaContext();
    ~KeptCudaContext(); // NOLINT(performance-trivially-destructible): only in a build without CUDA
    KeptCudaContext(const KeptCudaContext&) = delete;
    KeptCudaContext& operator=(const KeptCudaContext&) = delete;

private:
    void* context_ = nullptr;
};

/// The checks throw InputError, which names the argument.
class CudaCaller {
public:
    virtual ~CudaCaller() = default;

    /// That the device's kernels can use all these bytes.
    virtual void checkMemory(const char* name, const void* memory, size_t bytes) = 0;
    /// That work can be given to it.
    virtual void checkStream(void* stream) = 0;
};

/// For a CUDA device, which must outlive it.
std::unique_ptr<CudaCaller> makeCudaCaller(Device& device);

} // namespace quadrille

#include "gpu_utils/cuda/driver.h"
#include "gpu_utils/cuda_caller.h"

#include <array>
#include <bit>

namespace quadrille {
namespace {

/// Looking the functions up takes as long as a step.
const CudaDriver& driver()
{
    static const CudaDriver functions;
    return functions;
}

class Caller final : public CudaCaller {
public:
    explicit Caller(Device& device)
    {
        device.nativeQueue();
        driver().getCurrent(&context_);
        driver().getCurrentDevice(&ordinal_);
    }

    void checkMemory(const char* name, const void* memory, size_t bytes) override
    {
        CUcontext context = nullptr; // memory from a pool has none
        unsigned type = 0, isManaged = 0;
        int ordinal = -1;
        CUdeviceptr start = 0;
        size_t size = 0;
        std::array attributes{CU_POINTER_ATTRIBUTE_CONTEXT,          CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                              CU_POINTER_ATTRIBUTE_IS_MANAGED,       CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                              CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
        std::array<void*, attributes.size()> values{&context, &type, &isManaged, &ordinal, &start, &size};
        const auto address = std::bit_cast<CUdeviceptr>(memory);
        driver().setCurrent(context_);
        driver().describePointer(attributes.size(), attributes.data(), values.data(), address);

        if (isManaged == 0 && type != CU_MEMORYTYPE_DEVICE)
            throw InputError("{} is not in the memory of a CUDA device.", name);
        if (isManaged == 0 && ordinal != ordinal_)
            throw InputError("{} is on CUDA device {}, but the calculator or batch is on {}.", name, ordinal,
                             ordinal_);
        if (isManaged == 0 && context != nullptr && context != context_)
            throw InputError("{} is not in the device's primary context.", name);
        if (address + bytes > start + size)
            throw InputError("{} needs {} bytes, but its allocation ends after {}.", name, bytes,
                             start + size - address);
    }

    void checkStream(void* stream) override
    {
        auto* const theirs = static_cast<CUstream>(stream);
        driver().setCurrent(context_);
        CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
        if (driver().getCaptureStatus.attempt(theirs, &capture) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
            capture != CU_STREAM_CAPTURE_STATUS_NONE)
            throw InputError("stream is being captured, but a graph of yours can't hold this call.");
        CUcontext context = nullptr;
        if (driver().getContextOfStream.attempt(theirs, &context) != CUDA_SUCCESS || context != context_)
            throw InputError("stream is not one of the primary context of CUDA device {}.", ordinal_);
    }

private:
    CUcontext context_ = nullptr;
    CUdevice ordinal_ = 0;
};

} // namespace

KeptCudaContext::KeptCudaContext()
{
    // It fails if nobody has started the driver yet, and then no context is current.
    CUcontext context = nullptr;
    if (driver().getCurrent.function != nullptr) driver().getCurrent.function(&context);
    context_ = context;
}

KeptCudaContext::~KeptCudaContext()
{
    if (driver().setCurrent.function != nullptr)
        driver().setCurrent.function(static_cast<CUcontext>(context_));
}

std::unique_ptr<CudaCaller> makeCudaCaller(Device& device)
{
    return std::make_unique<Caller>(device);
}

} // namespace quadrille

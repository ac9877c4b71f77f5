#include "gpu_utils/cuda/driver.h"
#include "gpu_utils/cuda_sharing.h"

#include <bit>

namespace quadrille {
namespace {

struct SharingDriver {
    static constexpr auto describe = CudaDriver::describe;
    void* library = loadLibrary("libcuda.so.1");

    LIBRARY_CALL(getHandle, cuIpcGetMemHandle);
    LIBRARY_CALL(openHandle, cuIpcOpenMemHandle);
    LIBRARY_CALL(closeHandle, cuIpcCloseMemHandle);
};

} // namespace

CudaIpcHandle shareCudaMemory(Device& device, const void* memory)
{
    device.nativeQueue();
    CUipcMemHandle handle{};
    SharingDriver().getHandle(&handle, std::bit_cast<CUdeviceptr>(memory));
    return std::bit_cast<CudaIpcHandle>(handle);
}

void visitCudaMemory(Device& device, const CudaIpcHandle& handle)
{
    device.nativeQueue();
    const SharingDriver driver;
    CUdeviceptr address = 0;
    driver.openHandle(&address, std::bit_cast<CUipcMemHandle>(handle), CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    driver.closeHandle(address);
}

} // namespace quadrille

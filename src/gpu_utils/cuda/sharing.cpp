#include "gpu_utils/cuda/driver.h"
#include "gpu_utils/cuda_sharing.h"

#include <bit>

namespace quadrille {

CudaIpcHandle shareCudaMemory(Device& device, const void* memory)
{
    device.nativeQueue();
    CUipcMemHandle handle{};
    CudaDriver().getIpcHandle(&handle, std::bit_cast<CUdeviceptr>(memory));
    return std::bit_cast<CudaIpcHandle>(handle);
}

void visitCudaMemory(Device& device, const CudaIpcHandle& handle)
{
    device.nativeQueue();
    const CudaDriver driver;
    CUdeviceptr address = 0;
    driver.openIpcHandle(&address, std::bit_cast<CUipcMemHandle>(handle), CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    driver.closeIpcHandle(address);
}

} // namespace quadrille

#include "gpu_utils/cuda/driver.h"
#include "gpu_utils/cuda_sharing.h"

#include <bit>
#include <vector>

namespace quadrille {
namespace {

class CudaSharing final : public MemorySharing {
public:
    explicit CudaSharing(Device& device) : device_(device) {}

    ~CudaSharing() override
    {
        device_.nativeQueue();
        for (const CUdeviceptr address : opened_)
            driver_.closeIpcHandle.function(address);
    }

    /// The driver frees it with the context.
    Allocation allocate(size_t bytes) override
    {
        void* memory = device_.allocate(bytes);
        return {static_cast<std::byte*>(memory), shareCudaMemory(device_, memory)};
    }

    std::byte* open(const MemoryHandle& handle) override
    {
        device_.nativeQueue();
        CUdeviceptr address = 0;
        driver_.openIpcHandle(&address, std::bit_cast<CUipcMemHandle>(handle),
                              CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
        opened_.push_back(address);
        return std::bit_cast<std::byte*>(address);
    }

private:
    Device& device_;
    CudaDriver driver_;
    std::vector<CUdeviceptr> opened_;
};

std::optional<CUdevice> findCard(const CudaDriver& driver, std::string_view uuid)
{
    int count = 0;
    driver.countDevices(&count);
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        CUdevice card = 0;
        CUuuid own{};
        driver.getDevice(&card, ordinal);
        driver.getUuid(&own, card);
        if (std::string_view(own.bytes, sizeof own.bytes) == uuid) return card;
    }
    return {};
}

} // namespace

MemoryHandle shareCudaMemory(Device& device, const void* memory)
{
    device.nativeQueue();
    CUipcMemHandle handle{};
    CudaDriver().getIpcHandle(&handle, std::bit_cast<CUdeviceptr>(memory));
    return std::bit_cast<MemoryHandle>(handle);
}

std::unique_ptr<MemorySharing> makeCudaSharing(Device& device)
{
    return std::make_unique<CudaSharing>(device);
}

std::optional<bool> linkHasAtomics(std::string_view from, std::string_view to)
{
    const CudaDriver driver;
    const std::optional<CUdevice> one = findCard(driver, from), other = findCard(driver, to);
    if (!one || !other) return {};
    int has = 0;
    driver.getLinkAttribute(&has, CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED, *one, *other);
    return has != 0;
}

} // namespace quadrille

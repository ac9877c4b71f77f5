// Memory that the kernels of other processes on the node can reach.
#pragma once

#include <array>
#include <cstddef>

namespace quadrille {

/// Names an allocation in every process of the node.
using MemoryHandle = std::array<char, 64>;

/// Failures throw DeviceError, and leave the device as it was.
class MemorySharing {
public:
    struct Allocation {
        std::byte* address;
        MemoryHandle handle;
    };

    /// Closes what it has opened, which no kernel may still be using.
    virtual ~MemorySharing() = default;

    /// Uninitialised. It lasts as long as the device, since another process may have it open until then.
    virtual Allocation allocate(size_t bytes) = 0;
    /// Where this process's kernels find an allocation of another's.
    virtual std::byte* open(const MemoryHandle& handle) = 0;
};

} // namespace quadrille

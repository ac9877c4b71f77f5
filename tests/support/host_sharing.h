// Peer memory for ranks on the CPU, whose kernels are those of a GPU. It lets a machine without one test
// them.
#pragma once

#include "core/errors.h"
#include "gpu_utils/device.h"
#include "gpu_utils/memory_sharing.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <vector>

namespace quadrille {

/// A handle is the path of a file in memory.
class HostSharing : public MemorySharing {
public:
    static std::unique_ptr<MemorySharing> make(Device& /*host*/) { return std::make_unique<HostSharing>(); }

    ~HostSharing() override
    {
        for (const auto& [file, bytes] : mapped_) {
            munmap(bytes.data(), bytes.size());
            close(file);
        }
    }

    Allocation allocate(size_t bytes) override
    {
        const int file = memfd_create("peer memory", 0);
        if (file < 0 || ftruncate(file, static_cast<off_t>(bytes)) != 0) throw DeviceError("No memory.");
        Allocation made{map(file), {}};
        fmt::format("/proc/{}/fd/{}", getpid(), file).copy(made.handle.data(), made.handle.size() - 1);
        return made;
    }

    std::byte* open(const MemoryHandle& handle) override { return map(::open(handle.data(), O_RDWR)); }

private:
    std::byte* map(int file)
    {
        const auto size = static_cast<size_t>(lseek(file, 0, SEEK_END));
        void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (address == MAP_FAILED) throw DeviceError("mmap failed with {}.", std::strerror(errno));
        return mapped_.emplace_back(file, std::span(static_cast<std::byte*>(address), size)).second.data();
    }

    std::vector<std::pair<int, std::span<std::byte>>> mapped_;
};

} // namespace quadrille

#pragma once

#include "gpu_utils/device.h"

#include <algorithm>
#include <cassert>
#include <type_traits>
#include <utility>
#include <vector>

namespace quadrille {

/// An array in a device's memory.
template <typename T>
class Buffer {
public:
    /// Filled with zeros.
    Buffer(Device& device, size_t size) : device_(&device) { reset(size); }
    Buffer(Device& device, std::span<const T> values) : Buffer(device, values.size()) { write(values); }
    ~Buffer() { release(); }

    Buffer(Buffer&& other) noexcept
        : device_(other.device_), memory_(std::exchange(other.memory_, nullptr)),
          size_(std::exchange(other.size_, 0))
    {
    }

    Buffer& operator=(Buffer&& other) noexcept
    {
        std::swap(device_, other.device_);
        std::swap(memory_, other.memory_);
        std::swap(size_, other.size_);
        return *this;
    }

    /// Becomes `size` zeros. The old memory is released first, so the two are never held together.
    void reset(size_t size)
    {
        static_assert(std::is_trivially_copyable_v<T>); // here, so that a header may leave T incomplete
        release();
        // Devices refuse an empty allocation.
        memory_ = static_cast<T*>(device_->allocate(std::max<size_t>(size, 1) * sizeof(T)));
        size_ = size;
        device_->heldBytes_ += bytes();
        device_->peakBytes_ = std::max(device_->peakBytes_, device_->heldBytes_);
        zero();
    }

    [[nodiscard]] size_t size() const { return size_; }
    [[nodiscard]] Device& device() const { return *device_; }

    /// What a kernel takes. Only on the host is it an address.
    [[nodiscard]] T* handle() { return memory_; }
    [[nodiscard]] const T* handle() const { return memory_; }

    /// Overwrites the first elements.
    void write(std::span<const T> values)
    {
        assert(values.size() <= size_);
        if (!values.empty()) device_->write(memory_, values.data(), values.size_bytes());
    }

    /// Makes room for at least `size` elements, and some to spare. If it has to grow, it becomes zeros.
    void makeRoom(size_t size)
    {
        if (size > size_) reset(size + size / 16);
    }

    /// The same with much to spare, for a small buffer whose growth would have the steps recorded anew.
    void makeAmpleRoom(size_t size)
    {
        if (size > size_) reset(2 * size);
    }

    /// Becomes just these values.
    void assign(std::span<const T> values)
    {
        reset(values.size());
        write(values);
    }

    /// Puts the values first, in a buffer that grows if it must.
    void store(std::span<const T> values)
    {
        makeRoom(values.size());
        write(values);
    }

    [[nodiscard]] std::vector<T> read() const { return read(size_); }

    /// The first `count` elements.
    [[nodiscard]] std::vector<T> read(size_t count) const
    {
        std::vector<T> values(count);
        readInto(values);
        return values;
    }

    void readInto(std::span<T> values) const
    {
        assert(values.size() <= size_);
        if (!values.empty()) device_->read(values.data(), memory_, values.size_bytes());
    }

    void copyFrom(const Buffer& other)
    {
        assert(other.size_ == size_);
        if (size_ > 0) device_->copy(memory_, other.memory_, bytes());
    }

    void zero()
    {
        if (size_ > 0) device_->zero(memory_, bytes());
    }

private:
    [[nodiscard]] size_t bytes() const { return size_ * sizeof(T); }

    void release() noexcept
    {
        if (memory_ != nullptr) device_->release(std::exchange(memory_, nullptr));
        device_->heldBytes_ -= bytes();
        size_ = 0;
    }

    Device* device_;
    T* memory_ = nullptr;
    size_t size_ = 0;
};

} // namespace quadrille

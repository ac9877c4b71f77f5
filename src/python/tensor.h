#pragma once

#include <dlpack/dlpack.h>
#include <pybind11/pybind11.h>

#include <bit>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <vector>

namespace quadrille::python {

/// A view of a Python array's numbers, on the host or on a GPU, that keeps them alive.
class Tensor {
public:
    /// Of a C-contiguous NumPy array.
    explicit Tensor(const pybind11::buffer& array) : owner_(array)
    {
        const pybind11::buffer_info view = array.request();
        data_ = static_cast<char*>(view.ptr);
        shape.assign(view.shape.begin(), view.shape.end());
        floatBits = view.format.ends_with('f') ? 32 : view.format.ends_with('d') ? 64 : 0;
    }

    /// Of what `__dlpack__` returns. The capsule stays unconsumed, and so frees the tensor when it goes.
    explicit Tensor(const pybind11::capsule& capsule) : isOnGpu(true), owner_(capsule)
    {
        const auto* managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
        if (managed == nullptr) throw pybind11::error_already_set();
        const DLTensor& tensor = managed->dl_tensor;
        data_ = static_cast<char*>(tensor.data) + tensor.byte_offset;
        shape.assign(tensor.shape, tensor.shape + tensor.ndim);
        floatBits = tensor.dtype.code == kDLFloat && tensor.dtype.lanes == 1 ? tensor.dtype.bits : 0;
        std::int64_t dense = 1;
        for (int axis = tensor.ndim - 1; axis >= 0 && tensor.strides != nullptr && size() > 0; --axis) {
            if (shape[axis] > 1 && tensor.strides[axis] != dense) isContiguous = false;
            dense *= shape[axis];
        }
    }

    /// Of dense memory that the caller keeps alive.
    Tensor(std::uintptr_t address, std::vector<std::int64_t> shape, int floatBits, bool isOnGpu)
        : shape(std::move(shape)), floatBits(floatBits), isOnGpu(isOnGpu),
          data_(std::bit_cast<char*>(address))
    {
    }

    template <typename T>
    [[nodiscard]] std::span<T> as() const
    {
        return {reinterpret_cast<T*>(data_), size()};
    }

    [[nodiscard]] std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(data_); }

    [[nodiscard]] bool overlaps(const Tensor& other) const
    {
        return std::less<>()(data_, other.end()) && std::less<>()(other.data_, end());
    }

    std::vector<std::int64_t> shape;
    int floatBits = 0; ///< 0 unless the numbers are floating-point
    bool isContiguous = true;
    bool isOnGpu = false;

private:
    [[nodiscard]] size_t size() const
    {
        return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies<>());
    }
    [[nodiscard]] char* end() const { return data_ + size() * floatBits / 8; }

    pybind11::object owner_;
    char* data_ = nullptr;
};

/// Empty for None.
template <typename T>
std::span<T> spanOf(const Tensor* tensor)
{
    return tensor != nullptr ? tensor->as<T>() : std::span<T>();
}

} // namespace quadrille::python

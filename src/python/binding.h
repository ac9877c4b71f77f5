// What the bindings of all classes share.
#pragma once

#include "python/keywords.h"
#include "python/tensor.h"
#include "python/user_force.h"

namespace quadrille::python {

namespace py = pybind11;
using WithoutGil = py::call_guard<py::gil_scoped_release>;

/// Empty for None. It lasts as long as the array.
template <typename T>
std::span<const T> numbersOf(const py::object& array)
{
    if (array.is_none()) return {};
    return Tensor(py::buffer(array)).as<const T>();
}

/// A getter of doubles, as one of memory for NumPy to take over.
template <typename Owner, typename Getter>
auto asBytes(Getter getter)
{
    return [getter](Owner& owner) {
        const auto values = [&] {
            const py::gil_scoped_release release;
            return (owner.*getter)();
        }();
        return bytesOf(values);
    };
}

inline const char* nameOf(Backend backend)
{
    return backendNames.at(static_cast<size_t>(backend));
}

} // namespace quadrille::python

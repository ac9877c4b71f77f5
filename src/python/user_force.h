// The user's own force. quadrille/_user_force.py has the other half.
#pragma once

#include "python/tensor.h"

#include <pybind11/stl.h>
#include <quadrille/quadrille.hpp>

#include <algorithm>
#include <bit>

namespace quadrille::python {

template <typename Numbers>
pybind11::bytearray bytesOf(const Numbers& numbers)
{
    return {reinterpret_cast<const char*>(numbers.data()), sizeof(numbers[0]) * numbers.size()};
}

/// `adapter` is only borrowed. The package keeps it, where the garbage collector can see a cycle through it.
inline void addForce(Simulation& simulation, const std::string& name, const Tensor* numbers, bool hasVirial,
                     bool isOnCuda, pybind11::handle adapter)
{
    const UserForce force{.name = name,
                          .numbers = numbers != nullptr ? numbers->as<const int>() : std::span<const int>(),
                          .hasVirial = hasVirial};
    const auto onHost = [adapter](UserCall<double>& call) {
        const pybind11::gil_scoped_acquire gil;
        const auto [energy, virial, forces] =
            adapter(call.step, call.time, bytesOf(call.box), call.wantsEnergy, bytesOf(call.positions))
                .cast<std::tuple<double, Matrix, pybind11::buffer>>();
        std::ranges::copy(Tensor(forces).as<const double>(), call.forces.begin());
        call.virial = virial;
        return energy;
    };
    const auto onCuda = [adapter](UserCall<float>& call) {
        const auto addressOf = [](const void* pointer) { return std::bit_cast<std::uintptr_t>(pointer); };
        const pybind11::gil_scoped_acquire gil;
        const auto [energy, virial] =
            adapter(call.step, call.time, bytesOf(call.box), call.wantsEnergy,
                    addressOf(call.positions.data()), addressOf(call.forces.data()), addressOf(call.stream))
                .cast<std::pair<double, Matrix>>();
        call.virial = virial;
        return energy;
    };
    if (isOnCuda)
        simulation.addCudaForce(force, onCuda);
    else
        simulation.addForce(force, onHost);
}

/// What `__dlpack__` returns for vectors of floats on a CUDA device. Their `owner` lasts as long as any
/// tensor that is made of them.
inline pybind11::capsule lendVectors(std::uintptr_t address, std::int64_t count, int device,
                                     pybind11::object owner)
{
    struct Loan {
        DLManagedTensor managed;
        std::array<std::int64_t, 2> shape, strides;
        pybind11::object owner;
    };
    auto* loan = new Loan{.shape = {count, 3}, .strides = {3, 1}, .owner = std::move(owner)};
    loan->managed.dl_tensor = {.data = std::bit_cast<void*>(address),
                               .device = {kDLCUDA, device},
                               .ndim = 2,
                               .dtype = {kDLFloat, 32, 1},
                               .shape = loan->shape.data(),
                               .strides = loan->strides.data()};
    loan->managed.manager_ctx = loan;
    loan->managed.deleter = [](DLManagedTensor* self) {
        // A consumer may let go on any thread, and even after the interpreter has ended.
        if (Py_IsInitialized() == 0) return;
        const pybind11::gil_scoped_acquire gil;
        delete static_cast<Loan*>(self->manager_ctx);
    };
    // A consumer renames the capsule, and then calls the deleter itself.
    const PyCapsule_Destructor endUnusedLoan = [](PyObject* capsule) {
        if (PyCapsule_IsValid(capsule, "dltensor") == 0) return;
        auto* managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, "dltensor"));
        managed->deleter(managed);
    };
    return pybind11::capsule(&loan->managed, "dltensor", endUnusedLoan);
}

} // namespace quadrille::python

#pragma once

#include "python/binding.h"

#include <bit>

namespace quadrille::python {

inline Batch makeBatch(const py::dict& given)
{
    Keywords keywords(given);
    BatchOptions options{.execution = takeExecution(keywords)};
    keywords.take("pme_tolerance", options.pmeTolerance);
    keywords.take("epsilon_r", options.epsilonR);
    keywords.finish("A Batch, which has only Ewald's sum of charges,");
    const py::gil_scoped_release release;
    return Batch(options);
}

inline void computeBatch(Batch& batch, const Tensor& atomCounts, const Tensor& positions,
                         const Tensor& charges, const Tensor& boxes, const Tensor& forces,
                         const Tensor* potentials, const Tensor& totals, std::uintptr_t stream, bool waits)
{
    const auto with = [&]<typename T>(std::span<const T> x) {
        batch.compute(BatchArrays<T>{.atomCounts = atomCounts.as<const int>(),
                                     .positions = x,
                                     .charges = charges.as<const T>(),
                                     .boxes = boxes.as<const double>(),
                                     .forces = forces.as<T>(),
                                     .potentials = spanOf<T>(potentials),
                                     .totals = totals.as<double>(),
                                     .cuda = positions.isOnGpu,
                                     .stream = std::bit_cast<void*>(stream),
                                     .waits = waits});
    };
    positions.floatBits == 32 ? with(positions.as<const float>()) : with(positions.as<const double>());
}

inline void defineBatch(py::module_& module)
{
    py::class_<Batch>(module, "Batch")
        .def(py::init(&makeBatch))
        .def("compute", computeBatch, WithoutGil())
        .def("check", &Batch::check, WithoutGil())
        .def("backend", [](const Batch& self) { return nameOf(self.backend()); })
        .def("device", &Batch::device);
}

} // namespace quadrille::python

#pragma once

#include "python/binding.h"

namespace quadrille::python {

inline void defineSimulation(py::module_& module)
{
    py::class_<Simulation>(module, "Simulation")
        .def(py::init(&fromTpr<Simulation>))
        .def("add_force", addForce, WithoutGil())
        .def("advance", &Simulation::advance, WithoutGil())
        .def("atom_count", &Simulation::atomCount)
        .def("step", &Simulation::step)
        .def("finished", &Simulation::finished)
        .def("energy_step", &Simulation::energyStep)
        .def("energies", &Simulation::energies)
        .def("positions", asBytes<Simulation>(&Simulation::positions))
        .def("velocities", asBytes<Simulation>(&Simulation::velocities))
        .def("box", asBytes<Simulation>(&Simulation::box));
}

} // namespace quadrille::python

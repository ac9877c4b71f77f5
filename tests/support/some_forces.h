#pragma once

#include "forces/force_set.h"

namespace quadrille::test {

/// Chosen kinds of force on a whole system, outside any run.
struct SomeForces {
    SomeForces(Device& device, RunInput system, const ForceKinds& kinds)
        : input(std::move(system)), domain(device, input), particles(device, input.start),
          set({device, input, domain}, kinds)
    {
    }
    SomeForces(const SomeForces&) = delete;

    [[nodiscard]] std::vector<Vec3> forces() const { return toVec3s(particles.forces.read()); }
    [[nodiscard]] PotentialEnergy energy() { return set.energy(particles.readBox()); }

    RunInput input;
    Domain domain;
    Particles particles;
    ForceSet set;
};

} // namespace quadrille::test

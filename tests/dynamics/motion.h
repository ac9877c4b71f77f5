#pragma once

#include "dynamics/integrator.h"

namespace quadrille {

/// An integrator under forces that the test sets. The input must outlive it.
struct Motion {
    Motion(Device& device, const RunInput& input)
        : domain(device, input), particles(device, input.start),
          integrator(makeIntegrator({device, input, domain, particles})), step(input.settings.firstStep)
    {
    }

    void advance(int steps = 1, bool wantsEnergies = true)
    {
        for (const std::int64_t end = step + steps; step < end; ++step) {
            const IntegratorWork work{.energies = wantsEnergies,
                                      .isOddStep = step % 2 != 0,
                                      .coupling =
                                          integrator->coupling().workAt(step, wantsEnergies, wantsEnergies)};
            integrator->prepare(step, step + 1);
            integrator->beforeForces(work);
            integrator->afterForces(work);
        }
    }

    [[nodiscard]] std::vector<Vec3> x() const { return toVec3s(particles.positions.read()); }
    [[nodiscard]] std::vector<Vec3> v() const { return toVec3s(integrator->velocities().read()); }
    [[nodiscard]] Status status() const { return particles.status.read()[0]; }

    Domain domain;
    Particles particles;
    std::unique_ptr<Integrator> integrator;
    std::int64_t step;
};

} // namespace quadrille

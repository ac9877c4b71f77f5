#pragma once

#include "dynamics/integrator.h"

namespace quadrille {

/// Leap-frog with the slow forces as impulses: Tuckerman, Berne and Martyna, J. Chem. Phys. 97, 1990 (1992).
class ImpulseLeapFrog final : public Integrator {
public:
    using Integrator::Integrator;

    void adopt() override
    {
        Integrator::adopt();
        trial_.reset(velocities_.size());
    }

    void afterForces(const IntegratorWork& work) override
    {
        // The constraints' answer to an impulse is no part of the pressure, so their virial is that of a
        // trial with the true forces.
        if (work.needsVirial() && constraints_.exist()) {
            trial_.copyFrom(velocities_);
            constraints_.tryMove(trial_, kinetics_.totals(), step_, work.isOddStep, /*wantsVirial=*/true);
        }
        forces_->weighSlowForces(particles_, work.slow);
        Integrator::afterForces(work);
    }

private:
    void move(TimeStep step, bool isOddStep) override
    {
        step.wantsVirial = 0;
        Integrator::move(step, isOddStep);
    }

    Buffer<Float4> trial_{velocities_.device(), velocities_.size()};
};

} // namespace quadrille

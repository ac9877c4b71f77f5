#pragma once

#include "dynamics/integrator.h"

namespace quadrille {

/// Velocity Verlet. One step's second half kick and the next one's first add up to leap-frog's whole kick, so
/// the velocities are kept at half steps. Those of the step itself are made only when something looks at
/// them.
class VelocityVerlet final : public Integrator {
public:
    explicit VelocityVerlet(const IntegratorSetup& setup);

    void adopt() override;
    const Buffer<Float4>& reachStep(const IntegratorWork& work) override;
    void afterForces(const IntegratorWork& work) override;

private:
    void move(TimeStep step, bool isOddStep) override;
    void kickBy(double time, double factor, Buffer<Float4>& kicked);

    Program program_{velocities_.device(), "dynamics/kernels/velocity_verlet.h"};
    Buffer<Float4> onStep_{velocities_.device(), velocities_.size()};
};

} // namespace quadrille

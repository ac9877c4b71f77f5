#pragma once

#include "dynamics/integrator.h"

namespace quadrille {

/// The `sd` integrator: leap-frog, with an impulse of friction and noise half way through each drift.
/// Goga, Rzepiela, de Vries, Marrink and Berendsen, J. Chem. Theory Comput. 8, 3637 (2012).
class Langevin final : public Integrator {
public:
    explicit Langevin(const IntegratorSetup& setup) : Integrator(setup) { numberAtoms(); }

    void adopt() override;
    void prepare(std::int64_t first, std::int64_t end) override;

private:
    void move(TimeStep step, bool isOddStep) override;
    void numberAtoms();

    Program program_{velocities_.device(), "dynamics/kernels/langevin.h"};
    Forecast<Float2> forecast_{velocities_.device(), 1, 0, kinetics_.bathCount()};
    Buffer<int> globalNumbers_{velocities_.device(), 0};
    Buffer<Float4> saved_{velocities_.device(), 0};
};

} // namespace quadrille

#pragma once

#include "simulation/descent.h"
#include "simulation/forces.h"
#include "simulation/overlaps.h"

namespace quadrille {

/// Steepest descent, with GROMACS's rules: the atom with the greatest force moves by a length that grows by a
/// fifth after each step that lowers the energy, and is halved after each that would not. Atoms stay on their
/// ranks, as they don't go far.
class Minimiser {
public:
    /// The arguments must outlive it.
    Minimiser(const RunInput& input, Domain& domain, Particles& particles, Integrator& integrator,
              Forces& forces, const DispersionTail& tail);

    /// See Simulation::descend.
    Descent descend(bool mustEnd);

private:
    struct Trial {
        double energy = std::numeric_limits<double>::infinity(); ///< kJ/mol, without `setAside_`
        std::optional<StepSums> sums;                            ///< unless atoms overlap
        std::vector<Vec3> forces;                                ///< on the home atoms, in kJ/mol/nm
        int overlapCount = 0;
        Overlap worstOverlap;
    };

    /// Whether the trial is an improvement on the best configuration so far.
    [[nodiscard]] bool isLower(const Trial& trial) const;
    Trial evaluate();
    /// For the handler of the error that `evaluate` met, which it throws again if no atoms overlap.
    Trial evaluateOverlaps();
    /// Throws SimulationError after a fault, which it clears, or if any rank names an atom.
    void checkDevice(int atomWithBadForce = noAtom);
    void accept(Trial trial);
    /// Takes from `direction_` what acts against the constraints, and returns the virial of that.
    Tensor followConstraints();
    void measureDirection();
    /// From the best positions, by `direction_` times this. See Integrator::coast.
    void displace(double factor, bool isProbe);
    [[nodiscard]] Convergence convergence() const;
    [[nodiscard]] Report report(bool positions, bool forces) const;

    const RunInput& input_;
    Domain& domain_;
    Particles& particles_;
    Integrator& integrator_;
    Forces& forces_;
    const DispersionTail& tail_;
    PairEnergies setAside_; ///< of frozen atoms that overlap
    double bestEnergy_ = 0; ///< kJ/mol, without that
    Overlap worstOverlap_;
    Buffer<Float4> bestPositions_;
    std::vector<Vec3> direction_; ///< the forces on the home atoms there
    Descent best_;
    double move_; ///< nm, of the next step
    std::int64_t stepCount_ = 0, acceptedCount_ = 0;
};

} // namespace quadrille

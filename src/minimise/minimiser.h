#pragma once

#include "context/context.h"
#include "context/overlaps.h"
#include "context/report.h"
#include "dynamics/constraints/constraints.h"
#include "dynamics/coupling/kinetics.h"
#include "minimise/line_search.h"

namespace quadrille {

/// Makes an input ready for a Minimiser. As in GROMACS, steps count from 0. See also
/// setAsideFrozenOverlaps.
void adaptToMinimisation(RunInput& input);

/// As in GROMACS's log, such as "Steepest Descents".
std::string_view nameOfMinimiser(const RunSettings& settings);

/// A minimisation is `Stuck` if atoms overlap and no step parts them.
enum class Convergence { NotYet, ToTolerance, ToPrecision, OutOfSteps, Stuck };

/// The lowest configuration that a minimisation has found so far.
struct Descent {
    Report report; ///< without energies while atoms overlap; the last has only those yet to be written
    Convergence convergence = Convergence::NotYet;
    double move = 0;             ///< nm, of the atom that went furthest in the step that led here
    double energy = 0;           ///< kJ/mol; while atoms overlap, only their repulsion
    int overlapCount = 0;        ///< of pairs
    Overlap worstOverlap;        ///< if there is any
    double greatestForce = 0;    ///< kJ/mol/nm, along the constraints and the free axes
    double rmsForce = 0;         ///< with `steep`, of the outcome only
    int atom = 0;                ///< with the greatest force
    std::int64_t trialCount = 0; ///< of the outcome only: the configurations that were tried after the first
};

/// Steepest descent has GROMACS's rules: the atom with the greatest force moves by a length that grows by a
/// fifth after each step that lowers the energy, and is halved after each that would not. The steps of cg and
/// l-bfgs are those of a LineSearch, once no atoms overlap. Atoms stay on their ranks, as they don't go far.
/// All ranks make each call together.
class Minimiser {
public:
    /// The context must outlive it.
    explicit Minimiser(Context& context);

    /// Goes on to the next configuration of lower energy. Once there is none to look for, or if it `mustEnd`,
    /// it gives the outcome instead. Throws a BlowUp if the forces can't be computed.
    Descent descend(bool mustEnd);

    /// After a BlowUp: those that no Report has had.
    [[nodiscard]] std::vector<ConstraintWarning> lastConstraintWarnings()
    {
        return constraints_.turns().take();
    }

private:
    struct Trial {
        double energy = std::numeric_limits<double>::infinity(); ///< kJ/mol, without `setAside_`
        std::optional<PotentialEnergy> potential;                ///< unless atoms overlap
        double forceUnit = 1; ///< kJ/mol/nm, of the forces that it has left on the device
        int overlapCount = 0;
        Overlap worstOverlap;
        AtomVector::Greatest greatest; ///< this and the virial come from `measure`
        Tensor constraintVirial;
    };

    /// Each returns whether it has found a better configuration.
    bool stepDownhill();
    bool stepAlongLine();
    /// At `factor` times the line from the best positions. If that is too far, the energy is infinite.
    Trial tryMove(const AtomVector& line, double factor);

    Trial evaluate();
    /// For the handler of the error that `evaluate` met, which it throws again if no atoms overlap.
    Trial evaluateOverlaps();
    /// Throws SimulationError after a fault, which it clears, or if any rank names an atom.
    void checkDevice(int atomWithBadForce = noAtom);
    /// Keeps the positions that were just evaluated, and the part of their forces that the atoms can follow.
    void measure(Trial& trial);
    /// Makes the trial that was measured last the best.
    void accept(Trial trial, double move);
    /// By `factor` times the line. See Constraints::displace.
    void displace(const Buffer<Float4>& from, const AtomVector& line, double factor, bool isProbe);
    [[nodiscard]] Descent outcome();
    [[nodiscard]] KineticEnergies takeConstraintSums();
    [[nodiscard]] Convergence convergence() const;
    [[nodiscard]] Report report(bool positions, bool forces) const;

    Context& context_;
    const RunInput& input_ = context_.input;
    Domain& domain_ = context_.domain;
    Particles& particles_ = context_.particles;
    PotentialEnergy setAside_; ///< of frozen atoms that overlap
    Constraints constraints_{context_.device, input_, domain_, particles_, Constraints::Weights::Equal};
    Totals constraintSums_{context_.device, firstKineticSlot, "the virial of the constraints"};
    Buffer<Float4> moves_{context_.device, particles_.positions.size()};
    Buffer<Float4> bestPositions_{context_.device, particles_.positions.size()};
    Buffer<Float4> trialPositions_{context_.device, particles_.positions.size()};
    VectorSpace space_{context_.device, domain_};
    AtomVector bestForces_{space_}, trialForces_{space_};
    std::optional<LineSearch> lineSearch_;
    double bestEnergy_ = 0, energyNoise_ = 0; ///< kJ/mol, as in a Trial
    std::vector<ConstraintWarning> warnings_; ///< since the last Descent
    Descent best_;
    double move_ = input_.settings.minimiser.firstMove; ///< nm, of the next step downhill; 0 if none is left
    std::int64_t stepCount_ = 0, acceptedCount_ = 0, trialCount_ = 0;
};

} // namespace quadrille

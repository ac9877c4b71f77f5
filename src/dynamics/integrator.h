// Leap-frog dynamics with constraints, coupling to heat and pressure baths, and the removal of centre-of-mass
// motion, on any device.
#pragma once

#include "dynamics/barostat.h"
#include "dynamics/constraint_deviation.h"
#include "dynamics/langevin.h"
#include "dynamics/thermostat.h"

namespace quadrille {

/// What a step does besides moving the atoms. Steps with equal work launch the same kernels with the same
/// arguments.
struct IntegratorWork {
    bool rescale = false;   ///< the thermostat acts, before the atoms move
    bool virial = false;    ///< of the constraints
    bool measure = false;   ///< kinetic energy and momentum, after they have moved
    bool removeCom = false; ///< after that
    bool isOddStep = false;
    bool samplePressure = false; ///< for the barostat, which needs the virial of the forces
    bool moveBox = false;
    bool measureDeviation = false; ///< of the constraints, before the box moves
};

class Integrator {
public:
    /// Unless the run is a continuation, this constrains the positions and velocities, and removes
    /// centre-of-mass motion. Throws InputError for a start that is not finite.
    Integrator(Device& device, const RunInput& input, Domain& domain, Particles& particles);

    /// Builds the per-atom tables again, for the domain's new atoms. What belongs to the whole run stays.
    void adopt();

    /// Kinetic energies at a step take a measurement in the step before, too.
    [[nodiscard]] IntegratorWork workAt(std::int64_t step, bool wantEnergies, bool wantEnergiesNext) const;

    /// Must precede the steps from `first` up to `end`, at most `forecastRows` of them, and is not
    /// for replay.
    void prepare(std::int64_t first, std::int64_t end);

    /// From x(t), v(t - dt/2) and the forces to x(t + dt) and v(t + dt/2). Advances Status::step. After a
    /// fault it changes nothing, not even what `couplingState` gives: one rank alone may clear a fault that
    /// was raised by a step's forces, and go on from that step, with `prepare`. It may use up the forces,
    /// whose virial it needs if it samples the pressure.
    void advance(Particles& particles, const IntegratorWork& work, std::span<const VirialPart> virial = {});

    /// Moves the atoms by their velocities and constraints alone, and counts no step. It clears the forces.
    /// A probe is a move so short that LINCS need only project it on the constraints. It gives their virial.
    void coast(Particles& particles, bool isProbe);

    /// See TurnLog::take.
    [[nodiscard]] std::vector<ConstraintWarning> takeWarnings(std::optional<std::int64_t> step = {})
    {
        return turnLog_.take(step);
    }

    /// Puts every atom in the box, which invalidates a pair list. Under a barostat, frozen coordinates stay
    /// in their image: see frozen_molecules.h.
    void wrap(Particles& particles) const
    {
        leapFrog_.wrap(particles, kinetics_.traits(), barostat_.has_value());
    }

    /// Of the last step, which must have wanted them. Waits for the device.
    [[nodiscard]] KineticEnergies energies() const { return kinetics_.read(); }

    /// KineticEnergies::squaredDeviations of the present positions, for a run that takes no steps.
    [[nodiscard]] double squaredDeviations(Particles& particles);

    /// Null if the run has none.
    [[nodiscard]] const Thermostat* thermostat() const { return thermostat_ ? &*thermostat_ : nullptr; }
    [[nodiscard]] const Barostat* barostat() const { return barostat_ ? &*barostat_ : nullptr; }
    [[nodiscard]] Barostat* barostat() { return barostat_ ? &*barostat_ : nullptr; }

    /// Between two steps. `wasMeasured` is the last one's IntegratorWork::measure. Waits for the device.
    [[nodiscard]] CouplingState couplingState(const Particles& particles, bool wasMeasured) const;
    /// Goes on from any step, earlier or later, once the domain and the particles have the state's atoms.
    void resume(Particles& particles, const RunState& state);

    /// In nm/ps; zero for a particle without mass. See kernels/stride.h.
    [[nodiscard]] Buffer<Float4>& velocities() { return velocities_; }
    [[nodiscard]] const Buffer<Float4>& velocities() const { return velocities_; }

private:
    void constrainStart(Particles& particles, std::int64_t firstStep);
    void placeFrozenMolecules(Particles& particles, const Frame& frame, bool intoBox) const;

    const Topology& whole_;
    Domain& domain_;
    Stride stride_;
    int comRemovalInterval_;
    /// Whether there are constraints, and atoms that are frozen along some axes only.
    bool hasHeldAxes_ = false;
    Buffer<Float4> velocities_;
    TurnLog turnLog_;
    LeapFrog leapFrog_;
    Kinetics kinetics_;
    std::optional<Thermostat> thermostat_;
    std::optional<Barostat> barostat_;
    std::optional<Langevin> langevin_;
    std::optional<ConstraintDeviation> deviation_;
};

/// Throws InputError unless the start of these atoms is finite.
void checkStart(const Frame& start, const Topology& share);

} // namespace quadrille

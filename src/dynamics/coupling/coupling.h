#pragma once

#include "dynamics/coupling/barostat.h"
#include "dynamics/coupling/driving.h"
#include "dynamics/coupling/group_motion.h"
#include "dynamics/coupling/thermostat.h"

namespace quadrille {

/// What the coupling does in a step. Steps with equal work launch the same kernels with the same arguments.
struct CouplingWork {
    bool rescale = false;        ///< the thermostat acts, before the atoms move
    bool measure = false;        ///< kinetic energy and momentum, after they have moved
    bool removeCom = false;      ///< after that
    bool samplePressure = false; ///< for the barostat, which needs the virial of the forces and constraints
    bool moveBox = false;
    bool deformBox = false;
    bool renewCosine = false;   ///< the amplitude of its flow, at multiples of nstcalcenergy as in GROMACS
    bool measureOnStep = false; ///< under md-vv, whose `measure` serves only the virial
    bool closeChains = false;   ///< see Thermostat::closesAt
    bool isOnStep = false;      ///< see CouplingState::isOnStep
};

/// What the motion of the atoms and the box adds to the observables of a step.
struct MotionReport {
    KineticEnergies kinetic;
    BoxMotion barostat;
    double thermostat = 0;   ///< kJ/mol, its part of the conserved energy
    std::vector<Bath> baths; ///< by temperature group; empty if the thermostat has nothing to show
    double mass = 0;         ///< u, of the whole system
    double cosineFlow = 0;   ///< nm/ps, the amplitude that cos-acceleration has brought about
};

/// The thermostat, the barostat and the removal of centre-of-mass motion, which any integrator calls before
/// and after it moves the atoms. All ranks make each call together.
class Coupling {
public:
    /// The arguments but the last must outlive it.
    Coupling(const RunInput& input, const Domain& domain, Particles& particles, Buffer<Float4>& velocities,
             VirialSources virial);

    /// Kinetic energies at a step take a measurement in the step before, too.
    [[nodiscard]] CouplingWork workAt(std::int64_t step, bool wantsEnergies, bool wantsEnergiesNext,
                                      bool wantsVelocities = false) const;

    /// See Forecast::prepare.
    void prepare(std::int64_t first, std::int64_t end);
    /// Once the input has other temperatures.
    void followTemperatures();

    /// Removes the motion that comm-mode names.
    void stopAtStart();
    /// Says that the velocities are those of this step.
    void startOnStep(std::int64_t step) { startingStep_ = step; }

    /// The kick of this step's forces must follow.
    void beforeMove(const CouplingWork& work);
    /// `addOthers` is that of Kinetics::measure.
    void afterMove(
        const CouplingWork& work, const std::function<void()>& addOthers = [] {});

    /// Under md-vv it takes the place of `beforeMove`, and has the velocities of the step itself.
    void onStep(const CouplingWork& work, Buffer<Float4>& onStep);

    /// Right after a step that wanted energies. Waits for the device.
    [[nodiscard]] MotionReport report(std::int64_t step, const Readings& readings = {}) const;
    /// What that reads.
    void listSources(LedgerSources& sources) const;

    /// Between two steps. `wasMeasured` is the last one's CouplingWork::measure. Waits for the device.
    [[nodiscard]] CouplingState save(bool wasMeasured, ForceHistory* flow = nullptr) const;
    /// Once the atoms and their velocities are the state's.
    void resume(const RunState& state);
    /// Once the atoms and the box are another replica's. Only the barostat takes on the state. It does not
    /// wait.
    void takeOn(const CouplingState& state, const Box& box);

    [[nodiscard]] Kinetics& kinetics() { return kinetics_; }
    [[nodiscard]] Driving* driving() { return driving_ ? &*driving_ : nullptr; }

private:
    void placeFrozenMolecules(const Frame& frame, bool intoBox);
    void measure(const CouplingWork& work, const Buffer<Float4>& velocities,
                 const std::function<void()>& addOthers);
    void removeComMotion(Buffer<Float4>& velocities, bool hasDrifted);
    [[nodiscard]] bool isVerlet() const
    {
        return input_.settings.integrator == IntegratorKind::VelocityVerlet;
    }

    const RunInput& input_;
    const Domain& domain_;
    Particles& particles_;
    Buffer<Float4>& velocities_;
    VirialSources virial_;
    Kinetics kinetics_{velocities_.device(), input_, domain_};
    std::optional<Thermostat> thermostat_;
    std::optional<Barostat> barostat_;
    std::optional<GroupMotion> groups_;
    std::optional<Driving> driving_;
    bool deforms_ = input_.settings.driving.deforms();
    std::optional<std::int64_t> startingStep_; ///< whose own velocities the run was given
};

} // namespace quadrille

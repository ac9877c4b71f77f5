// What every integrator has and does. docs/extending.md shows how to add one.
#pragma once

#include "dynamics/constraints/constraints.h"
#include "dynamics/coupling/coupling.h"
#include "forces/force_set.h"

namespace quadrille {

/// What a step does besides moving the atoms. Steps with equal work launch the same kernels with the same
/// arguments.
struct IntegratorWork {
    bool wrap = false;     ///< the atoms into the box, before the forces
    bool energies = false; ///< for a report
    bool isOddStep = false;
    CouplingWork coupling;
    SlowWork slow = SlowWork::AsOthers; ///< as the forces had it

    [[nodiscard]] bool needsVirial() const { return energies || coupling.samplePressure; }
};

/// What is done to positions and velocities that no step has led to.
struct Settling {
    bool constrainsPositions = false, constrainsVelocities = false;
    bool isOnStep = false;         ///< see CouplingState::isOnStep
    bool removesComMotion = false; ///< as far as comm-mode asks for that
};

/// The references outlive the integrator.
struct IntegratorSetup {
    Device& device;
    const RunInput& input;
    Domain& domain;
    Particles& particles;
    VirialSources virial;
    ForceSet* forces = nullptr; ///< which may have constraints of their own
};

/// A step is `beforeForces`, the forces with `besideForces`, `reachStep` and `afterForces`. All may be
/// recorded once and replayed, and so may only launch, copy, zero and exchange. After a fault their kernels
/// must change nothing: if a step's forces have raised it, the step may go on from those forces. All ranks
/// make each call together.
class Integrator {
public:
    /// Unless the run is a continuation, this constrains the positions and velocities, and removes
    /// centre-of-mass motion.
    explicit Integrator(const IntegratorSetup& setup);
    virtual ~Integrator() = default;

    /// Builds the per-atom tables again, for the domain's new atoms. What belongs to the whole run stays.
    virtual void adopt();
    /// Precedes the steps from `first` up to `end`, and is not replayed: see Forecast::prepare.
    virtual void prepare(std::int64_t first, std::int64_t end)
    {
        constraints_.prepare(first, end);
        coupling_.prepare(first, end);
    }

    /// Once the input has other temperatures.
    virtual void followTemperatures() { coupling_.followTemperatures(); }

    /// Brings the atoms to where the step's forces are computed.
    virtual void beforeForces(const IntegratorWork& work);
    /// Follows any migration. If lambda moves, it brings the masses and the constraints up to date while the
    /// forces are computed.
    void besideForces(const IntegratorWork& work);

    /// Gives the velocities of the step's frame, and leaves its positions and forces as they are.
    virtual const Buffer<Float4>& reachStep(const IntegratorWork& /*work*/) { return velocities_; }
    /// Completes the step, and counts it in Status::step. It may use up the forces.
    virtual void afterForces(const IntegratorWork& work);

    /// Goes on from any step, earlier or later, once the domain and the particles have the state's atoms.
    void resume(const RunState& state);
    /// Readies new atoms for this step, and measures their motion. It may raise a fault.
    void settle(std::int64_t step, const Settling& settling);
    /// See Coupling::takeOn.
    void takeOn(const CouplingState& state, const Box& box) { coupling_.takeOn(state, box); }

    /// In nm/ps, with the inverse mass in w; zero for a particle without mass.
    [[nodiscard]] Buffer<Float4>& velocities() { return velocities_; }
    [[nodiscard]] const Coupling& coupling() const { return coupling_; }
    [[nodiscard]] TurnLog& turns() { return constraints_.turns(); }

protected:
    /// The part of `afterForces` between the coupling's two. This one is leap-frog, from x(t), v(t - dt/2)
    /// and the forces to x(t + dt) and v(t + dt/2).
    virtual void move(TimeStep step, bool isOddStep)
    {
        constraints_.move(velocities_, kinetics_.totals(), step, {.isOddStep = isOddStep});
    }
    /// All of `afterForces` from the `move` on.
    void finishStep(const IntegratorWork& work, TimeStep step);

    const RunSettings& settings_;
    Domain& domain_;
    Particles& particles_;
    Buffer<Float4> velocities_;
    Constraints constraints_;
    Coupling coupling_;
    Kinetics& kinetics_ = coupling_.kinetics();
    ForceSet* forces_;
    TimeStep step_ = timeStepOf(settings_, settings_.timeStep);

private:
    void constrainFurther(Correction what);
};

/// The one that the input asks for.
std::unique_ptr<Integrator> makeIntegrator(const IntegratorSetup& setup);

} // namespace quadrille

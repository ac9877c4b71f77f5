#include "dynamics/integrator.h"

#include "dynamics/kernels/atom_traits.h"
#include "dynamics/langevin.h"
#include "dynamics/multiple_time_steps.h"
#include "dynamics/velocity_verlet.h"

namespace quadrille {
namespace {

std::vector<Float4> startingVelocities(const Frame& start, const Domain& domain)
{
    const Topology& share = domain.topology();
    const std::vector<Vec3> given = domain.select(start.velocities);
    std::vector<Float4> velocities(share.atomCount());
    for (int atom = 0; atom < share.atomCount(); ++atom) {
        const Atom& own = share.atoms[atom];
        const Float3 v = freePart(own.frozenAxes, xyz(toFloat4(given[atom])));
        if (own.mass > 0) velocities[atom] = withW(v, static_cast<float>(own.inverseMass()));
    }
    return velocities;
}

} // namespace

std::unique_ptr<Integrator> makeIntegrator(const IntegratorSetup& setup)
{
    if (setup.input.settings.multipleTimeSteps.factor > 1) return std::make_unique<ImpulseLeapFrog>(setup);
    switch (setup.input.settings.integrator) {
    case IntegratorKind::LeapFrog: return std::make_unique<Integrator>(setup);
    case IntegratorKind::Stochastic: return std::make_unique<Langevin>(setup);
    case IntegratorKind::VelocityVerlet: return std::make_unique<VelocityVerlet>(setup);
    case IntegratorKind::SteepestDescent:
    case IntegratorKind::ConjugateGradients:
    case IntegratorKind::Bfgs: break;
    }
    throw InputError("This input is for an energy minimisation, and so has no dynamics.");
}

Integrator::Integrator(const IntegratorSetup& setup)
    : settings_(setup.input.settings), domain_(setup.domain), particles_(setup.particles),
      velocities_(setup.device, startingVelocities(setup.input.start, domain_)),
      constraints_(setup.device, setup.input, domain_, particles_),
      coupling_(setup.input, domain_, particles_, velocities_, setup.virial), forces_(setup.forces)
{
    const bool isNew = !settings_.continuation;
    settle(settings_.firstStep, {.constrainsPositions = isNew,
                                 .constrainsVelocities = isNew,
                                 .isOnStep = settings_.integrator == IntegratorKind::VelocityVerlet,
                                 .removesComMotion = isNew});
}

void Integrator::settle(std::int64_t step, const Settling& settling)
{
    if (settling.constrainsPositions) {
        constraints_.constrainPositions(velocities_, kinetics_.totals(), step_, step);
        constrainFurther(Correction::FirstPositions);
    }
    if (settling.constrainsVelocities) {
        if (settling.isOnStep)
            constraints_.project(velocities_, kinetics_.totals(), step_);
        else
            constraints_.constrainVelocities(velocities_, kinetics_.totals(), step_, step);
        constrainFurther(Correction::FirstVelocities);
    }
    if (settling.removesComMotion && settings_.comRemovalInterval > 0) coupling_.stopAtStart();
    coupling_.afterMove({.measure = true});

    // None of that counts as a step, but its faults stand.
    std::vector<Status> status = particles_.status.read();
    status[0].step = step;
    if (status[0].fault == kineticFault) status[0].fault = positionFault;
    particles_.status.write(status);
}

void Integrator::adopt()
{
    constraints_.adopt();
    kinetics_.adopt();
    if (Driving* driving = coupling_.driving()) driving->adopt();
}

void Integrator::beforeForces(const IntegratorWork& work)
{
    if (work.wrap && settings_.driving.deforms()) return coupling_.driving()->wrap(true);
    // Under a barostat, frozen coordinates stay in their image: see frozen_molecules.h.
    if (work.wrap)
        constraints_.wrap(settings_.barostat.kind != BarostatKind::None ? &kinetics_.traits() : nullptr);
    if (work.wrap && forces_ != nullptr) forces_->wrap(particles_);
}

void Integrator::besideForces(const IntegratorWork& work)
{
    if (!settings_.lambdasMove()) return;
    Device& device = velocities_.device();
    device.fork(Stream::Kinetics);
    device.onStream(Stream::Kinetics, [&] {
        kinetics_.followMasses(particles_, velocities_);
        constraints_.expectMove(velocities_, work.needsVirial());
    });
}

void Integrator::afterForces(const IntegratorWork& work)
{
    if (settings_.lambdasMove()) velocities_.device().join(Stream::Kinetics);
    TimeStep step = step_;
    step.wantsVirial = work.needsVirial();
    coupling_.beforeMove(work.coupling);
    finishStep(work, step);
}

void Integrator::finishStep(const IntegratorWork& work, TimeStep step)
{
    move(step, work.isOddStep);
    constrainFurther(work.needsVirial() ? Correction::StepWithVirial : Correction::Step);
    coupling_.afterMove(work.coupling, [&] {
        if (work.energies) constraints_.measureDeviation(kinetics_.totals());
    });
}

void Integrator::constrainFurther(Correction what)
{
    if (forces_ != nullptr) forces_->constrain(particles_, velocities_, what);
}

void Integrator::resume(const RunState& state)
{
    velocities_ = Buffer<Float4>(velocities_.device(), startingVelocities(state.frame, domain_));
    adopt();
    turns().rewind(state.frame.step);
    coupling_.resume(state);
}

} // namespace quadrille

#include "dynamics/velocity_verlet.h"

#include "domdec/first_rank.h"
#include "dynamics/kernels/velocity_verlet.h"

#include <numbers>

namespace quadrille {
namespace {

/// GROMACS has two codes for md-vv. The usual one takes the velocities of a continuation to be half a step
/// old. The other never does, and runs the inputs that have any of these.
bool hasVelocitiesOnStep(const RunInput& input)
{
    const auto& [topology, settings, start] = input;
    const auto anneals = [](const TemperatureGroup& group) { return !group.annealing.points.empty(); };
    return !settings.continuation || settings.awh || settings.distanceRestraints.pairs.size() > 0 || settings.orientationRestraints.pairs.size() > 0 ||
           std::ranges::any_of(settings.thermostat.groups, anneals) ||
           std::ranges::any_of(topology.atoms, &Atom::frozenAxes) ||
           std::ranges::any_of(topology.interactions, isVirtualSite, &InteractionList::kind);
}

} // namespace

VelocityVerlet::VelocityVerlet(const IntegratorSetup& setup) : Integrator(setup)
{
    if (fromFirst(domain_.ranks(), [&] { return hasVelocitiesOnStep(setup.input); }))
        coupling_.startOnStep(settings_.firstStep);
}

void VelocityVerlet::adopt()
{
    Integrator::adopt();
    onStep_.reset(velocities_.size());
}

void VelocityVerlet::kickBy(double time, double factor, Buffer<Float4>& kicked)
{
    program_.launch(NAMED(kickFreeAxes), particles_.count(), static_cast<float>(time),
                    static_cast<float>(factor), kinetics_.traits(), particles_.forces, velocities_, kicked,
                    particles_.status);
}

const Buffer<Float4>& VelocityVerlet::reachStep(const IntegratorWork& work)
{
    if (settings_.lambdasMove()) velocities_.device().join(Stream::Kinetics);
    if (!work.coupling.measureOnStep) return velocities_;
    if (work.coupling.isOnStep) {
        onStep_.copyFrom(velocities_);
        kickBy(-settings_.timeStep / 2, 1, velocities_);
    } else {
        kickBy(settings_.timeStep / 2, 1, onStep_);
        constraints_.project(onStep_, kinetics_.totals(), step_);
    }
    coupling_.onStep(work.coupling, onStep_);
    return onStep_;
}

void VelocityVerlet::afterForces(const IntegratorWork& work)
{
    // As in GROMACS, the constraints' virial is that of the second half kick and the drift. A whole kick and
    // drift go as far if the step is shorter by the root of 2, and the velocities are greater by as much.
    if (work.needsVirial() && constraints_.exist()) {
        kickBy(settings_.timeStep / 2, std::numbers::sqrt2, onStep_);
        constraints_.project(onStep_, kinetics_.totals(), step_);
        constraints_.tryMove(onStep_, kinetics_.totals(),
                             timeStepOf(settings_, settings_.timeStep / std::numbers::sqrt2), work.isOddStep);
    }
    move(step_, work.isOddStep);
    constrainFurther(work.needsVirial() ? Correction::StepWithVirial : Correction::Step);
    coupling_.afterMove(work.coupling, [&] {
        if (work.energies) constraints_.measureDeviation(kinetics_.totals());
    });
}

void VelocityVerlet::move(TimeStep step, bool isOddStep)
{
    constraints_.move(velocities_, kinetics_.totals(), step, {.isOddStep = isOddStep});
}

} // namespace quadrille

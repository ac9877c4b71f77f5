#pragma once

#include "domdec/first_rank.h"
#include "dynamics/integrator.h"
#include "dynamics/kernels/velocity_verlet.h"

#include <numbers>

namespace quadrille {

/// GROMACS has two codes for md-vv. The usual one takes the velocities of a continuation to be half a step
/// old. The other never does, and runs the inputs that have any of these.
inline bool hasVelocitiesOnStep(const RunInput& input)
{
    const auto& [topology, settings, start] = input;
    const auto anneals = [](const TemperatureGroup& group) { return !group.annealing.points.empty(); };
    return !settings.continuation || settings.awh || settings.distanceRestraints.pairs.size() > 0 ||
           settings.orientationRestraints.pairs.size() > 0 ||
           std::ranges::any_of(settings.thermostat.groups, anneals) ||
           std::ranges::any_of(topology.atoms, &Atom::frozenAxes) || topology.has(isVirtualSite);
}

/// Velocity Verlet. One step's second half kick and the next one's first add up to leap-frog's whole kick, so
/// the velocities are kept at half steps. Those of the step itself are made only when something looks at
/// them.
class VelocityVerlet final : public Integrator {
public:
    explicit VelocityVerlet(const IntegratorSetup& setup) : Integrator(setup)
    {
        if (fromFirst(domain_.ranks(), [&] { return hasVelocitiesOnStep(setup.input); }))
            coupling_.startOnStep(settings_.firstStep);
    }

    void adopt() override
    {
        Integrator::adopt();
        onStep_.reset(velocities_.size());
    }

    const Buffer<Float4>& reachStep(const IntegratorWork& work) override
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

    void afterForces(const IntegratorWork& work) override
    {
        // As in GROMACS, the constraints' virial is that of the second half kick and the drift. A whole kick
        // and drift go as far if the step is shorter by the root of 2, and the velocities are greater by as
        // much.
        if (work.needsVirial() && constraints_.exist()) {
            kickBy(settings_.timeStep / 2, std::numbers::sqrt2, onStep_);
            constraints_.project(onStep_, kinetics_.totals(), step_);
            constraints_.tryMove(onStep_, kinetics_.totals(),
                                 timeStepOf(settings_, settings_.timeStep / std::numbers::sqrt2),
                                 work.isOddStep, /*wantsVirial=*/true);
        }
        finishStep(work, step_);
    }

private:
    void kickBy(double time, double factor, Buffer<Float4>& kicked)
    {
        program_.launch(NAMED(kickFreeAxes), particles_.count(), static_cast<float>(time),
                        static_cast<float>(factor), kinetics_.traits(), particles_.forces, velocities_,
                        kicked, particles_.status);
    }

    Program program_{velocities_.device(), "dynamics/kernels/velocity_verlet.h"};
    Buffer<Float4> onStep_{velocities_.device(), velocities_.size()};
};

} // namespace quadrille

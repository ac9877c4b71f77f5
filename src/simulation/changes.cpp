// What a simulation's owner may change between two steps.
#include "simulation/simulation.h"

namespace quadrille {

void Simulation::replace(RunState state, const Settling& settling)
{
    const RunState before = this->state();
    state.motion = before.motion;
    state.coupling.halfStepKinetic.clear(); // so that it is measured
    try {
        resume(state);
        // A pull constraint looks up its lengths on either side of the step.
        if (settings_.pulling && settings_.pulling->has(PullType::Constraint))
            context_.forces.prepare({nextStep_ - 1, nextStep_});
        integrator_->settle(nextStep_, settling);
        checkDevice();
    } catch (const SimulationError&) {
        resume(before);
        throw;
    }
    if (state.frame.box != before.frame.box) context_.forces.review(box());
}

void Simulation::followTemperatures()
{
    integrator_->followTemperatures();
    expectHeat(std::ranges::max(settings_.thermostat.groups, {}, &TemperatureGroup::temperature).temperature);
}

/// The plan's temperature is noted even if it stays: the atoms may be hotter than the input now says, and a
/// run that is resumed must make the same plan.
void Simulation::expectHeat(double temperature)
{
    constexpr double margin = 1.1; // so that a temperature that keeps rising needs few plans
    SeenMotion seen = planner_.seen();
    seen.temperature = temperature > plan().temperature ? margin * temperature : plan().temperature;
    if (seen == planner_.seen()) return;
    planner_.resume(seen, nextStep_);
    schedule_.resumeAt(nextStep_);
}

} // namespace quadrille

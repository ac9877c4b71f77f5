#include "simulation/simulation.h"

namespace quadrille {

void Configuration::replaceBy(Configuration other, double factor)
{
    box = other.box;
    positions = std::move(other.positions);
    const auto scale = static_cast<float>(factor);
    for (size_t atom = 0; atom < velocities.size(); ++atom)
        velocities[atom] = withW(scale * xyz(other.velocities[atom]), velocities[atom].w);
    coupling.boxVelocity = factor * other.coupling.boxVelocity;
    coupling.previousPressure = other.coupling.previousPressure;
}

Configuration outlineOf(const Configuration& configuration)
{
    return {.box = configuration.box, .coupling = configuration.coupling};
}

CARRY_FIELDS(Configuration, box, positions, velocities, coupling)

Configuration Simulation::configuration()
{
    const Domain& domain = context_.domain;
    const auto whole = [&](const Buffer<Float4>& values) {
        return domain.ranks().isAlone() ? values.read() : toFloat4s(domain.gather(values));
    };
    return {box(), whole(context_.particles.positions), whole(integrator_->velocities()),
            integrator_->coupling().save(/*wasMeasured=*/false)};
}

void Simulation::takeOn(const Configuration& configuration)
{
    const auto& [box, positions, velocities, coupling] = configuration;
    if (!context_.domain.ranks().isAlone()) {
        resume({{nextStep_, settings_.timeAt(nextStep_), box, toVec3s(positions), toVec3s(velocities)},
                coupling,
                planner_.seen(),
                context_.forces.save()});
        return context_.forces.jump(context_.particles);
    }

    context_.particles.positions.write(positions);
    context_.particles.box.write(std::array{toPeriodicBox(box)});
    context_.forces.jump(context_.particles);
    integrator_->velocities().write(velocities);
    integrator_->takeOn(coupling, box);
    hasOwnBox_ |= box != context_.input.start.box;
    searchNext();
    // Only the host can fit the plan to a box that is nearly too small for it.
    if (plan().outerRadius > 0.9 * box.smallestHeight()) schedule_.resumeAt(nextStep_);
}

void Simulation::searchNext()
{
    if (context_.domain.ranks().isAlone() && waitInterval() > plan().searchInterval)
        schedule_.searchAt(nextStep_);
    else
        schedule_.resumeAt(nextStep_);
}

} // namespace quadrille

#include "simulation/schedule.h"

namespace quadrille {
namespace {

/// Wrapping changes the bits of a position, so its steps must not depend on the device or its plan.
constexpr int wrapInterval = 1000;

/// So few steps hardly let a temperature run away, and the moves of the atoms are guarded in between.
constexpr int heatInterval = 25;

bool isMultiple(std::int64_t step, int interval)
{
    return interval > 0 && step % interval == 0;
}

bool needEnergies(const DueOutputs& due)
{
    return due.energies || due.log || due.averages;
}

} // namespace

std::int64_t Schedule::lastStep() const
{
    return settings_.stepCount < 0 ? std::numeric_limits<std::int64_t>::max()
                                   : settings_.firstStep + settings_.stepCount;
}

DueOutputs Schedule::outputsAt(std::int64_t step) const
{
    const OutputSettings& intervals = settings_.output;
    const bool first = step == settings_.firstStep, last = step == lastStep();
    return {.positions = isMultiple(step, intervals.positions),
            .velocities = isMultiple(step, intervals.velocities),
            .forces = isMultiple(step, intervals.forces),
            .compressed = isMultiple(step, intervals.compressed),
            .energies = last || isMultiple(step, intervals.energies),
            .log = first || last || isMultiple(step, intervals.log),
            .averages = isMultiple(step, settings_.energyInterval),
            .last = last};
}

/// Nobody knows yet how fast a barostat will shrink the box, so each of the first lists lives only as long as
/// the run before it.
bool Schedule::isEarlySearch(std::int64_t step) const
{
    const std::int64_t age = step - settings_.firstStep;
    const BarostatSettings& barostat = settings_.barostat;
    return barostat.kind != BarostatKind::None && age < plan_.searchInterval &&
           isMultiple(age, barostat.interval) &&
           std::has_single_bit(static_cast<std::uint64_t>(age / barostat.interval));
}

StepWork Schedule::workAt(std::int64_t step) const
{
    const DueOutputs due = outputsAt(step);
    StepWork work;
    work.wrap = step == settings_.firstStep || isMultiple(step, wrapInterval);
    work.search =
        work.wrap || step == resumedStep_ || isMultiple(step, plan_.searchInterval) || isEarlySearch(step);
    work.prune = work.search || isMultiple(step, plan_.pruneInterval);
    work.checkHeat = plan_.needsGuard() && (step == settings_.firstStep || isMultiple(step, heatInterval));
    work.report = needEnergies(due);
    work.frame = due.positions || due.velocities || due.forces || due.compressed || due.last;
    work.integrator = integrator_.workAt(step, work.report, needEnergies(outputsAt(step + 1)));
    work.energies = work.integrator.virial;
    return work;
}

} // namespace quadrille

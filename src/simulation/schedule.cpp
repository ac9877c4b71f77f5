#include "simulation/schedule.h"

namespace quadrille {
namespace {

/// Wrapping changes the bits of a position, so its steps must not depend on the device or its plan.
constexpr int wrapInterval = 1000;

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

StepWork Schedule::workAt(std::int64_t step) const
{
    const DueOutputs due = outputsAt(step);
    StepWork work;
    work.wrap = step == settings_.firstStep || isMultiple(step, wrapInterval);
    work.search = work.wrap || step == resumedStep_ || isMultiple(step, plan_.searchInterval);
    work.prune = work.search || isMultiple(step, plan_.pruneInterval);
    work.report = needEnergies(due);
    work.frame = due.positions || due.velocities || due.forces || due.compressed || due.last;
    work.integrator = integrator_.workAt(step, work.report, needEnergies(outputsAt(step + 1)));
    work.energies = work.integrator.virial;
    return work;
}

} // namespace quadrille

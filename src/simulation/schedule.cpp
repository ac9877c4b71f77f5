#include "simulation/schedule.h"

#include "core/moving_box.h"

namespace quadrille {
namespace {

/// Wrapping changes the bits of a position, and folding those of the box, so their steps must not depend on
/// the device or its plan.
constexpr int wrapInterval = 1000, foldInterval = 10;

/// So few steps hardly let a temperature run away, and the moves of the atoms are guarded in between.
constexpr int heatInterval = 25;

bool isMultiple(std::int64_t step, int interval)
{
    return interval > 0 && step % interval == 0;
}

bool needEnergies(const DueOutputs& due)
{
    return due.energies || due.log || due.averages || due.exchange;
}

SlowWork slowWorkAt(const MultipleTimeSteps& settings, std::int64_t step, bool isReported)
{
    if (settings.factor == 1) return SlowWork::AsOthers;
    return step % settings.factor == 0 ? SlowWork::Impulse : isReported ? SlowWork::Idle : SlowWork::Skipped;
}

} // namespace

DueOutputs outputsAt(const RunSettings& settings, std::int64_t step)
{
    const OutputSettings& intervals = settings.output;
    const bool first = step == settings.firstStep, last = step == settings.lastStep();
    return {.positions = isMultiple(step, intervals.positions),
            .velocities = isMultiple(step, intervals.velocities),
            .forces = isMultiple(step, intervals.forces),
            .compressed = isMultiple(step, intervals.compressed),
            .energies = last || isMultiple(step, intervals.energies),
            .log = first || last || isMultiple(step, intervals.log),
            .averages = isMultiple(step, settings.energyInterval),
            .exchange = isMultiple(step, settings.exchangeInterval),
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

/// A barostat is watched closely until its pace is known.
int Schedule::waitIntervalAt(std::int64_t step) const
{
    const bool isEarly =
        settings_.barostat.kind != BarostatKind::None && step - settings_.firstStep < plan_.waitInterval;
    return runsAhead_ && !isEarly && !(cautiousUntil_ > step) ? plan_.waitInterval : plan_.searchInterval;
}

StepWork Schedule::workAt(std::int64_t step) const
{
    const DueOutputs due = outputsAt(settings_, step);
    const bool isFirst = step == settings_.firstStep, energies = needEnergies(due);
    IntegratorWork integrator{.wrap = isFirst || isMultiple(step, wrapInterval),
                              .energies = energies,
                              .isOddStep = step % 2 != 0,
                              .coupling = coupling_.workAt(step, energies,
                                                           needEnergies(outputsAt(settings_, step + 1)),
                                                           due.velocities || due.last)};
    integrator.slow = slowWorkAt(settings_.multipleTimeSteps, step, integrator.needsVirial() || due.forces);
    // A step with energies leaves the list wider than the forces need.
    const bool isWide = settings_.nonbonded.narrowing() > 0 && needEnergies(outputsAt(settings_, step - 1));
    ListNeed lists = isWide || isMultiple(step, plan_.pruneInterval) ? ListNeed::Pruning : ListNeed::Nothing;
    const bool repartitions = integrator.wrap || step == resumedStep_ ||
                              isMultiple(step, waitIntervalAt(step)) || isEarlySearch(step);
    if (repartitions || step == searchedStep_ || isMultiple(step, plan_.searchInterval))
        lists = ListNeed::Search;
    const bool keepsRoom = lists == ListNeed::Search && !repartitions && step != crampedStep_;
    const std::optional<AlchemySettings>& alchemy = settings_.alchemy;
    const bool frame = due.positions || due.velocities || due.forces || due.compressed || due.last;
    return {.forces = {.lists = lists,
                       .energies = integrator.needsVirial(),
                       .skipsReport = !energies,
                       .keepsRoom = keepsRoom,
                       .sparesRoom = lists == ListNeed::Search && !keepsRoom &&
                                     waitIntervalAt(step + plan_.searchInterval) > plan_.searchInterval,
                       .foreignEnergies = energies && alchemy && !alchemy->states.empty() &&
                                          (due.exchange || isMultiple(step, alchemy->dhdl.interval) ||
                                           isMultiple(step, alchemy->jumpInterval)),
                       .slow = integrator.slow},
            .integrator = integrator,
            .frame = frame,
            .repartitions = repartitions,
            .stops = frame || due.energies || due.log || due.exchange || (due.averages && !passesAverages_),
            .checkHeat = plan_.needsGuard() && (isFirst || isMultiple(step, heatInterval)),
            .looksFirst = keepsRoom && plan_.missesNoPair,
            .checkLeans = boxMayShear(settings_) && (isFirst || isMultiple(step, foldInterval))};
}

} // namespace quadrille

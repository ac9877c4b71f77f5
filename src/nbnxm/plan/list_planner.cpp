#include "nbnxm/plan/list_planner.h"

#include <fmt/format.h>

namespace quadrille {
namespace {

std::string describeOutrun(std::int64_t step, const ListPlan& plan, Thermometer::Reading reading)
{
    const std::string what =
        reading.topSpeed > 0 ? fmt::format("An atom moves at {:.3g} nm/ps.", reading.topSpeed)
        : reading.temperature > Thermometer::tolerance * plan.temperature
            ? fmt::format("They move as if at {:.4g} K.", reading.temperature)
            : "An atom has moved too far, the box has shrunk too fast, or one domain is too hot.";
    return fmt::format(
        "Note: at step {} the atoms outran the plan of the pair list, which was made for {:.4g} K.\n"
        "{}\nThe list was made again before it was used, and is planned anew whenever this happens.\n"
        "Until the motion is thermal and steady it misses no pair, which makes the run slower.",
        step, plan.temperature, what);
}

} // namespace

ListPlanner::ListPlanner(const RunInput& input, const Domain& domain, const Buffer<Float4>& velocities)
    : input_(input), device_(velocities.device().traits()), rankCount_(domain.ranks().size()),
      thermometer_(domain, velocities), plan_(planPairList(input, device_, rankCount_)),
      inputTemperature_(plan_.temperature)
{
    if (plan_.isCoarse) firstCoarseStep_ = input.settings.firstStep + 1;
}

void ListPlanner::searchAtEveryStep(const Box& box)
{
    const double radius = std::min(1.001 * input_.settings.nonbonded.cutoff(), box.smallestHeight());
    plan_ = {1, radius, 1, radius};
    firstCoarseStep_.reset();
}

void ListPlanner::followBox(const Box& box, std::int64_t step)
{
    if (!boxWatch_) boxWatch_.emplace(input_, device_, plan_, rankCount_, seen_);
    plan_ = boxWatch_->planFor(box, step);
}

void ListPlanner::noteStaleList(std::int64_t step)
{
    if (plan_.missesNoPair) {
        if (countStaleList(step)) replanFor(read(), step);
        return;
    }
    const Thermometer::Reading reading = read();
    if (!std::exchange(hasNoted_, true)) note_ = describeOutrun(step, plan_, reading);
    if (firstCoarseStep_ > step) firstCoarseStep_.reset();
    seen_.isViolent = true;
    replanFor(reading, step);
}

bool ListPlanner::countStaleList(std::int64_t step)
{
    // A few stale lists are cheaper than a wider buffer.
    constexpr double listsForEachStale = 8, mostInARow = 3;
    const double lists = static_cast<double>(step - seen_.staleStep) / plan_.searchInterval;
    seen_.recentStaleLists = std::max(seen_.recentStaleLists - lists / listsForEachStale, 0.0) + 1;
    seen_.staleStep = step;
    if (seen_.recentStaleLists <= mostInARow) return false;
    seen_.recentStaleLists = 0;
    ++seen_.widenings;
    return true;
}

void ListPlanner::review(std::int64_t step)
{
    constexpr int stepsToForgive = 10000;
    if (seen_.widenings > 0 && step - seen_.staleStep >= stepsToForgive) {
        seen_.staleStep = step;
        --seen_.widenings;
        replan(step);
    }

    if (seen_.isViolent) {
        // A temperature that was read just now can't show yet whether it is rising.
        constexpr int leastSteps = 250;
        if (step - seen_.readStep < leastSteps) return;
        const Thermometer::Reading reading = read();
        if (reading.topSpeed == 0 && reading.temperature <= Thermometer::tolerance * plan_.temperature)
            seen_ = {};
        replanFor(reading, step);
    } else if (seen_.temperature > 0 || seen_.topSpeed > 0) {
        // A plan for a higher temperature costs little more, so it is kept through fluctuations.
        constexpr double cooling = 1.5;
        const Thermometer::Reading reading = read();
        if (cooling * reading.temperature < seen_.temperature || cooling * reading.topSpeed < seen_.topSpeed)
            replanFor(reading, step);
    }
}

void ListPlanner::resume(const SeenMotion& seen, std::int64_t step)
{
    firstCoarseStep_.reset();
    if (std::exchange(seen_, seen) != seen) replan(step);
    if (plan_.isCoarse) firstCoarseStep_ = step + 1;
}

void ListPlanner::replanFor(Thermometer::Reading reading, std::int64_t step)
{
    seen_.temperature = reading.temperature > inputTemperature_ ? reading.temperature : 0;
    seen_.topSpeed = reading.topSpeed;
    seen_.readStep = step;
    replan(step);
}

void ListPlanner::replan(std::int64_t step)
{
    plan_ = boxWatch_ ? boxWatch_->replan() : planPairList(input_, device_, rankCount_, seen_);
    if (plan_.isCoarse && !firstCoarseStep_) firstCoarseStep_ = step + 1;
}

} // namespace quadrille

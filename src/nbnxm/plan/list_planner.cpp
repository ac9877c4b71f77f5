#include "nbnxm/plan/list_planner.h"

#include "core/errors.h"
#include "domdec/first_rank.h"

#include <fmt/format.h>

namespace quadrille {
namespace {

Vec3 stretchBetween(const Box& from, const Box& to)
{
    return {to.a.x / from.a.x, to.b.y / from.b.y, to.c.z / from.c.z};
}

/// A plan depends on the atoms' density and not on their places, so the start will do, stretched.
RunInput stretchedTo(const Box& box, RunInput input)
{
    const Vec3 stretch = stretchBetween(input.start.box, box);
    for (Vec3& x : input.start.positions)
        x = {stretch.x * x.x, stretch.y * x.y, stretch.z * x.z};
    input.start.box = box;
    return input;
}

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

void checkBoxHolds(const Box& box, double cutoff, std::int64_t step)
{
    if (!(cutoff <= box.longestCutoff()))
        throw SimulationError(
            "By step {} the box has shrunk to {:.3f} x {:.3f} x {:.3f} nm, which is less than twice "
            "the cut-off of {:g} nm. Use a larger system or a shorter cut-off.",
            step, box.a.x, box.b.y, box.c.z, cutoff);
}

ListPlanner::ListPlanner(const RunInput& input, const Domain& domain, const Buffer<Float4>& velocities)
    : input_(input), ranks_(domain.ranks()),
      device_(velocities.device().traits()), workers_{domain.ranks().size(), domain.ranks().deviceCount()},
      thermometer_(domain, velocities),
      plan_(fromFirst(ranks_, [&] { return planPairList(input, device_, workers_); })),
      inputTemperature_(plan_.temperature)
{
    if (plan_.isCoarse) firstCoarseStep_ = input.settings.firstStep + 1;
}

void ListPlanner::followBox(const Box& box, std::int64_t step)
{
    // The pairs that a list misses grow in proportion to the density.
    constexpr double mostCompression = 1.1;
    if (plannedBox_.volume() > mostCompression * box.volume() ||
        unwidened_.outerRadius > box.smallestHeight()) {
        plannedBox_ = box;
        unwidened_ = planAnew();
        neededBuffer_ = 0;
    }

    // A box that is collapsing brings pairs into range by itself. Its pace is judged over at least half as
    // long as the list will live, lest fluctuations count. Early lists live shorter: see Schedule.
    const RunSettings& settings = input_.settings;
    const auto life =
        std::max<std::int64_t>(std::min<std::int64_t>(unwidened_.searchInterval, step - settings.firstStep),
                               settings.barostat.interval);
    if (const std::int64_t elapsed = step - lastStep_;
        2 * elapsed >= life && elapsed >= settings.barostat.interval) {
        const Vec3 stretch = stretchBetween(lastBox_, box);
        shrinkPerStep_ =
            (1 / std::min({stretch.x, stretch.y, stretch.z, 1.0}) - 1) / static_cast<double>(elapsed);
        lastBox_ = box;
        lastStep_ = step;
    }
    // Allow for twice that pace, in whole percents, so that few steps have to be recorded anew.
    const double percents = std::floor(100 * shrinkPerStep_ * static_cast<double>(life));
    const double widening = percents > 0 ? 1 + 2 * (percents + 1) / 100 : 1;
    plan_ = unwidened_;
    plan_.outerRadius = std::min(widening * plan_.outerRadius, box.smallestHeight());
    plan_.innerRadius = std::min(widening * plan_.innerRadius, plan_.outerRadius);
    if (widening > 1) plan_.waitInterval = plan_.searchInterval;
    plan_.shrinkage += 1 - 1 / widening;
}

void ListPlanner::followMoves(double usedLeeway, const Box& box, std::int64_t step)
{
    // The furthest move varies from list to list, with Gumbel's distribution and this scale. With the margin,
    // one list in twenty-five goes stale, near its end.
    constexpr double scale = 0.05, margin = 1.13, growth = 1.08, memory = 0.875, mostOverPlan = 2;
    const double cutoff = input_.settings.nonbonded.cutoff(), planned = unwidened_.outerRadius - cutoff;
    const double lists =
        std::floor(static_cast<double>(step - std::exchange(searchedStep_, step)) / plan_.searchInterval);
    if (neededBuffer_ == 0)
        neededBuffer_ = planned / margin;
    else if (usedLeeway >= 1)
        neededBuffer_ = std::min(growth * neededBuffer_, mostOverPlan * planned / margin);
    else if (lists >= 1)
        neededBuffer_ = std::lerp(usedLeeway * lastBuffer_ / (1 + scale * std::log(lists)), neededBuffer_,
                                  std::max(std::pow(memory, lists), 0.6));

    // A box that is collapsing has been given its own allowance.
    if (plan_.shrinkage == 0) {
        // A search is recorded anew for each radius, so there are only a few.
        constexpr double grain = 1.03;
        const double grains = std::round(std::log(margin * neededBuffer_ / planned) / std::log(grain));
        const double longest =
            std::clamp(unwidened_.outerRadius, 0.8 * box.smallestHeight(), box.smallestHeight());
        plan_.outerRadius =
            std::max(std::min(cutoff + planned * std::min(std::pow(grain, grains), mostOverPlan), longest),
                     plan_.innerRadius);
    }
    lastBuffer_ = plan_.outerRadius - cutoff;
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

ListPlan ListPlanner::planAnew() const
{
    return fromFirst(
        ranks_, [&] { return planPairList(stretchedTo(plannedBox_, input_), device_, workers_, seen_); });
}

void ListPlanner::replan(std::int64_t step)
{
    plan_ = unwidened_ = planAnew();
    neededBuffer_ = 0;
    if (plan_.isCoarse && !firstCoarseStep_) firstCoarseStep_ = step + 1;
}

} // namespace quadrille

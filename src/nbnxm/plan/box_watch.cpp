#include "nbnxm/plan/box_watch.h"

#include "core/errors.h"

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

} // namespace

void checkBoxHolds(const Box& box, double cutoff, std::int64_t step)
{
    if (!(cutoff <= box.longestCutoff()))
        throw SimulationError(
            "By step {} the box has shrunk to {:.3f} x {:.3f} x {:.3f} nm, which is less than twice "
            "the cut-off of {:g} nm. Use a larger system or a shorter cut-off.",
            step, box.a.x, box.b.y, box.c.z, cutoff);
}

BoxWatch::BoxWatch(const RunInput& input, DeviceTraits device, const ListPlan& plan, int rankCount,
                   const SeenMotion& seen)
    : input_(input), device_(std::move(device)), rankCount_(rankCount), seen_(seen), plan_(plan),
      plannedBox_(input.start.box), lastBox_(plannedBox_), lastStep_(input.settings.firstStep)
{
}

const ListPlan& BoxWatch::replan()
{
    return plan_ = planPairList(stretchedTo(plannedBox_, input_), device_, rankCount_, seen_);
}

ListPlan BoxWatch::planFor(const Box& box, std::int64_t step)
{
    // The pairs that a list misses grow in proportion to the density.
    constexpr double mostCompression = 1.1;
    if (plannedBox_.volume() > mostCompression * box.volume() || plan_.outerRadius > box.smallestHeight()) {
        plannedBox_ = box;
        replan();
    }

    // A box that is collapsing brings pairs into range by itself. Its pace is judged over at least half as
    // long as the list will live, lest fluctuations count. Early lists live shorter: see Schedule.
    const RunSettings& settings = input_.settings;
    const auto life = std::max<std::int64_t>(
        std::min<std::int64_t>(plan_.searchInterval, step - settings.firstStep), settings.barostat.interval);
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
    ListPlan plan = plan_;
    plan.outerRadius = std::min(widening * plan.outerRadius, box.smallestHeight());
    plan.innerRadius = std::min(widening * plan.innerRadius, plan.outerRadius);
    plan.shrinkage += 1 - 1 / widening;
    return plan;
}

} // namespace quadrille

#include "awh/coverage.h"

#include "awh/target.h"

#include <numbers>

namespace quadrille::awh {
namespace {

/// The weight that one sample gives the point that it is at, if the bias is flat.
double weightOfVisit(const Grid& grid)
{
    double weight = 1;
    for (const Axis& axis : grid.axes())
        if (!axis.isLambda())
            weight *= axis.exactSpacing * std::sqrt(axis.stiffness / (2 * std::numbers::pi));
    return weight;
}

/// 1 for each index that this walker has covered, and otherwise 0.
std::vector<double> coveredAlong(const Axis& axis, const Grid& grid, const AwhHistory& history, double level)
{
    const double threshold = weightOfVisit(grid);
    std::vector<char> isWanted(axis.count), isVisited(axis.count);
    // Counting the index spares a division for each point.
    for (int point = 0; point < grid.size();)
        for (int index = 0; index < axis.count; ++index)
            for (const int end = point + axis.stride; point < end; ++point) {
                const AwhEstimate& estimate = history.estimates[point];
                if (isInTarget(estimate) && estimate.freeEnergy < level) isWanted[index] = 1;
                if (history.counts[point].coverWeight > threshold) isVisited[index] = 1;
            }
    const double widest = std::max(axis.count, axis.countInPeriod);
    const auto radius = static_cast<int>(
        std::min(std::round(0.5 * axis.dimension.coverDiameter / axis.exactSpacing), widest));
    std::vector<double> covered(axis.count, 1);
    for (int gap = 0; gap < axis.count; ++gap)
        for (int near = gap - radius; isWanted[gap] && !isVisited[gap] && near <= gap + radius; ++near) {
            const int index = axis.period > 0 ? (near + axis.countInPeriod) % axis.countInPeriod : near;
            if (isOnAxis(axis, index)) covered[index] = 0;
        }
    return covered;
}

/// Whether the window of a point reaches an end of the axis, or leaves the target along it.
bool isNearEdge(const Axis& axis, int point, const AwhHistory& history)
{
    const int centre = axis.indexOf(point);
    for (int n = 0; n < awhWindow; ++n) {
        const int index = indexInWindow(axis, centre, n);
        if (index != noAwhPoint && (index == 0 || index == axis.count - 1 ||
                                    !isInTarget(history.estimates[point + (index - centre) * axis.stride])))
            return true;
    }
    return false;
}

AwhCounts totalOf(const AwhHistory& history)
{
    AwhCounts total;
    for (const AwhCounts& counts : history.counts) {
        total.weight += counts.weight;
        total.visits += counts.visits;
    }
    return total;
}

} // namespace

bool isCovered(const Grid& grid, const AwhHistory& history, double level, const Sharing& sharing)
{
    std::vector<double> covered;
    for (const Axis& axis : grid.axes())
        std::ranges::copy(coveredAlong(axis, grid, history, level), std::back_inserter(covered));
    return std::ranges::min(sharing.sum(std::move(covered))) > 0;
}

bool isEquilibrated(const AwhHistory& history, double tolerance)
{
    // Points with a small target would take long to judge, and matter little.
    const double leastTarget =
        0.05 / static_cast<double>(std::ranges::count_if(history.estimates, isInTarget));
    const double total = totalOf(history).weight;
    double judged = 0, passed = 0;
    for (size_t point = 0; point < history.counts.size(); ++point) {
        const double target = history.estimates[point].target;
        if (target < leastTarget) continue;
        judged += target;
        if (std::abs(history.counts[point].weight / total - target) <= tolerance * target) passed += target;
    }
    return passed > 0.8 * judged;
}

std::optional<int> findShunnedPoint(const Grid& grid, const AwhHistory& history)
{
    // Samples in one state weigh all the others, so under lambda the two histograms need not agree.
    if (grid.lambdaAxis() != nullptr) return {};
    const AwhCounts total = totalOf(history);
    for (int point = 0; point < grid.size(); ++point) {
        const AwhCounts& counts = history.counts[point];
        if (counts.visits * total.weight < 0.5 * counts.weight * total.visits &&
            std::ranges::none_of(grid.axes(),
                                 [&](const Axis& axis) { return isNearEdge(axis, point, history); }))
            return point;
    }
    return {};
}

} // namespace quadrille::awh

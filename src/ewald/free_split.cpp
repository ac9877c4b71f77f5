#include "ewald/free_split.h"

#include "ewald/tuning.h"
#include "gpu_utils/forks.h"

#include <numbers>

namespace quadrille {
namespace {

/// A split whose cut-off is so many spacings of its mesh long. Its errors scale with that spacing.
struct SplitRecipe {
    double spacings, bandwidth;
    double between, onItself; ///< the squared errors for unit charges that are one spacing apart

    /// As a share of the force between neighbours.
    [[nodiscard]] double squaredError(double separationInSpacings) const
    {
        const double square = separationInSpacings * separationInSpacings;
        return separationInSpacings * between + square * square * onItself;
    }
};

struct SplitFamily {
    int order, termCount;
    double mostSpacings;              ///< beyond which the next family is always cheaper
    std::vector<SplitRecipe> recipes; ///< each more accurate than the last
};

/// The best bandwidth grows smoothly with the cut-off, so each is found in a few steps from the last.
void addRecipes(SplitFamily& family)
{
    constexpr double side = 100, count = side * side * side, step = 0.25, growth = 1.09;
    const MeshErrors mesh({count, count, count}, {{side, 0, 0}, {0, side, 0}, {0, 0, side}},
                          {side, side, side}, family.order);
    double bandwidth = 6, rise = 0;
    for (double spacings = 2; spacings < family.mostSpacings; spacings *= growth) { // NOLINT(*flp30*,*Float*)
        const auto recipeWith = [&](double tried) {
            const ForceErrors errors = mesh.of(SplitShape(family.termCount, tried), spacings);
            return SplitRecipe{spacings, tried, errors.squares[0], errors.squares[1] - errors.squares[0]};
        };
        SplitRecipe best = recipeWith(bandwidth + rise);
        const auto improves = [&](double change) {
            const SplitRecipe next = recipeWith(best.bandwidth + change);
            if (!(next.squaredError(1) < 0.98 * best.squaredError(1))) return false;
            best = next;
            return true;
        };
        const double direction = improves(step) ? step : -step;
        while (improves(direction)) {
        }
        rise = family.recipes.empty() ? 0 : best.bandwidth - bandwidth;
        bandwidth = best.bandwidth;
        family.recipes.push_back(best);
    }
}

const std::vector<SplitFamily>& splitFamilies()
{
    const auto lock = lockSharedState(); // a child that was forked meanwhile would wait for ever for them
    static const std::vector<SplitFamily> families = [] {
        std::vector<SplitFamily> all{{4, 4, 12}, {5, 4, 12}, {5, 5, 14}, {6, 6, 20}, {6, 8, 48}};
        std::ranges::for_each(all, addRecipes);
        return all;
    }();
    return families;
}

/// With the coarsest mesh that will do.
std::optional<PolynomialSplit> splitOf(const SplitFamily& family, double cutoff, const FreeSplitTask& task)
{
    auto recipe = std::ranges::find_if(family.recipes, [&](const SplitRecipe& r) {
        return r.squaredError(task.separation * r.spacings / cutoff) <= task.error * task.error;
    });
    if (recipe == family.recipes.end()) return {};
    const Vec3 points = recipe->spacings / cutoff * task.lengths;
    if (points.x * points.y * points.z > mostMeshPoints) return {};
    const std::array size{smoothMeshSize(points.x), smoothMeshSize(points.y), smoothMeshSize(points.z)};
    if (1.0 * size[0] * size[1] * size[2] > mostMeshPoints) return {};
    return PolynomialSplit{cutoff, recipe->bandwidth, family.termCount, family.order, size};
}

/// The pairs in a list for this cut-off, which has a buffer and is made of clusters.
double listedPairs(const FreeSplitTask& task, const SplitCosts& costs, double cutoff)
{
    constexpr double densityOfWater = 100;
    const double density = std::max(task.meanDensity, task.densityWithin ? task.densityWithin(cutoff) : 0);
    const double radius =
        cutoff + 0.1 * std::min(cutoff, 1.0) + costs.clusterReach * std::cbrt(densityOfWater / density);
    const double volume = 4 * std::numbers::pi / 3 * radius * radius * radius;
    return task.atomCount / 2 *
           std::min(density * volume, std::max(task.atomCount, task.meanDensity * volume));
}

double costOfSplit(const PolynomialSplit& split, const FreeSplitTask& task, const SplitCosts& costs)
{
    double pairs = listedPairs(task, costs, split.cutoff);
    if (task.ljShare > 0 && split.cutoff < task.ljCutoff)
        pairs += task.ljShare * (listedPairs(task, costs, task.ljCutoff) - pairs);
    constexpr double upkeep = 1.5; // the lists are searched, watched and pruned too
    return upkeep * pairs * costs.ofPair(split.termCount) + task.atomCount * costs.ofAtom(split.order) +
           costs.ofMesh(split.meshSize);
}

} // namespace

std::optional<PolynomialSplit> chooseFreeSplit(const FreeSplitTask& given, const SplitCosts& costs)
{
    FreeSplitTask task = given;
    const double longest = std::ranges::max(task.cutoffs);
    const SplitRecipe& finest = splitFamilies().back().recipes.back();
    task.error = std::max(
        task.error, 1.001 * std::sqrt(finest.squaredError(task.separation * finest.spacings / longest)));

    std::optional<PolynomialSplit> cheapest;
    double leastCost = std::numeric_limits<double>::infinity();
    for (const double cutoff : task.cutoffs)
        for (const SplitFamily& family : splitFamilies()) {
            const std::optional<PolynomialSplit> split = splitOf(family, cutoff, task);
            if (!split) continue;
            const double cost = costOfSplit(*split, task, costs);
            if (cost >= leastCost) continue;
            leastCost = cost;
            cheapest = split;
        }
    return cheapest;
}

} // namespace quadrille

#include "awh/energy_blocks.h"

#include "awh/target.h"
#include "core/precise_math.h"

#include <numeric>

namespace quadrille::awh {
namespace {

std::vector<float> toFloats(const std::vector<double>& values)
{
    return {values.begin(), values.end()};
}

/// The lowest in the target region is zero, as are all outside it.
std::vector<float> asEnergies(std::vector<double> values, std::span<const AwhEstimate> estimates)
{
    double lowest = std::numeric_limits<double>::infinity();
    for (size_t point = 0; point < values.size(); ++point)
        if (isInTarget(estimates[point])) lowest = std::min(lowest, values[point]);
    for (size_t point = 0; point < values.size(); ++point)
        values[point] = isInTarget(estimates[point]) ? values[point] - lowest : 0;
    return toFloats(values);
}

/// Their mean is 1, unless all are zero.
std::vector<float> asDistribution(std::vector<double> values)
{
    const double mean =
        std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    for (double& value : values)
        value = mean > 0 ? value / mean : 0;
    return toFloats(values);
}

} // namespace

std::vector<std::vector<float>> energyBlocksOf(const Bias& bias, std::span<const double> friction)
{
    const Grid& grid = bias.grid();
    const AwhHistory& history = bias.history();
    const auto byPoint = [&](const auto& valueAt) {
        std::vector<double> values(grid.size());
        for (int point = 0; point < grid.size(); ++point)
            values[point] = valueAt(point);
        return values;
    };
    std::vector<std::vector<float>> blocks(1);
    for (const Axis& axis : grid.axes())
        blocks.push_back(toFloats(byPoint(
            [&](int point) { return axis.dimension.shownUnit * axis.valueAt(axis.indexOf(point)); })));
    const auto pmfAt = [&](int point) {
        return -logOfSum(history.estimates[point].logPmf, history.samples[point].logPmf);
    };
    blocks.push_back(asEnergies(byPoint(pmfAt), history.estimates));
    blocks.push_back(asEnergies(grid.convolve(bias.biases()), history.estimates));
    blocks.push_back(asDistribution(byPoint([&](int point) { return history.counts[point].visits; })));
    blocks.push_back(asDistribution(byPoint([&](int point) { return history.counts[point].weight; })));
    blocks.push_back(asDistribution(byPoint([&](int point) { return history.estimates[point].target; })));
    blocks.push_back(asDistribution(bias.friction().volumesOf(friction)));
    const size_t elementCount = bias.friction().elementCount();
    for (size_t element = 0; element < elementCount; ++element)
        blocks.push_back(
            toFloats(byPoint([&](int point) { return friction[point * elementCount + element]; })));
    blocks[0] =
        toFloats({static_cast<double>(blocks.size()), bias.expectedError(), history.stage.logSampleWeight});
    return blocks;
}

} // namespace quadrille::awh

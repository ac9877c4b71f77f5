#include "awh/first_guess.h"

#include "core/errors.h"

namespace quadrille::awh {
namespace {

AwhAxis axisOfData(const AwhUserData::Axis& data, const Axis& own)
{
    const double unit = own.dimension.shownUnit, period = own.dimension.period;
    const double length = (data.last - data.first) / unit + (data.last < data.first ? period : 0);
    const double spacing = data.count > 1 ? length / (data.count - 1) : own.exactSpacing;
    return {.origin = static_cast<float>(data.first / unit),
            .spacing = static_cast<float>(spacing),
            .period = own.period,
            .count = data.count,
            .countInPeriod = static_cast<int>(std::min(std::round(period / spacing), 1e9))};
}

/// The row that is nearest to a point.
int rowOfData(const AwhUserData& data, const Grid& grid, int point)
{
    int row = 0;
    for (size_t d = 0; d < data.axes.size(); ++d) {
        const Axis& own = grid.axes()[d];
        const AwhAxis given = axisOfData(data.axes[d], own);
        const int index = placeOnAxis(given, static_cast<float>(own.valueAt(own.indexOf(point))));
        if (!isOnAxis(given, index))
            throw InputError("{} has no data for AWH's point {}: its column {} runs only from {:g} to {:g}.",
                             data.file, grid.describe(point), d + 1, data.axes[d].first, data.axes[d].last);
        row = row * given.count + index;
    }
    return row;
}

} // namespace

FirstGuess::FirstGuess(const Grid& grid, const AwhBiasSettings& settings, int bias)
    : logPmfs(grid.size()), freeEnergies(grid.size()), priors(grid.size(), 1)
{
    if (settings.hasUserData && !settings.userData)
        throw InputError("awh{}-user-data needs the file of `quadrille mdrun -awh`.", bias + 1);
    const Axis* lambda = grid.lambdaAxis();
    for (int point = 0; point < grid.size(); ++point) {
        if (const auto& data = settings.userData) {
            const int row = rowOfData(*data, grid, point);
            logPmfs[point] = -data->pmf[row];
            priors[point] = data->target[row];
        }
        if (lambda == nullptr) continue;
        const int state = lambda->indexOf(point);
        if (state < lambda->dimension.start || state > lambda->dimension.end) priors[point] = 0;
    }
    if (!settings.userData) return;
    if (std::ranges::max(priors) == 0)
        throw InputError("{} has a target of zero at all of AWH's points.", settings.userData->file);
    std::ranges::transform(grid.convolve(logPmfs), freeEnergies.begin(), std::negate());
}

} // namespace quadrille::awh

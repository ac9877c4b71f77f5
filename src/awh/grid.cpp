#include "awh/grid.h"

#include "core/errors.h"
#include "core/precise_math.h"
#include "core/units.h"

#include <fmt/ranges.h>

namespace quadrille::awh {
namespace {

constexpr double mostPoints = 1e7;

int checkedCount(double count, int bias)
{
    if (!(count <= mostPoints))
        throw InputError(
            "The grid of AWH's bias {0} would have {1:g} points or more, and the limit is {2:g}. Lower "
            "the force constants of awh{0}, or narrow its intervals.",
            bias + 1, count, mostPoints);
    return static_cast<int>(count);
}

/// The spacing is at most the width of an umbrella, and divides the period or else the interval.
Axis pullAxisOf(const AwhDimension& dimension, double kT, int bias)
{
    const double stiffness = dimension.forceConstant / kT, period = dimension.period;
    Axis axis{.dimension = dimension, .length = dimension.end - dimension.start};
    if (axis.length < 0) axis.length += period;
    const double gaps = std::ceil(axis.length * std::sqrt(stiffness));
    axis.count = checkedCount(gaps + 1, bias);
    axis.exactSpacing = gaps > 0 ? axis.length / gaps : 1 / std::sqrt(stiffness);
    if (period > 0) {
        axis.countInPeriod = gaps > 0 ? checkedCount(std::ceil(period / axis.length * gaps), bias) : 1;
        axis.exactSpacing = period / axis.countInPeriod;
        axis.count =
            std::min(static_cast<int>(std::round(axis.length / axis.exactSpacing)) + 1, axis.countInPeriod);
    }
    axis.origin = static_cast<float>(dimension.start);
    axis.spacing = static_cast<float>(axis.exactSpacing);
    axis.period = static_cast<float>(period);
    axis.stiffness = static_cast<float>(stiffness);
    axis.coordinate = dimension.coordinate;
    return axis;
}

} // namespace

double Axis::valueAt(int index) const
{
    if (isLambda()) return index;
    const double value = dimension.start + index * exactSpacing;
    return value > 0.5 * dimension.period ? value - dimension.period : value;
}

Grid::Grid(const RunSettings& settings, int bias)
{
    const AwhSettings& awh = settings.awh.value();
    for (const AwhDimension& dimension : awh.biases[bias].dimensions) {
        if (dimension.isLambda()) stateCount_ = static_cast<int>(settings.alchemy.value().states.size());
        // Lambda's diffusion is per squared length of the whole way.
        axes_.push_back(dimension.isLambda()
                            ? Axis{{.spacing = 1, .count = stateCount_}, dimension, /*length=*/1}
                            : pullAxisOf(dimension, boltzmann * awh.temperature, bias));
    }
    for (size_t d = axes_.size(); d-- > 0;) {
        axes_[d].stride = size_;
        if (axes_[d].isLambda()) stateStride_ = size_;
        size_ = checkedCount(1.0 * size_ * axes_[d].count, bias);
    }
}

const Axis* Grid::lambdaAxis() const
{
    const auto found = std::ranges::find_if(axes_, &Axis::isLambda);
    return found == axes_.end() ? nullptr : &*found;
}

int Grid::nearestTo(const Place& place) const
{
    int point = 0;
    for (size_t d = 0; d < axes_.size(); ++d)
        point += axes_[d].stride * nearestOnAxis(axes_[d], place[d]);
    return point;
}

bool Grid::contains(const Place& place) const
{
    for (size_t d = 0; d < axes_.size(); ++d)
        if (!isOnAxis(axes_[d], placeOnAxis(axes_[d], place[d]))) return false;
    return true;
}

std::vector<double> Grid::convolve(std::vector<double> logs) const
{
    std::vector<double> sums(size_), terms;
    for (const Axis& axis : axes_) {
        if (axis.isLambda()) continue;
        for (int point = 0; point < size_; ++point) {
            const int centre = axis.indexOf(point);
            const auto value = static_cast<float>(axis.valueAt(centre));
            terms.clear();
            for (int n = 0; n < awhWindow; ++n)
                if (const int index = indexInWindow(axis, centre, n); index != noAwhPoint)
                    terms.push_back(logs[point + (index - centre) * axis.stride] -
                                    umbrellaEnergy(axis, deviationOnAxis(axis, value, index)));
            sums[point] = logOfSum(terms);
        }
        std::swap(logs, sums);
    }
    return logs;
}

int Grid::sliceSize() const
{
    return size_ / stateCount_;
}

int Grid::pointOf(int inSlice, int state) const
{
    if (stateCount_ == 1) return inSlice;
    return (inSlice / stateStride_ * stateCount_ + state) * stateStride_ + inSlice % stateStride_;
}

int Grid::inSliceOf(int point) const
{
    return point / (stateStride_ * stateCount_) * stateStride_ + point % stateStride_;
}

std::vector<AwhAxis> Grid::sliceAxes() const
{
    std::vector<AwhAxis> slice;
    int stride = sliceSize();
    for (const Axis& axis : axes_)
        if (!axis.isLambda()) slice.emplace_back(axis).stride = stride /= axis.count;
    return slice;
}

std::string Grid::describe(int point) const
{
    std::vector<double> values;
    values.reserve(axes_.size());
    for (const Axis& axis : axes_)
        values.push_back(axis.dimension.shownUnit * axis.valueAt(axis.indexOf(point)));
    return fmt::format("({:g})", fmt::join(values, ", "));
}

} // namespace quadrille::awh

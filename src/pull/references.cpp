#include "pull/references.h"

#include <numbers>

namespace quadrille {
namespace {

bool mayDependOnTime(const PullCoordinate& coordinate)
{
    return coordinate.rate != 0 || coordinate.geometry == PullGeometry::Transformation;
}

/// Null if the coordinate can have this value.
const char* rangeMissedBy(const PullCoordinate& coordinate, double value)
{
    if (coordinate.type == PullType::ExternalPotential || coordinate.type == PullType::ConstantForce)
        return nullptr;
    if (coordinate.geometry == PullGeometry::Distance && coordinate.type == PullType::Constraint)
        return value > 0 ? nullptr : "a constrained distance must be positive";
    if (coordinate.geometry == PullGeometry::Distance)
        return value >= 0 ? nullptr : "a distance can't be negative. The geometry direction allows that";
    if (coordinate.geometry == PullGeometry::Angle || coordinate.geometry == PullGeometry::AngleAxis)
        return value >= 0 && value < std::numbers::pi + 1e-9 ? nullptr
                                                             : "an angle must lie between 0 and 180 degrees";
    return nullptr;
}

} // namespace

References::References(Device& device, const RunSettings& settings)
    : settings_(settings), coordinates_(settings.pulling.value().coordinates),
      dependsOnTime_(std::ranges::any_of(coordinates_, mayDependOnTime)),
      forecast_(device, /*interval=*/1, /*delay=*/0, /*width=*/static_cast<int>(coordinates_.size()) + 1)
{
    check(settings.timeAt(settings.firstStep));
    foresee({settings.firstStep - 1, settings.firstStep});
}

void References::prepare(const Steps& steps)
{
    if (!dependsOnTime_) return;
    check(steps.time.value_or(settings_.timeAt(steps.end - 1)));
    foresee(steps);
}

/// A constraint looks one step further.
void References::foresee(const Steps& steps)
{
    if (std::exchange(frameTime_, steps.time) != steps.time) forecast_.forget();
    forecast_.prepare(steps.first, steps.end + 1, [&](std::int64_t step, int column) {
        const double time = steps.time.value_or(settings_.timeAt(step));
        return static_cast<float>(column < std::ssize(coordinates_) ? coordinates_[column].referenceAt(time)
                                                                    : time);
    });
}

void References::check(double time) const
{
    for (size_t n = 0; n < coordinates_.size(); ++n) {
        const double value = coordinates_[n].referenceAt(time);
        if (const char* range = rangeMissedBy(coordinates_[n], value))
            throw InputError("At {:g} ps the reference value of pull coordinate {} is {:g}, but {}.", time,
                             n + 1, value * coordinates_[n].shownUnit(), range);
    }
}

} // namespace quadrille

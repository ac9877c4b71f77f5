#include "core/pulling.h"

#include <algorithm>
#include <numbers>

namespace quadrille {

double PullCoordinate::shownUnit() const
{
    return isAngle() ? 180 / std::numbers::pi : 1;
}

double PullCoordinate::referenceAt(double time) const
{
    const double value = start + rate * time;
    if (geometry != PullGeometry::Dihedral) return value;
    // As in GROMACS, 180 degrees become -180, however the change to radians has rounded them.
    constexpr double turn = 2 * std::numbers::pi, rounding = 1e-14;
    return value - turn * std::floor(value / turn + 0.5 + rounding);
}

bool PullSettings::has(PullType type) const
{
    return std::ranges::find(coordinates, type, &PullCoordinate::type) != coordinates.end();
}

} // namespace quadrille

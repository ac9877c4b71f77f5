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
    return geometry == PullGeometry::Dihedral ? std::remainder(value, 2 * std::numbers::pi) : value;
}

bool PullSettings::has(PullType type) const
{
    return std::ranges::find(coordinates, type, &PullCoordinate::type) != coordinates.end();
}

} // namespace quadrille

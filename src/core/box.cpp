#include "core/box.h"

#include "core/errors.h"

#include <algorithm>

namespace quadrille {

Vec3 Box::minimumImage(Vec3 d) const
{
    d -= std::rint(d.z / c.z) * c;
    d -= std::rint(d.y / b.y) * b;
    return d - std::rint(d.x / a.x) * a;
}

double Box::smallestHeight() const
{
    return std::min({a.x, b.y, c.z});
}

double Box::longestCutoff() const
{
    return std::min({norm(a) / 2, norm(b) / 2, norm(c) / 2, smallestHeight()});
}

void Box::check(double cutoff) const
{
    // Pressure coupling lets a box lean a little past one half before GROMACS folds it back.
    constexpr double greatestLean = 0.51;
    const bool triangular = a.y == 0 && a.z == 0 && b.z == 0 && a.x > 0 && b.y > 0 && c.z > 0;
    const bool reduced = std::abs(b.x) <= greatestLean * a.x && std::abs(c.x) <= greatestLean * a.x &&
                         std::abs(c.y) <= greatestLean * b.y;
    if (!triangular || !reduced || !std::isfinite(volume()))
        throw InputError(
            "The box ({} {} {}) ({} {} {}) ({} {} {}) is not in GROMACS's reduced triclinic form.", a.x, a.y,
            a.z, b.x, b.y, b.z, c.x, c.y, c.z);
    if (!(cutoff <= longestCutoff()))
        throw InputError("The cut-off of {:g} nm is too long for the box, which holds at most {:g} nm. "
                         "Use a larger box or a shorter cut-off.",
                         cutoff, longestCutoff());
}

} // namespace quadrille

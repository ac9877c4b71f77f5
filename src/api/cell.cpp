#include "api/cell.h"

#include "core/errors.h"
#include "core/lattice.h"

#include <algorithm>

namespace quadrille::api {
namespace {

/// It divides, so that a vector along an axis gives that axis exactly.
Vec3 directionOf(Vec3 v)
{
    const double length = norm(v);
    return {v.x / length, v.y / length, v.z / length};
}

void leanBack(Vec3& vector, Vec3 earlier, int axis)
{
    constexpr double greatestLean = 0.505; // a dodecahedron's is a half
    if (const double lean = vector[axis] / earlier[axis]; std::abs(lean) > greatestLean)
        vector -= std::rint(lean) * earlier;
}

} // namespace

Cell::Cell(std::span<const double, 9> vectors, double cutoff)
{
    constexpr double longest = 1e4; // nm: there a float has steps of a picometre
    std::array<Vec3, 3> basis;
    for (int n = 0; n < 9; ++n) {
        if (!std::isfinite(vectors[n])) throw InputError("box[{}] is {}.", n, vectors[n]);
        basis[n / 3][n % 3] = vectors[n];
    }
    auto& [a, b, c] = basis;
    if (!(std::abs(dot(a, cross(b, c))) > 1e-9 * norm(a) * norm(b) * norm(c)))
        throw InputError("box has no volume: its three vectors lie in a plane.");
    reduceBasis(basis);
    if (const double length = std::max({norm(a), norm(b), norm(c)}); length > longest)
        throw InputError("box is {:g} nm long, but single precision allows {:g} at most.", length, longest);

    axes[0] = directionOf(a);
    axes[1] = directionOf(b - dot(b, axes[0]) * axes[0]);
    axes[2] = cross(axes[0], axes[1]);
    if (dot(c, axes[2]) < 0) c = -c;
    box = {{norm(a), 0, 0},
           {dot(b, axes[0]), dot(b, axes[1]), 0},
           {dot(c, axes[0]), dot(c, axes[1]), dot(c, axes[2])}};
    const double shortest = std::min({norm(box.a), norm(box.b), norm(box.c)});
    leanBack(box.b, box.a, 0);
    leanBack(box.c, box.b, 1);
    leanBack(box.c, box.a, 0);
    if (const double held = std::min(shortest / 2, box.longestCutoff()); !(cutoff <= held))
        throw InputError("box holds a cut-off of {:g} nm at most, which is half the distance between images, "
                         "but the cut-off is {:g} nm. Repeat the cell, or shorten the cut-off.",
                         held, cutoff);
}

Tensor Cell::toCaller(const Tensor& tensor) const
{
    Tensor turned;
    for (int row = 0; row < 3; ++row)
        for (int column = 0; column < 3; ++column)
            turned += tensor[row][column] * outer(axes[row], axes[column]);
    return turned;
}

} // namespace quadrille::api

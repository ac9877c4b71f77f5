#include "api/calculator/cell.h"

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

Cell::Cell(std::span<const double, 9> vectors, int periodicAxes)
{
    std::array<Vec3, 3> basis;
    for (int n = 0; n < 3 * periodicAxes; ++n) {
        if (!std::isfinite(vectors[n])) throw InputError("box[{}] is {}.", n, vectors[n]);
        basis[n / 3][n % 3] = vectors[n];
    }
    auto& [a, b, c] = basis;
    if (periodicAxes == 2) {
        if (!(norm(cross(a, b)) > 1e-9 * norm(a) * norm(b)))
            throw InputError("box has no area: its first two vectors lie on a line.");
        c = 0.999 * longestBox * directionOf(cross(a, b));
        layer.emplace();
    }
    if (!spansSpace(basis)) throw InputError("box has no volume: its three vectors lie in a plane.");
    reduceBasis(basis);
    if (const double length = std::max({norm(a), norm(b), norm(c)}); length > longestBox)
        throw InputError("box is {:g} nm long, but single precision allows {:g} nm at most.", length,
                         longestBox);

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
    longestCutoff = std::min(shortest / 2, box.longestCutoff());
}

/// The origin moves by whole heights, so that the atoms keep their places on the mesh.
void Cell::enclose(double middle, double thickness, double height)
{
    const double origin = height * std::rint(middle / height);
    layer = {origin, middle - origin, thickness};
    box.c = {0, 0, height};
    longestCutoff = std::min(longestCutoff, height / 2);
}

Vec3 Cell::toBox(Vec3 position) const
{
    const Vec3 turned{dot(axes[0], position), dot(axes[1], position), dot(axes[2], position)};
    if (!layer) return box.minimumImage(turned);
    return box.minimumImage({turned.x, turned.y, 0}) + Vec3{0, 0, turned.z - layer->origin};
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

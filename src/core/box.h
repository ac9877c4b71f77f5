#pragma once

#include "core/vectors.h"

namespace quadrille {

/// A periodic cell in GROMACS's reduced form: `a` lies along x, `b` in the xy plane, and no vector
/// leans by more than half of an earlier one. In nm.
struct Box {
    Vec3 a, b, c;

    bool operator==(const Box&) const = default;
    [[nodiscard]] double volume() const { return a.x * b.y * c.z; }

    /// The sides of the brick [0, a.x) x [0, b.y) x [0, c.z), which holds one image of every point.
    [[nodiscard]] Vec3 heights() const { return {a.x, b.y, c.z}; }

    /// The shortest periodic image of `d`, provided that one is shorter than half of `smallestHeight()`.
    [[nodiscard]] Vec3 minimumImage(Vec3 d) const;

    [[nodiscard]] double smallestHeight() const;

    /// Half the shortest box vector, which in a dodecahedron is more than half the smallest height.
    [[nodiscard]] double longestCutoff() const;

    /// Throws InputError unless the box is in reduced form and holds this cut-off.
    void check(double cutoff) const;
};

/// A Cartesian box, in fractions of a Box's heights.
struct Region {
    Vec3 low{0, 0, 0}, high{1, 1, 1};
};

} // namespace quadrille

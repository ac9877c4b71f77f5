// Lattices as callers give them: three vectors in any orientation, and of any skew.
#pragma once

#include "core/vectors.h"

namespace quadrille {

using Basis = std::array<Vec3, 3>;

/// Shortens each vector by the other two until none can be, which in three dimensions gives Minkowski's
/// basis. That has the shortest vector of the lattice, and no height below 1/sqrt(2) of it. Close calls keep
/// the caller's vector, so that a dodecahedron keeps one basis while it breathes. Vectors of zeros stay so.
inline void reduceBasis(Basis& basis)
{
    constexpr double worthwhile = 0.999;
    for (bool shortened = true; shortened;) {
        shortened = false;
        for (int n = 0; n < 3; ++n) {
            Vec3& own = basis[n];
            const Vec3 u = basis[(n + 1) % 3], v = basis[(n + 2) % 3];
            for (const Vec3 step : {u, v, u + v, u - v}) {
                if (2 * std::abs(dot(own, step)) <= dot(step, step)) continue;
                const Vec3 shorter = own - std::rint(dot(own, step) / dot(step, step)) * step;
                if (!(dot(shorter, shorter) < worthwhile * dot(own, own))) continue;
                own = shorter;
                shortened = true;
            }
        }
    }
}

/// Its sign is the handedness.
inline double signedVolume(const Basis& basis)
{
    return dot(basis[0], cross(basis[1], basis[2]));
}

/// Whether the vectors are finite, and far enough from lying in a plane.
inline bool spansSpace(const Basis& basis)
{
    return std::abs(signedVolume(basis)) > 1e-9 * norm(basis[0]) * norm(basis[1]) * norm(basis[2]);
}

/// The dot product of a position with each of these is its coordinate along that vector of `basis`.
inline Basis dualBasis(const Basis& basis)
{
    const auto& [a, b, c] = basis;
    const double scale = 1 / signedVolume(basis);
    return {scale * cross(b, c), scale * cross(c, a), scale * cross(a, b)};
}

} // namespace quadrille

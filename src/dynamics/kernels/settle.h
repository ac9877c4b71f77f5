// SETTLE: the exact constraint forces of a rigid water.
// Miyamoto and Kollman, J. Comput. Chem. 13, 952 (1992), whose names for lengths and angles these are.
#pragma once

#include "dynamics/kernels/fused_vectors.h"

BEGIN_KERNELS

/// With the centre of mass at the origin, the oxygen lies at (0, ra) and the hydrogens at (-+rc, -rb). In nm.
STRUCT(WaterShape)
{
    float ra, rb, rc;
    float inverseRa, inverseTwoRc;
    float hydrogenMass;  ///< u
    float hydrogenShare; ///< one hydrogen's part of the molecule's mass
};

FUNCTION Float3 unitVector(Float3 a)
{
    return inverseSqrt(fusedDot(a, a)) * a;
}

// clang-format off
FUNCTION Float2 inPlane(Float3 a, Float3 ex, Float3 ey) { return makeFloat2(fusedDot(a, ex), fusedDot(a, ey)); }
FUNCTION float planeDot(Float2 a, Float2 b) { return twoProducts(a.x, b.x, a.y, b.y); }
FUNCTION float planeCross(Float2 a, Float2 b) { return twoProducts(a.x, b.y, -a.y, b.x); }
// clang-format on

/// From one point in the plane of `ex` and `ey` to another, once that has been turned about the origin.
FUNCTION Float3 wayToTurned(Float2 from, Float2 to, float cosine, float sine, Float3 ex, Float3 ey)
{
    return plusScaled((twoProducts(to.x, cosine, -to.y, sine) - from.x) * ex,
                      twoProducts(to.x, sine, to.y, cosine) - from.y, ey);
}

/// `before` and `after` hold the two hydrogens as seen from the oxygen, before the step and after an
/// unconstrained one. Gives the correction on each hydrogen, and false if no rigid motion leads there.
FUNCTION int settle(WaterShape shape, const Float3* before, const Float3* after, Float3* corrections)
{
    // Constraint forces keep the centre of mass, so work from there.
    const Float3 oxygen = -shape.hydrogenShare * (after[0] + after[1]);
    const Float3 first = oxygen + after[0];
    const Float3 second = oxygen + after[1];

    // They also lie in the old plane, so the heights above it give the molecule's tilt: phi and psi.
    const Float3 normal = fusedCross(before[0], before[1]);
    const Float3 ez = unitVector(normal);
    const Float3 ex = unitVector(fusedCross(oxygen, normal));
    const Float3 ey = fusedCross(ez, ex);
    const float sinPhi = fusedDot(oxygen, ez) * shape.inverseRa;
    const float cosPhi2 = mulAdd(-sinPhi, sinPhi, 1);
    const float secPhi = inverseSqrt(cosPhi2);
    const float sinPsi = fusedDot(after[0] - after[1], ez) * shape.inverseTwoRc * secPhi;
    const float cosPsi2 = mulAdd(-sinPsi, sinPsi, 1);
    const float halfWidth = shape.rc * sqrt(cosPsi2);
    const float depth = shape.rb * cosPhi2 * secPhi;
    const float skew = shape.rc * sinPsi * sinPhi;
    const Float2 b2 = makeFloat2(-halfWidth, -depth - skew);
    const Float2 c2 = makeFloat2(halfWidth, -depth + skew);

    // And they exert no torque, which gives the turn within the plane: alpha sin + beta cos = gamma.
    const Float2 b0 = inPlane(before[0], ex, ey), c0 = inPlane(before[1], ex, ey);
    const Float2 b1 = inPlane(first, ex, ey), c1 = inPlane(second, ex, ey);
    const float alpha = planeDot(b0, b2) + planeDot(c0, c2);
    const float beta = planeCross(b0, b2) + planeCross(c0, c2);
    const float gamma = planeCross(b0, b1) + planeCross(c0, c1);
    const float norm2 = twoProducts(alpha, alpha, beta, beta);
    const float root2 = mulAdd(-gamma, gamma, norm2);
    const float root = sqrt(root2);
    const float inverseNorm2 = 1 / norm2;
    const float sinTheta = twoProducts(alpha, gamma, -beta, root) * inverseNorm2;
    const float cosTheta = twoProducts(beta, gamma, alpha, root) * inverseNorm2;

    corrections[0] = shape.hydrogenMass * wayToTurned(b1, b2, cosTheta, sinTheta, ex, ey);
    corrections[1] = shape.hydrogenMass * wayToTurned(c1, c2, cosTheta, sinTheta, ex, ey);
    return cosPhi2 > 0 && cosPsi2 > 0 && root2 > 0;
}

END_KERNELS

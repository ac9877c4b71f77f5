// Each potential adds its forces to the links of a chain and returns its energy. Bonds act on the first
// link, angles on the first two, and the "ends" potentials between the first atom and the last. Each
// comment starts with the parameters. Where the geometry leaves a direction undefined, there is no force.
#pragma once

#include "gpu_utils/kernels/arctangent.h"
#include "listed/kernels/chains.h"

BEGIN_KERNELS

FUNCTION float inverseLength(Float3 v)
{
    return inverseSqrt(max(dot(v, v), NEXT_TO_NOTHING));
}

FUNCTION Float3 endToEnd(const Chain* chain)
{
    return chain->b1 + chain->b2 + chain->b3;
}

FUNCTION void addEndForce(Chain* chain, Float3 force)
{
    chain->f1 += force;
    chain->f2 += force;
    chain->f3 += force;
}

/// r0, k: k/2 (r - r0)^2
FUNCTION float spring(Float3 r, GLOBAL const float* p, Float3* force)
{
    const float inverse = inverseLength(r);
    const float stretch = dot(r, r) * inverse - parameter(p, 0);
    const float tension = parameter(p, 1) * stretch;
    *force = (-tension * inverse) * r;
    return 0.5F * tension * stretch;
}

FUNCTION float harmonicBond(Chain* chain, GLOBAL const float* p)
{
    Float3 force;
    const float energy = spring(chain->b1, p, &force);
    chain->f1 += force;
    return energy;
}

FUNCTION float harmonicEnds(Chain* chain, GLOBAL const float* p)
{
    Float3 force;
    const float energy = spring(endToEnd(chain), p, &force);
    addEndForce(chain, force);
    return energy;
}

/// r0^2, k: k/4 (r^2 - r0^2)^2
FUNCTION float quarticBond(Chain* chain, GLOBAL const float* p)
{
    const float excess = dot(chain->b1, chain->b1) - parameter(p, 0);
    const float stiffness = parameter(p, 1) * excess;
    chain->f1 -= stiffness * chain->b1;
    return 0.25F * stiffness * excess;
}

/// low, up1, up2, k: zero from low to up1 and harmonic to either side, but beyond up2 the force stays the
/// same
FUNCTION float restraintBond(Chain* chain, GLOBAL const float* p)
{
    const float inverse = inverseLength(chain->b1);
    const float r = dot(chain->b1, chain->b1) * inverse;
    const float low = parameter(p, 0), up1 = parameter(p, 1), up2 = parameter(p, 2);
    const float excess = r < low ? r - low : max(r - up1, 0.0F);
    const float stretch = excess > 0 && r > up2 ? up2 - up1 : excess;
    const float tension = parameter(p, 3) * stretch;
    chain->f1 -= (tension * inverse) * chain->b1;
    return tension * (excess - 0.5F * stretch);
}

/// c6, c12: c12/r^12 - c6/r^6
FUNCTION float lennardJonesEnds(Chain* chain, GLOBAL const float* p)
{
    const Float3 r = endToEnd(chain);
    const float inverse2 = 1 / dot(r, r);
    const float inverse6 = inverse2 * inverse2 * inverse2;
    const float dispersion = parameter(p, 0) * inverse6;
    const float repulsion = parameter(p, 1) * inverse6 * inverse6;
    addEndForce(chain, ((12 * repulsion - 6 * dispersion) * inverse2) * r);
    return repulsion - dispersion;
}

/// c: c/r
FUNCTION float coulombEnds(Chain* chain, GLOBAL const float* p)
{
    const Float3 r = endToEnd(chain);
    const float inverse = inverseSqrt(dot(r, r));
    const float energy = parameter(p, 0) * inverse;
    addEndForce(chain, (energy * inverse * inverse) * r);
    return energy;
}

/// The angle pi - theta between the first two links. It is taken from its sine and its cosine, which stays
/// accurate as the chain straightens.
STRUCT(Bend)
{
    float angle;
    Float3 normal;
    float inverse; ///< of the normal's length
};

FUNCTION Bend bendOf(const Chain* chain)
{
    const Float3 normal = cross(chain->b1, chain->b2);
    const float inverse = inverseLength(normal);
    const Bend bend = {arctangent(dot(normal, normal) * inverse, dot(chain->b1, chain->b2)), normal, inverse};
    return bend;
}

/// `slope` is the derivative of the energy by the bend.
FUNCTION void addBendForces(Chain* chain, Bend bend, float slope)
{
    const Float3 b1 = chain->b1, b2 = chain->b2, torque = (slope * bend.inverse) * bend.normal;
    chain->f1 += (1 / max(dot(b1, b1), NEXT_TO_NOTHING)) * cross(torque, b1);
    chain->f2 += (1 / max(dot(b2, b2), NEXT_TO_NOTHING)) * cross(b2, torque);
}

/// pi - theta0, k: k/2 (theta - theta0)^2
FUNCTION float harmonicAngle(Chain* chain, GLOBAL const float* p)
{
    const Bend bend = bendOf(chain);
    const float excess = bend.angle - parameter(p, 0), slope = parameter(p, 1) * excess;
    addBendForces(chain, bend, slope);
    return 0.5F * slope * excess;
}

/// cos theta0, k: k/2 (cos theta - cos theta0)^2. If `restricted`, it is divided by sin^2 theta: Bulacu et
/// al., J. Chem. Theory Comput. 9, 3282 (2013).
FUNCTION float cosineAngle(Chain* chain, GLOBAL const float* p, int restricted)
{
    const float inverse1 = inverseLength(chain->b1), inverse2 = inverseLength(chain->b2);
    const Float3 along1 = inverse1 * chain->b1, along2 = inverse2 * chain->b2;
    const float cosine = -dot(along1, along2);
    const float excess = cosine - parameter(p, 0);
    const Float3 normal = cross(along1, along2);
    const float wall = restricted ? 1 / max(dot(normal, normal), NEXT_TO_NOTHING) : 1;
    const float energy = 0.5F * parameter(p, 1) * excess * excess * wall;
    const float slope = parameter(p, 1) * excess * wall + (restricted ? 2 * energy * cosine * wall : 0);
    const float acting = max(inverse1, inverse2) < 0.5F * inverseSqrt(NEXT_TO_NOTHING) ? slope : 0;
    chain->f1 += (acting * inverse1) * (along2 + cosine * along1);
    chain->f2 += (acting * inverse2) * (along1 + cosine * along2);
    return energy;
}

/// The dihedral angle phi of a chain, in the IUPAC convention: cis is zero.
STRUCT(Dihedral)
{
    float cosine, sine;
    Float3 gradient1, gradient2, gradient3; ///< of phi, by each link
};

/// Blondel and Karplus, J. Comput. Chem. 17, 1132 (1996), whose gradient does not divide by sin phi.
FUNCTION Dihedral dihedralOf(const Chain* chain)
{
    const Float3 b1 = chain->b1, b2 = chain->b2, b3 = chain->b3;
    const Float3 m = cross(b1, b2), n = cross(b2, b3);
    const float inverseM = inverseLength(m), inverseN = inverseLength(n), inverseAxis = inverseLength(b2);
    const float axis = dot(b2, b2) * inverseAxis;
    const float lesserArea2 = min(dot(m, m), dot(n, n));

    // The gradient diverges as an end atom nears the axis. As in GROMACS, it is dropped once the square of
    // that distance is within float's epsilon, in nm^2, of zero.
    const float lever = lesserArea2 > 0x1p-23F * dot(b2, b2) ? axis : 0;
    const Float3 gradient1 = (lever * inverseM * inverseM) * m;
    const Float3 gradient3 = (lever * inverseN * inverseN) * n;
    const float inverseAxis2 = inverseAxis * inverseAxis;
    const Float3 gradient2 =
        (-dot(b1, b2) * inverseAxis2) * gradient1 - (dot(b3, b2) * inverseAxis2) * gradient3;

    const float cosine = dot(m, n) * inverseM * inverseN;
    const float sine = axis * dot(b1, n) * inverseM * inverseN;
    const Dihedral dihedral = {lesserArea2 > NEXT_TO_NOTHING ? cosine : 1,
                               lesserArea2 > NEXT_TO_NOTHING ? sine : 0, gradient1, gradient2, gradient3};
    return dihedral;
}

/// `slope` is dV/dphi.
FUNCTION void addDihedralForces(Chain* chain, Dihedral phi, float slope)
{
    chain->f1 -= slope * phi.gradient1;
    chain->f2 -= slope * phi.gradient2;
    chain->f3 -= slope * phi.gradient3;
}

/// C0 to C5: the sum of Cn cos^n(phi - pi)
FUNCTION float cosinePowers(Chain* chain, GLOBAL const float* p)
{
    const Dihedral phi = dihedralOf(chain);
    const float x = -phi.cosine;
    float energy = parameter(p, 5) * x + parameter(p, 4);
    float derivative = parameter(p, 5);
    UNROLL
    for (int n = 3; n >= 0; --n) {
        derivative = derivative * x + energy;
        energy = energy * x + parameter(p, n);
    }
    addDihedralForces(chain, phi, derivative * phi.sine);
    return energy;
}

/// A0, A1, B1, A2, B2 and so on to `order`: the sum of An cos(n phi) + Bn sin(n phi)
FUNCTION float fourierSeries(Chain* chain, GLOBAL const float* p, int order)
{
    const Dihedral phi = dihedralOf(chain);
    float energy = parameter(p, 0), slope = 0;
    float cosine = phi.cosine, sine = phi.sine;
    for (int n = 1; n <= order; ++n) {
        const float a = parameter(p, 2 * n - 1), b = parameter(p, 2 * n);
        energy += a * cosine + b * sine;
        slope += (float)n * (b * cosine - a * sine);
        const float nextCosine = cosine * phi.cosine - sine * phi.sine;
        sine = sine * phi.cosine + cosine * phi.sine;
        cosine = nextCosine;
    }
    addDihedralForces(chain, phi, slope);
    return energy;
}

/// phi0, k, width: k/2 (|phi - phi0| - width)^2 beyond the width, with the difference taken the short way
/// round
FUNCTION float harmonicDihedral(Chain* chain, GLOBAL const float* p)
{
    const Dihedral phi = dihedralOf(chain);
    const float difference = arctangent(phi.sine, phi.cosine) - parameter(p, 0);
    const float turn = difference - 2 * HALF_TURN * rint(difference * (0.5F / HALF_TURN));
    const float width = parameter(p, 2);
    const float excess = turn > width ? turn - width : min(turn + width, 0.0F);
    const float slope = parameter(p, 1) * excess;
    addDihedralForces(chain, phi, slope);
    return 0.5F * slope * excess;
}

END_KERNELS

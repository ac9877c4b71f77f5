// The bonded potentials that few force fields have. Each comment starts with the parameters, of which `p` has
// the present values and `change` the derivatives by lambda. Those that can't be perturbed ignore the second.
#pragma once

#include "gpu_utils/kernels/elementary.h"
#include "listed/kernels/asymmetry.h"
#include "listed/kernels/bonded_potentials.h"

#ifndef HAS_RARE_FORMS
#define HAS_RARE_FORMS ON_HOST
#endif

BEGIN_KERNELS

STRUCT(TermAtLambda)
{
    float energy, byLambda; ///< kJ/mol
    float slope;            ///< of the energy, by the coordinate
};

FUNCTION TermAtLambda termOf(float energy, float byLambda, float slope)
{
    const TermAtLambda term = {energy, byLambda, slope};
    return term;
}

/// The cosine and sine of any angle in radians.
FUNCTION Float2 pointAtAngle(float angle)
{
    const float turns = angle * (0.5F / HALF_TURN);
    return pointOnCircle((UInt)roundToInt64((turns - rint(turns)) * 0x1p32F));
}

/// r0, D, beta: D (1 - exp(-beta (r - r0)))^2
FUNCTION TermAtLambda morse(float r, const float* p, const float* change)
{
    const float stretch = r - p[0], rise = -exponentialMinusOne(-p[2] * stretch);
    const float byExponent = 2 * p[1] * rise * (1 - rise);
    return termOf(p[1] * rise * rise,
                  change[1] * rise * rise + byExponent * (change[2] * stretch - p[2] * change[0]),
                  byExponent * p[2]);
}

/// Any number, and C0 to C4: the sum of Cn x^n
FUNCTION TermAtLambda quartic(float x, const float* p)
{
    return termOf(p[1] + x * (p[2] + x * (p[3] + x * (p[4] + x * p[5]))), 0,
                  p[2] + x * (2 * p[3] + x * (3 * p[4] + x * 4 * p[5])));
}

/// rm, k: -k/2 rm^2 ln(1 - r^2/rm^2)
FUNCTION TermAtLambda fene(float r, const float* p)
{
    const float slack = max(1 - r * r / (p[0] * p[0]), 0x1p-24F);
    return termOf(-0.5F * p[1] * p[0] * p[0] * logarithm(slack), 0, p[1] * r / slack);
}

/// k, the table's first piece, its number of pieces, and their number in a unit of x: k times the spline
FUNCTION TermAtLambda spline(float x, const float* p, const float* change, GLOBAL const Float4* pieces)
{
    const float place = x * p[3], piece = place > 0 ? min(floor(place), p[2] - 1) : 0,
                t = min(place - piece, 1.0F);
    const Float4 c = pieces[(int)(p[1] + piece)];
    const float value = c.x + t * (c.y + t * (c.z + t * c.w));
    return termOf(p[0] * value, change[0] * value, p[0] * p[3] * (c.y + t * (2 * c.z + 3 * t * c.w)));
}

/// cos phi0, k: k/2 (cos phi - cos phi0)^2 / sin^2 phi. This and bendingTorsion are from Bulacu et al., J.
/// Chem. Theory Comput. 9, 3282 (2013).
FUNCTION TermAtLambda restrictedDihedral(Dihedral phi, const float* p)
{
    const float excess = phi.cosine - p[0], wall = 1 / max(phi.sine * phi.sine, NEXT_TO_NOTHING);
    return termOf(0.5F * p[1] * excess * excess * wall, 0,
                  p[1] * excess * (phi.cosine * p[0] - 1) * (phi.sine * wall) * wall);
}

/// A chain of any two links, without forces, for the angle between them.
FUNCTION Chain cornerOf(Float3 b1, Float3 b2)
{
    const Float3 none = makeFloat3(0, 0, 0);
    const Chain corner = {b1, b2, none, none, none, none, none};
    return corner;
}

/// k, a0 to a4: k sin^3 theta1 sin^3 theta2 times the sum of an cos^n phi. It adds the forces through the two
/// angles, and leaves those through phi to the caller.
FUNCTION TermAtLambda bendingTorsion(Chain* chain, Dihedral phi, const float* p)
{
    Chain second = cornerOf(chain->b2, chain->b3);
    const Bend bend1 = bendOf(chain), bend2 = bendOf(&second);
    const Float2 one = pointAtAngle(bend1.angle), other = pointAtAngle(bend2.angle);
    const TermAtLambda torsion = quartic(phi.cosine, p);
    const float sines = one.y * other.y, bySines = 3 * p[0] * sines * sines * torsion.energy;
    addBendForces(chain, bend1, bySines * one.x * other.y);
    addBendForces(&second, bend2, bySines * one.y * other.x);
    chain->f2 += second.f1;
    chain->f3 += second.f2;
    const float strength = p[0] * sines * sines * sines;
    return termOf(strength * torsion.energy, 0, -strength * torsion.slope * phi.sine);
}

/// k, a: k/2 |xj - a xi - (1 - a) xk|^2
FUNCTION TermAtLambda linearAngle(Chain* chain, const float* p, const float* change)
{
    const Float3 d = p[1] * chain->b1 - (1 - p[1]) * chain->b2;
    chain->f1 -= (p[0] * p[1]) * d;
    chain->f2 += (p[0] * (1 - p[1])) * d;
    return termOf(0.5F * p[0] * dot(d, d),
                  0.5F * change[0] * dot(d, d) + p[0] * change[1] * dot(d, chain->b1 + chain->b2), 0);
}

/// r1, r2, k: k (rij - r1) (rjk - r2). Or else, `withEnds`, r1, r2, r3, k: k (rik - r3) (rij - r1 + rjk - r2)
FUNCTION TermAtLambda crossTerm(Chain* chain, const float* p, int withEnds)
{
    const Float3 ends = chain->b1 + chain->b2, along1 = inverseLength(chain->b1) * chain->b1,
                 along2 = inverseLength(chain->b2) * chain->b2, alongEnds = inverseLength(ends) * ends;
    const float stretch1 = dot(along1, chain->b1) - p[0], stretch2 = dot(along2, chain->b2) - p[1];
    if (!withEnds) {
        chain->f1 -= (p[2] * stretch2) * along1;
        chain->f2 -= (p[2] * stretch1) * along2;
        return termOf(p[2] * stretch1 * stretch2, 0, 0);
    }
    const float tension = p[3] * (dot(alongEnds, ends) - p[2]);
    const Float3 byEnds = (p[3] * (stretch1 + stretch2)) * alongEnds;
    chain->f1 -= tension * along1 + byEnds;
    chain->f2 -= tension * along2 + byEnds;
    return termOf(tension * (stretch1 + stretch2), 0, 0);
}

/// theta0, k, n: k (1 - cos(n (theta - theta0))), between the first link and the third, or else the z axis
FUNCTION TermAtLambda angleRestraint(Chain* chain, const float* p, const float* change, int isToZ)
{
    Chain corner = cornerOf(chain->b1, isToZ ? makeFloat3(0, 0, 1) : chain->b3);
    const Bend bend = bendOf(&corner);
    const Float2 point = pointAtAngle(p[2] * (bend.angle - p[0]));
    const float slope = p[1] * p[2] * point.y;
    addBendForces(&corner, bend, slope);
    chain->f1 += corner.f1;
    if (!isToZ) chain->f3 += corner.f2;
    return termOf(p[1] * (1 - point.x), change[1] * (1 - point.x) - slope * change[0], 0);
}

/// Whether a bond is longer than its potential is defined for.
FUNCTION int isOverstretched(int form, const Chain* chain, const float* p)
{
    const float r = sqrt(dot(chain->b1, chain->b1));
    return form == feneBondForm ? r >= fabs(p[0]) : form == tabulatedBondForm && r * p[3] >= p[2];
}

/// Adds the forces of a RareForm to the chain. A polynomial is about its first parameter.
FUNCTION TermAtLambda rareTerm(int form, Chain* chain, const float* p, const float* change,
                               GLOBAL const Float4* pieces)
{
    if (form >= angleRestraintForm) return angleRestraint(chain, p, change, form == angleToZForm);
    if (form >= bondBondForm) return crossTerm(chain, p, form == bondAngleForm);
    if (form == linearAngleForm) return linearAngle(chain, p, change);
    TermAtLambda term;
    if (form >= restrictedDihedralForm) {
        const Dihedral phi = dihedralOf(chain);
        term = form == restrictedDihedralForm ? restrictedDihedral(phi, p)
               : form == bendingTorsionForm
                   ? bendingTorsion(chain, phi, p)
                   : spline(arctangent(phi.sine, phi.cosine) + HALF_TURN, p, change, pieces);
        addDihedralForces(chain, phi, term.slope);
    } else if (form >= polynomialAngleForm) {
        const Bend bend = bendOf(chain);
        const float theta = HALF_TURN - bend.angle;
        term = form == polynomialAngleForm ? quartic(theta - p[0], p) : spline(theta, p, change, pieces);
        addBendForces(chain, bend, -term.slope);
    } else {
        const float inverse = inverseLength(chain->b1), r = dot(chain->b1, chain->b1) * inverse;
        term = form == morseBondForm        ? morse(r, p, change)
               : form == polynomialBondForm ? quartic(r - p[0], p)
               : form == feneBondForm       ? fene(r, p)
                                            : spline(r, p, change, pieces);
        chain->f1 -= (term.slope * inverse) * chain->b1;
    }
    return term;
}

END_KERNELS

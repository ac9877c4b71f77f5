// Bonded terms and restraints, with their derivatives by lambda. Each form adds its forces to a chain. Its
// comment starts with its parameters, of which `p` has the present values and `change` the derivatives.
#pragma once

#include "alchemy/kernels/layout.h"
#include "gpu_utils/kernels/lambdas.h"
#include "gpu_utils/kernels/nearest_image.h"
#include "listed/kernels/rare_potentials.h"

BEGIN_KERNELS

/// low, high, far, k: k/2 times the squared distance from the range between low and high, which goes on as a
/// straight line from `far` on.
FUNCTION TermAtLambda well(float x, const float* p, GLOBAL const float* change)
{
    const int isBelow = x < p[0];
    const float excess = isBelow ? x - p[0] : max(min(x, p[2]) - p[1], 0.0F), beyond = max(x - p[2], 0.0F);
    const float shape = excess * (0.5F * excess + beyond), slope = p[3] * excess;
    const TermAtLambda term = {
        p[3] * shape,
        change[3] * shape - slope * change[isBelow ? 0 : 1] + p[3] * beyond * (change[2] - change[1]), slope};
    return term;
}

/// phi0, k, n: k (1 + cos(n phi - phi0))
FUNCTION TermAtLambda periodic(float phi, const float* p, GLOBAL const float* change)
{
    const Float2 point = pointAtAngle(p[2] * phi - p[0]);
    const TermAtLambda term = {p[1] * (1 + point.x), change[1] * (1 + point.x) + p[1] * point.y * change[0],
                               -p[1] * p[2] * point.y};
    return term;
}

/// C0 to C5: the sum of Cn cos^n(phi - pi)
FUNCTION TermAtLambda powersOfCosine(Dihedral phi, const float* p, GLOBAL const float* change)
{
    TermAtLambda term = {0, 0, 0};
    UNROLL
    for (int n = 5; n >= 0; --n) {
        term.slope = term.energy - term.slope * phi.cosine;
        term.energy = p[n] - term.energy * phi.cosine;
        term.byLambda = change[n] - term.byLambda * phi.cosine;
    }
    term.slope *= phi.sine;
    return term;
}

/// Those of a position restraint: see listed/kernels/position_restraints.h. The chain's one link is the
/// lever.
FUNCTION TermAtLambda tether(Chain* chain, Float3 position, PeriodicBox box, const float* p,
                             GLOBAL const float* change)
{
    const Float3 offset = makeFloat3(p[3], p[4], p[5]);
    const Float3 d = nearestSeparation(box, translate(box, offset, makeFloat3(p[0], p[1], p[2])), position);
    const Float3 shift = translate(box, makeFloat3(change[3], change[4], change[5]),
                                   makeFloat3(change[0], change[1], change[2]));
    chain->b1 = offset + d;
    chain->f1 = makeFloat3(-p[6] * d.x, -p[7] * d.y, -p[8] * d.z);
    const Float3 stiffening = makeFloat3(change[6] * d.x, change[7] * d.y, change[8] * d.z);
    const TermAtLambda term = {-0.5F * dot(chain->f1, d), 0.5F * dot(stiffening, d) + dot(chain->f1, shift),
                               0};
    return term;
}

FUNCTION TermAtLambda onDihedral(Chain* chain, int form, const float* p, GLOBAL const float* change)
{
    const Dihedral phi = dihedralOf(chain);
    const float angle = arctangent(phi.sine, phi.cosine), middle = 0.5F * (p[0] + p[1]);
    const TermAtLambda term =
        form == periodicForm ? periodic(angle, p, change)
        : form == wellForm
            ? well(angle - 2 * HALF_TURN * rint((angle - middle) * (0.5F / HALF_TURN)), p, change)
            : powersOfCosine(phi, p, change);
    addDihedralForces(chain, phi, term.slope);
    return term;
}

/// An angle's coordinate is its bend, pi - theta.
FUNCTION TermAtLambda onAngle(Chain* chain, int isCosine, const float* p, GLOBAL const float* change)
{
    const Bend bend = bendOf(chain);
    const float inverse = inverseLength(chain->b1) * inverseLength(chain->b2);
    const TermAtLambda term = well(isCosine ? -dot(chain->b1, chain->b2) * inverse : bend.angle, p, change);
    addBendForces(chain, bend,
                  isCosine ? term.slope * dot(bend.normal, bend.normal) * bend.inverse * inverse
                           : term.slope);
    return term;
}

FUNCTION TermAtLambda onDistance(Chain* chain, int isSquared, const float* p, GLOBAL const float* change)
{
    const float r2 = dot(chain->b1, chain->b1), inverse = inverseLength(chain->b1);
    const TermAtLambda term = well(isSquared ? r2 : r2 * inverse, p, change);
    chain->f1 -= (term.slope * (isSquared ? 2 : inverse)) * chain->b1;
    return term;
}

/// It fills in the chain.
FUNCTION TermAtLambda termAt(GLOBAL const PerturbedTerm* term, StepLambdas lambdas, PeriodicBox box,
                             GLOBAL const Float4* positions, GLOBAL const Float4* splinePieces, Chain* chain,
                             GLOBAL Status* status)
{
    const float lambda = term->isRestraint ? lambdas.restraint : lambdas.bonded;
    float p[termParameterCount];
    UNROLL
    for (int n = 0; n < termParameterCount; ++n)
        p[n] = term->inA[n] + lambda * term->change[n];

    // The atoms that a term lacks repeat its last, which makes those links zero.
    const Float3 x0 = xyz(positions[term->atoms[0]]), x1 = xyz(positions[term->atoms[1]]),
                 x2 = xyz(positions[term->atoms[2]]), x3 = xyz(positions[term->atoms[3]]),
                 none = makeFloat3(0, 0, 0);
    const Chain links = {
        separation(box, x0, x1), separation(box, x1, x2), separation(box, x2, x3), none, none, none, none};
    *chain = links;
    if (HAS_RARE_FORMS && term->form >= firstRareForm) {
        // No later parameter is ever perturbed.
        const float change[3] = {term->change[0], term->change[1], term->change[2]};
        if (isOverstretched(term->form, chain, p)) raiseFault(status, bondLengthFault, term->atoms[0]);
        return rareTerm(term->form, chain, p, change, splinePieces);
    }
    if (term->form == tetherForm) return tether(chain, x0, box, p, term->change);
    if (term->coordinate == dihedralCoordinate) return onDihedral(chain, term->form, p, term->change);
    if (term->atomCount == 3) return onAngle(chain, term->coordinate == cosineCoordinate, p, term->change);
    return onDistance(chain, term->coordinate == squaredDistanceCoordinate, p, term->change);
}

END_KERNELS

// The potential of a pair that lies between two states. Each state has a weight, and the pair's energy is the
// weighted sum of theirs. A state that fades loses its singularity, if the other has no repulsion to take its
// place. docs/free-energy.md gives the formulas.
#pragma once

#include "alchemy/kernels/pack_lanes.h"

BEGIN_PACKED_KERNELS

/// One state's Coulomb or LJ term. A state's fade is one less its weight.
STRUCT(FadingTerm)
{
    Real forceOverR, energy;
    Real byFade; ///< the derivative of the energy
};

/// Lennard-Jones is taken no nearer than this sixth power, in nm^6, which keeps it finite in a state that has
/// no weight.
#define LEAST_R6 1e-15F

FUNCTION Real larger(Real a, Real b)
{
    return either(a < b, b, a);
}

/// x^(-1/6), good to two roundings. With e = 1 - x y^6 it is y (1 - e)^(-1/6), from a y that is good to 3%.
FUNCTION Real inverseSixthRoot(Real x)
{
    Real y = bitsLessSixthOf(0x4A0DC000U, x);
    UNROLL
    for (int round = 0; round < 2; ++round) {
        const Real cube = y * y * y, e = negMulAdd(x * cube, cube, 1.0F);
        y = mulAdd(y * e, mulAdd(mulAdd(91.0F / 1296, e, 7.0F / 72), e, 1.0F / 6), y);
    }
    return y;
}

/// What the states of a pair have in common.
STRUCT(SoftPair)
{
    Real r2, r, rInv;
    Mask isHard; ///< both have a repulsion, and so need no soft core
};

/// Beutler et al., Chem. Phys. Lett. 222, 529 (1994): the potential is taken at the distance whose sixth
/// power is r^6 + alpha sigma^6 fade^p.
STRUCT(SoftDistance)
{
    Real r2, rInv, rInv2;
    Real widening; ///< the derivative of that sixth power by the fade, over 6
};

FUNCTION SoftDistance beutlerDistance(SoftCoreConstants s, Real alphaSigma6, float fade, SoftPair pair,
                                      float leastR6)
{
    const Real hard = pair.r2 * pair.r2 * pair.r2;
    const Real r6 = larger(mulAdd(alphaSigma6, s.isSquared ? fade * fade : fade, hard), leastR6);
    SoftDistance soft = {pair.r2, pair.rInv, pair.rInv * pair.rInv,
                         alphaSigma6 * (s.isSquared ? fade / 3 : 1.0F / 6)};
    const Mask isWider = hard < r6;
    if (!isAnywhere(isWider)) return soft;
    soft.rInv = either(isWider, inverseSixthRoot(r6), pair.rInv);
    soft.rInv2 = soft.rInv * soft.rInv;
    soft.r2 = either(isWider, r6 * soft.rInv2 * soft.rInv2, pair.r2);
    return soft;
}

/// A mesh is not softened, so with one the cut-off is on the real distance. That must be in range in any
/// case: the soft one may be rounded to less, and a pair out of reach is evaluated only if its pack has
/// others.
FUNCTION Mask isInRange(SoftPair pair, SoftDistance soft, int hasMesh, float cutoff2)
{
    return (hasMesh ? pair.r2 : larger(pair.r2, soft.r2)) < cutoff2;
}

/// From a term at the soft distance to one at the real distance.
FUNCTION FadingTerm beutlerTerm(PairTerm term, SoftDistance soft, Real r2)
{
    const Real ratio2 = r2 * soft.rInv2;
    const FadingTerm fading = {term.forceOverR * (ratio2 * ratio2), term.energy,
                               0.0F - term.forceOverR * (soft.widening * soft.rInv2 * soft.rInv2)};
    return fading;
}

/// Gapsys et al., J. Chem. Theory Comput. 8, 2373 (2012): within a radius that goes as the sixth root of the
/// fade, the potential goes on as its Taylor series to second order. `term` is taken at `at`, the larger of
/// that radius and r, as are the second derivative and the third, which is times that radius.
FUNCTION FadingTerm gapsysTerm(PairTerm term, Real second, Real third, Real at, float fade, Real r, Real rInv)
{
    const Real depth = at - r, push = mulAdd(second, depth, term.forceOverR * at);
    const FadingTerm fading = {push * rInv, mulAdd(negMulAdd(0.5F * second, depth, push), depth, term.energy),
                               third * depth * depth * (fade > 0 ? 1 / (12 * fade) : 0)};
    return fading;
}

FUNCTION Real sixthRoot(Real x)
{
    return onlyWhere(0.0F < x, 1.0F / inverseSixthRoot(larger(x, 1e-30F)));
}

FUNCTION FadingTerm termWhere(Mask mask, FadingTerm term)
{
    const FadingTerm kept = {onlyWhere(mask, term.forceOverR), onlyWhere(mask, term.energy),
                             onlyWhere(mask, term.byFade)};
    return kept;
}

/// qq/r with any reaction field.
FUNCTION FadingTerm softCoulomb(const PairConstants* c, SoftCoreConstants s, PerturbedForm form,
                                SoftPair pair, Real qq, Real sigma6, float fade)
{
    const Real alpha = either(pair.isHard, 0.0F, s.coulombAlpha);
    if (!form.isGapsys) {
        const SoftDistance soft = beutlerDistance(s, alpha * sigma6, fade, pair, 1e-30F);
        return termWhere(isInRange(pair, soft, form.coulombTerms > 0, c->coulombCutoff2),
                         beutlerTerm(reactionField(*c, qq, soft.r2, soft.rInv, soft.rInv2), soft, pair.r2));
    }
    const Real radius = alpha * sixthRoot(fade) * mulAdd(magnitude(qq), s.inverseCoulombFactor, 1.0F);
    const Mask isFree = radius < s.coulombCutoff;
    const Real at = larger(either(isFree, radius, s.coulombCutoff), pair.r), inverse = 1.0F / at;
    const Real overCube = qq * inverse * (inverse * inverse);
    return termWhere(pair.r2 < c->coulombCutoff2,
                     gapsysTerm(reactionField(*c, qq, at * at, inverse, inverse * inverse),
                                2.0F * mulAdd(qq, c->kRf, overCube), onlyWhere(isFree, -6.0F * overCube), at,
                                fade, pair.r, pair.rInv));
}

FUNCTION FadingTerm softLennardJones(const PairConstants* c, SoftCoreConstants s, PerturbedForm form,
                                     SoftPair pair, LjPair lj, Real sigma6, float fade)
{
    const Real alpha = either(pair.isHard, 0.0F, s.vdwAlpha);
    if (!form.isGapsys) {
        const SoftDistance soft = beutlerDistance(s, alpha * sigma6, fade, pair, LEAST_R6);
        const PairTerm term = lennardJones(*c, form.ljEnding, lj, soft.r2, soft.rInv, soft.rInv2);
        return termWhere(isInRange(pair, soft, form.dispersionTerms > 0, c->ljCutoff2),
                         beutlerTerm(term, soft, pair.r2));
    }
    // With a scale of one and all of the fade, the radius is where the attraction is strongest.
    const Real radius = alpha * sixthRoot((26.0F / 7 * fade) * sigma6),
               nearest = 3.16227766e-3F; // of LEAST_R6
    const Real r = larger(pair.r, nearest), at = larger(radius, r), inverse = 1.0F / at,
               inverse2 = inverse * inverse;
    const Real inverse6 = inverse2 * inverse2 * inverse2, repulsion = lj.c12 * inverse6,
               inverse8 = inverse6 * inverse2;
    const Mask isWithin = r < radius;
    const FadingTerm bare = gapsysTerm(
        lennardJones(*c, ljCutOff, lj, at * at, inverse, inverse2),
        onlyWhere(isWithin, mulSub(13.0F, repulsion, 7.0F * lj.c6) * inverse8),
        onlyWhere(isWithin, mulSub(56.0F, lj.c6, 182.0F * repulsion) * inverse8), at, fade, r, 1.0F / r);
    const PairTerm value = {bare.forceOverR, bare.energy}, slope = {0.0F, bare.byFade};
    const LjPair none = {0.0F, 0.0F};
    const PairTerm ended = endLennardJones(*c, form.ljEnding, lj, value, pair.r2, pair.rInv);
    const FadingTerm term = {ended.forceOverR, ended.energy,
                             endLennardJones(*c, form.ljEnding, none, slope, pair.r2, pair.rInv).energy};
    return termWhere(pair.r2 < c->ljCutoff2, term);
}

END_KERNELS

// The pairs of a pack, at any lambdas.
#pragma once

#include "alchemy/kernels/soft_core.h"
#include "ewald/kernels/far_exclusion.h"
#include "gpu_utils/kernels/lambdas.h"
#include "gpu_utils/kernels/nearest_image.h"

BEGIN_PACKED_KERNELS

/// The pairs of one item, from the pack's atom to each partner.
STRUCT(PackPairs)
{
    GLOBAL const PairPack* pack;
    int first, count; ///< among its lanes
    Real dx, dy, dz, r2;
};

/// In kJ/mol.
STRUCT(PairsAtLambda)
{
    Real forceOverR;
    Real coulomb, excess, lennardJones;
    Real byCoulomb, byVdw; ///< the derivatives by those lambdas
};

FUNCTION PackPairs measurePairs(GLOBAL const PairPack* pack, int first, float reach2, PeriodicBox box,
                                GLOBAL const Float4* positions)
{
    const Float3 origin = xyz(positions[pack->atom]);
    float x[pairsOfItem], y[pairsOfItem], z[pairsOfItem];
    for (int lane = 0; lane < pairsOfItem; ++lane) {
        const Float4 partner = positions[pack->partners[first + lane]];
        x[lane] = partner.x;
        y[lane] = partner.y;
        z[lane] = partner.z;
    }
    if (pack->kind != excludedPack && isBrickEnough(box, reach2)) {
        for (int lane = 0; lane < pairsOfItem; ++lane) {
            const Float3 d = separation(box, origin, makeFloat3(x[lane], y[lane], z[lane]));
            x[lane] = d.x;
            y[lane] = d.y;
            z[lane] = d.z;
        }
    } else {
        for (int lane = 0; lane < pairsOfItem; ++lane) {
            const Float3 d = nearestSeparation(box, origin, makeFloat3(x[lane], y[lane], z[lane]));
            x[lane] = d.x;
            y[lane] = d.y;
            z[lane] = d.z;
        }
    }
    const Real dx = joinLanes(x), dy = joinLanes(y), dz = joinLanes(z);
    const PackPairs pairs = {
        pack, first, min(pack->size - first, (int)pairsOfItem), dx, dy, dz, exactSquare(dx, dy, dz)};
    return pairs;
}

/// Whether any of them may have an energy.
FUNCTION int areInReach(PackPairs pairs, float reach2)
{
    int isAny = 0;
    for (int lane = 0; lane < pairs.count; ++lane)
        isAny |= pairs.pack->kind != interactingPack || !(inLane(pairs.r2, lane) >= reach2);
    return isAny;
}

/// Adds what atoms that are not excluded have in either state, but for the smooth parts that a mesh gives
/// them.
FUNCTION PairsAtLambda addStates(PairsAtLambda sum, const PairConstants* c, SoftCoreConstants s,
                                 PerturbedForm form, PackPairs pairs, StepLambdas lambdas)
{
    GLOBAL const PairPack* pack = pairs.pack;
    const Real rInv = exactInverseSqrt(pairs.r2);
    const SoftPair pair = {
        pairs.r2, pairs.r2 * rInv, rInv,
        both(0.0F < loadLanes(pack->c12[0] + pairs.first), 0.0F < loadLanes(pack->c12[1] + pairs.first))};
    UNROLL
    for (int state = 0; state < 2; ++state) {
        const float sign = state == 0 ? -1 : 1;
        const float coulombFade = state == 0 ? lambdas.coulomb : 1 - lambdas.coulomb,
                    coulombWeight = 1 - coulombFade;
        const float vdwFade = state == 0 ? lambdas.vdw : 1 - lambdas.vdw, vdwWeight = 1 - vdwFade;
        const LjPair lj = {loadLanes(pack->c6[state] + pairs.first),
                           loadLanes(pack->c12[state] + pairs.first)};
        const Mask hasSigma = both(0.0F < lj.c6, 0.0F < lj.c12);
        Real sigma6 = s.defaultSigma6;
        if (isAnywhere(hasSigma))
            sigma6 = either(hasSigma, larger(0.5F * lj.c12 / either(hasSigma, lj.c6, 1.0F), s.leastSigma6),
                            sigma6);

        const FadingTerm coulomb =
            softCoulomb(c, s, form, pair, loadLanes(pack->qq[state] + pairs.first), sigma6, coulombFade);
        sum.forceOverR = mulAdd(coulombWeight, coulomb.forceOverR, sum.forceOverR);
        sum.coulomb = sum.coulomb + coulombWeight * coulomb.energy;
        sum.byCoulomb = sum.byCoulomb + sign * (coulomb.energy - coulombWeight * coulomb.byFade);
        if (!isAnywhere(0.0F < magnitude(lj.c6) + magnitude(lj.c12))) continue;

        const FadingTerm vdw = softLennardJones(c, s, form, pair, lj, sigma6, vdwFade);
        sum.forceOverR = mulAdd(vdwWeight, vdw.forceOverR, sum.forceOverR);
        sum.lennardJones = sum.lennardJones + vdwWeight * vdw.energy;
        sum.byVdw = sum.byVdw + sign * (vdw.energy - vdwWeight * vdw.byFade);
    }
    return sum;
}

/// For unit parameters, what is linear in them: the smooth parts that a mesh has to give back, and the
/// reaction field of an excluded pair.
STRUCT(LinearParts)
{
    PairTerm coulomb, dispersion;
    Real excess;
};

FUNCTION LinearParts linearPartsOf(const PerturbedTask* task, PerturbedForm form, PackPairs pairs)
{
    const PairConstants* c = &task->constants;
    const int isExcluded = pairs.pack->kind == excludedPack;
    const Real r2 = pairs.r2, zero = 0.0F;
    const Mask interacts = maskOf(!isExcluded), withinCoulomb = r2 < c->coulombCutoff2;
    LinearParts parts = {{zero, zero}, {zero, zero}, zero};
    if (form.coulombTerms > 0 || isExcluded) {
        PairTerm term = coulombTerm(c, form.coulombTerms, 1.0F, r2, zero, zero, interacts);
        if (form.splitTerms > 0) {
            const PairTerm split =
                splitCoulomb(&c->split, form.splitTerms, r2, zero, zero, exactInverseSqrt(r2));
            parts.excess = onlyWhere(withinCoulomb, split.energy - term.energy);
            term.forceOverR = split.forceOverR;
        }
        parts.coulomb.forceOverR = onlyWhere(withinCoulomb, term.forceOverR);
        parts.coulomb.energy = onlyWhere(withinCoulomb, term.energy);
    }
    if (form.dispersionTerms > 0) {
        const PairTerm term = meshDispersionTerm(c, form.dispersionTerms, 1.0F, r2, interacts);
        parts.dispersion.forceOverR = onlyWhere(r2 < c->ljCutoff2, term.forceOverR);
        parts.dispersion.energy = onlyWhere(r2 < c->ljCutoff2, term.energy);
    }
    if (!isExcluded) return parts;

    float coulomb[pairsOfItem], excess[pairsOfItem], coulombForce[pairsOfItem], dispersion[pairsOfItem],
        dispersionForce[pairsOfItem];
    for (int lane = 0; lane < pairsOfItem; ++lane) {
        const float own = inLane(r2, lane);
        const FarExclusion far = farExclusion(
            makeFloat2(task->coulombBeta, task->dispersionBeta), makeFloat2(c->coulombCutoff2, c->ljCutoff2),
            form.splitTerms > 0, form.coulombTerms > 0, form.dispersionTerms > 0, own);
        coulomb[lane] = far.coulomb;
        excess[lane] = far.excess;
        coulombForce[lane] = far.coulombTimesR / own;
        dispersion[lane] = far.dispersion;
        dispersionForce[lane] = far.dispersionTimesR / own;
    }
    const LinearParts all = {
        {parts.coulomb.forceOverR + joinLanes(coulombForce), parts.coulomb.energy + joinLanes(coulomb)},
        {parts.dispersion.forceOverR + joinLanes(dispersionForce),
         parts.dispersion.energy + joinLanes(dispersion)},
        parts.excess + joinLanes(excess)};
    return all;
}

FUNCTION PairsAtLambda pairsAt(const PerturbedTask* task, PerturbedForm form, PackPairs pairs,
                               StepLambdas lambdas)
{
    GLOBAL const PairPack* pack = pairs.pack;
    const Real zero = 0.0F;
    PairsAtLambda sum = {zero, zero, zero, zero, zero, zero};
    if (pack->kind == pair14Pack) {
        const PairConstants bare = {1e30F, 1e30F};
        const PerturbedForm bareForm = {form.isGapsys, ljCutOff, 0, 0, 0};
        return addStates(sum, &bare, task->softCore, bareForm, pairs, lambdas);
    }

    const LinearParts parts = linearPartsOf(task, form, pairs);
    const Real qqInA = loadLanes(pack->qq[0] + pairs.first),
               qqChange = loadLanes(pack->qq[1] + pairs.first) - qqInA;
    const Real qq = mulAdd(lambdas.coulomb, qqChange, qqInA);
    sum.forceOverR = qq * parts.coulomb.forceOverR;
    sum.coulomb = qq * parts.coulomb.energy;
    sum.excess = qq * parts.excess;
    sum.byCoulomb = qqChange * (parts.coulomb.energy + parts.excess);
    if (form.dispersionTerms > 0) {
        const Real inA = loadLanes(pack->meshC6[0] + pairs.first),
                   change = loadLanes(pack->meshC6[1] + pairs.first) - inA;
        const Real c6 = mulAdd(lambdas.vdw, change, inA);
        sum.forceOverR = mulAdd(c6, parts.dispersion.forceOverR, sum.forceOverR);
        sum.lennardJones = c6 * parts.dispersion.energy;
        sum.byVdw = change * parts.dispersion.energy;
    }
    return pack->kind == excludedPack
               ? sum
               : addStates(sum, &task->constants, task->softCore, form, pairs, lambdas);
}

END_KERNELS

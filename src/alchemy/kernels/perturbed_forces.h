// All the perturbed terms and pairs in one launch. The items are the terms, which take longest, and then the
// pairs of each pack that there is room for.
#pragma once

#include "alchemy/kernels/perturbed_pairs.h"
#include "alchemy/kernels/perturbed_sums.h"
#include "alchemy/kernels/perturbed_terms.h"

BEGIN_PACKED_KERNELS

/// A GPU's kernels are compiled for one form.
FUNCTION PerturbedForm formOf(const PerturbedTask* task)
{
#ifndef IS_GAPSYS
    return task->form;
#else
    const PerturbedForm form = {IS_GAPSYS,        LJ_ENDING,   COULOMB_TERMS,
                                DISPERSION_TERMS, SPLIT_TERMS, HAS_SLOPES};
    return form;
#endif
}

/// Whether the list has filled the pack of an item that follows the terms.
FUNCTION int hasPack(const PerturbedTask* task, int item, int foundCount)
{
    return item / itemsOfPack < task->fixedPackCount + foundCount;
}

/// Those of an item that has a pack. There are none if it has nothing in reach.
FUNCTION PackPairs pairsOfItemAt(const PerturbedTask* task, int item, GLOBAL const PairPack* packs,
                                 PeriodicBox box, GLOBAL const Float4* positions)
{
    const float reach2 = max(task->constants.coulombCutoff2, task->constants.ljCutoff2);
    PackPairs pairs =
        measurePairs(packs + item / itemsOfPack, item % itemsOfPack * pairsOfItem, reach2, box, positions);
    if (!areInReach(pairs, reach2)) pairs.count = 0;
    return pairs;
}

FUNCTION void applyTerm(const PerturbedTask* task, GLOBAL const PerturbedTerm* term, StepLambdas lambdas,
                        PeriodicBox box, GLOBAL const Float4* positions, GLOBAL const Float4* splinePieces,
                        PerturbedSums sums, GLOBAL Int64* totals, GLOBAL Status* status)
{
    Chain chain;
    const TermAtLambda value = termAt(term, lambdas, box, positions, splinePieces, &chain, status);
    const int isTether = term->form == tetherForm;
    const Float3 onLinks[3] = {chain.f1, chain.f2, chain.f3};
    UNROLL
    for (int link = 0; link < 3; ++link) {
        const ForceSum force = addForceTerm(noForceSum(), onLinks[link], term->atoms[link], status);
        addToAtom(sums, term->atoms[link + 1], force);
        if (!isTether) addToAtom(sums, term->atoms[link], lessForceSum(noForceSum(), force));
    }
    if (!task->wantVirial) return;
    SymmetricTensor virial = linkVirial(chain);
    if (isTether) virial.xy = virial.xz = virial.yz = 0;
    addTensorToTotal(totals, perturbedVirialSlot, virial);
    if (HAS_RARE_FORMS && term->form == angleToZForm)
        addAsymmetry(totals, perturbedAsymmetrySlot, chain.b1, chain.f1);
    addToTotal(totals, term->energySlot, value.energy);
    addToTotal(totals, term->isRestraint ? byRestraintSlot : byBondedSlot, value.byLambda);
}

FUNCTION void addPairEnergies(const PerturbedTask* task, PackPairs pairs, PairsAtLambda value,
                              GLOBAL const int* groupOfAtom, GLOBAL Int64* totals)
{
    Int64 excess = 0, byCoulomb = 0, byVdw = 0;
    for (int lane = 0; lane < pairs.count; ++lane) {
        const int one = groupOfAtom[pairs.pack->atom],
                  other = groupOfAtom[pairs.pack->partners[pairs.first + lane]];
        const int slot = firstGroupSlot + slotsOfGroupPair * (one * task->groupCount + other) +
                         (pairs.pack->kind == pair14Pack ? 2 : 0);
        addToTotal(totals, slot, inLane(value.coulomb, lane));
        addToTotal(totals, slot + 1, inLane(value.lennardJones, lane));
        excess += fixedTerm(totals, inLane(value.excess, lane));
        byCoulomb += tieredTerm(totals, byCoulombSlot, inLane(value.byCoulomb, lane));
        byVdw += tieredTerm(totals, byVdwSlot, inLane(value.byVdw, lane));
    }
    addFixedToTotal(totals, perturbedExcessSlot, excess);
    addFixedToTotal(totals, byCoulombSlot, byCoulomb);
    addFixedToTotal(totals, byVdwSlot, byVdw);
}

FUNCTION void applyPairs(const PerturbedTask* task, PackPairs pairs, Real forceOverR, PerturbedSums sums,
                         GLOBAL Int64* totals, GLOBAL Status* status)
{
    const Real x = forceOverR * pairs.dx, y = forceOverR * pairs.dy, z = forceOverR * pairs.dz;
    ForceSum reaction = noForceSum();
    for (int lane = 0; lane < pairs.count; ++lane) {
        const int partner = pairs.pack->partners[pairs.first + lane];
        const ForceSum force = addForceTerm(
            noForceSum(), makeFloat3(inLane(x, lane), inLane(y, lane), inLane(z, lane)), partner, status);
        addToAtom(sums, partner, force);
        reaction = lessForceSum(reaction, force);
    }
    addToAtom(sums, pairs.pack->atom, reaction);
    if (!task->wantVirial) return;
    FixedTensor virial = zeroFixedTensor();
    for (int lane = 0; lane < pairs.count; ++lane) {
        const Float3 d = makeFloat3(inLane(pairs.dx, lane), inLane(pairs.dy, lane), inLane(pairs.dz, lane));
        virial =
            addTensorTerm(totals, virial, addOuter(zeroTensor(), (-0.5F * inLane(forceOverR, lane)) * d, d));
    }
    addFixedTensorToTotal(totals, perturbedVirialSlot, virial);
}

KERNEL void perturbedForces(Items items, PerturbedTask task, GLOBAL const StepLambdas* RESTRICT ring,
                            GLOBAL const PerturbedTerm* RESTRICT terms, GLOBAL const PairPack* RESTRICT packs,
                            GLOBAL const int* RESTRICT foundCount, GLOBAL const int* RESTRICT groupOfAtom,
                            GLOBAL const int* RESTRICT placeOfAtom, GLOBAL const PeriodicBox* RESTRICT boxes,
                            GLOBAL const Float4* RESTRICT positions, GLOBAL ForceSum* forceSums,
                            GLOBAL Int64* totals, GLOBAL Status* status,
                            GLOBAL const Float4* RESTRICT splinePieces)
{
    const PerturbedSums sums = {forceSums, placeOfAtom, task.atomCount,
                                task.atomCount + threadNumber() * task.perturbedCount};
    const StepLambdas lambdas = lambdasNow(ring, status);
    const PeriodicBox box = *boxes;
    FOR_EACH_ITEM (item) {
        if (item < task.termCount) {
            applyTerm(&task, terms + item, lambdas, box, positions, splinePieces, sums, totals, status);
            continue;
        }
        if (!hasPack(&task, item - task.termCount, *foundCount)) continue;
        const PackPairs pairs = pairsOfItemAt(&task, item - task.termCount, packs, box, positions);
        if (pairs.count <= 0) continue;
        // Apart, so that the compiler can leave out the energies.
        applyPairs(&task, pairs, pairsAt(&task, formOf(&task), pairs, lambdas).forceOverR, sums, totals,
                   status);
        if (task.wantEnergies)
            addPairEnergies(&task, pairs, pairsAt(&task, formOf(&task), pairs, lambdas), groupOfAtom, totals);
    }
}

/// The derivative along a `direction` among the lambdas.
FUNCTION void addTermSlope(GLOBAL const PerturbedTerm* term, TermAtLambda value, StepLambdas direction,
                           GLOBAL Int64* totals, int slot)
{
    const float rate = term->isRestraint ? direction.restraint : direction.bonded;
    addFixedToTotal(totals, slot, tieredTerm(totals, slot, rate * value.byLambda));
}

FUNCTION void addPairSlopes(int count, PairsAtLambda value, StepLambdas direction, GLOBAL Int64* totals,
                            int slot)
{
    const Real slopes = direction.coulomb * value.byCoulomb + direction.vdw * value.byVdw;
    Int64 sum = 0;
    for (int lane = 0; lane < count; ++lane)
        sum += tieredTerm(totals, slot, inLane(slopes, lane));
    addFixedToTotal(totals, slot, sum);
}

/// The energy of the same items at the present lambdas, and then in each of `states`. Each has its tiers,
/// from `firstSlot` on. The items are there `shareCount` times, and take the states in turn. If the form
/// has slopes, each state's direction follows the `states`, and its slope follows the energies.
KERNEL void foreignEnergies(Items items, PerturbedTask task, int shareCount, int stateCount, int firstSlot,
                            GLOBAL const StepLambdas* RESTRICT states,
                            GLOBAL const StepLambdas* RESTRICT ring,
                            GLOBAL const PerturbedTerm* RESTRICT terms, GLOBAL const PairPack* RESTRICT packs,
                            GLOBAL const int* RESTRICT foundCount, GLOBAL const PeriodicBox* RESTRICT boxes,
                            GLOBAL const Float4* RESTRICT positions, GLOBAL Int64* totals,
                            GLOBAL Status* status, GLOBAL const Float4* RESTRICT splinePieces)
{
    const int itemCount = task.termCount + task.packRoom * itemsOfPack;
    const PeriodicBox box = *boxes;
    FOR_EACH_ITEM (any) {
        const int item = any % itemCount, isTerm = item < task.termCount;
        PackPairs pairs = {packs, 0, 0};
        if (!isTerm && hasPack(&task, item - task.termCount, *foundCount))
            pairs = pairsOfItemAt(&task, item - task.termCount, packs, box, positions);
        if (!isTerm && pairs.count <= 0) continue;
        for (int state = any / itemCount; state <= stateCount; state += shareCount) {
            const StepLambdas lambdas = state == 0 ? lambdasNow(ring, status) : states[state - 1];
            const int slot = firstSlot + state * TIER_COUNT;
            const int hasSlope = formOf(&task).hasSlopes && state > 0,
                      slopeSlot = slot + stateCount * TIER_COUNT;
            Int64 energy = 0;
            if (isTerm) {
                Chain chain;
                const TermAtLambda value =
                    termAt(terms + item, lambdas, box, positions, splinePieces, &chain, status);
                energy = tieredTerm(totals, slot, value.energy);
                if (hasSlope)
                    addTermSlope(terms + item, value, states[stateCount + state - 1], totals, slopeSlot);
            } else {
                const PairsAtLambda value = pairsAt(&task, formOf(&task), pairs, lambdas);
                for (int lane = 0; lane < pairs.count; ++lane)
                    energy += tieredTerm(totals, slot, inLane(value.coulomb + value.excess, lane)) +
                              tieredTerm(totals, slot, inLane(value.lennardJones, lane));
                if (hasSlope)
                    addPairSlopes(pairs.count, value, states[stateCount + state - 1], totals, slopeSlot);
            }
            addFixedToTotal(totals, slot, energy);
        }
    }
}

END_KERNELS

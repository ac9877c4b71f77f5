// The step of every atom outside a constraint network, in one launch that reads each array once. If a GPU
// compiles it with IS_STOCHASTIC, that is the whole step of stochastic dynamics.
#pragma once

#include "dynamics/kernels/atom_groups.h"
#include "dynamics/kernels/atom_traits.h"
#include "dynamics/kernels/impulse.h"
#include "dynamics/kernels/lincs.h"
#include "dynamics/kernels/lincs_review.h"
#include "dynamics/kernels/settle.h"
#include "gpu_utils/kernels/periodic_box.h"

#ifndef IS_STOCHASTIC
#define IS_STOCHASTIC 0
#endif

BEGIN_KERNELS

/// The arrays that a step works on.
STRUCT(StepArrays)
{
    GLOBAL Float4* positions;
    GLOBAL Float4* velocities;
    GLOBAL const Float4* forces;
    GLOBAL const PeriodicBox* box;
    GLOBAL Int64* totals;
    TurnRecords records;
    Impulses impulses;
};

STRUCT(Outcome)
{
    int fault, atom;
};

FUNCTION Outcome makeOutcome(int fault, int atom)
{
    const Outcome outcome = {fault, atom};
    return outcome;
}

FUNCTION void report(Outcome outcome, int stepTag, GLOBAL Status* status)
{
    if (outcome.fault == noFault) return;
    raiseFault(status, outcome.fault, outcome.atom);
    status->faultStepTag = stepTag;
}

FUNCTION Outcome advanceLooseAtom(StepArrays arrays, TimeStep step, int atom)
{
    const Float3 x = xyz(arrays.positions[atom]);
    const Float4 v = kick(step, arrays.velocities[atom], arrays.forces[atom]);
    if (!isPlausible(step, v)) return makeOutcome(causeOfSpeed(step, v, arrays.forces[atom]), atom);
    const Float4 mean = IS_STOCHASTIC ? meanOverImpulse(arrays.impulses, atom, v) : v;
    arrays.velocities[atom] = IS_STOCHASTIC ? afterImpulse(mean, v) : v;
    arrays.positions[atom] = drift(step, x, mean);
    return makeOutcome(noFault, atom);
}

/// Corrects the kicked velocities of a water if `isWater`, or else of a star: only that kind's shape is read.
/// Gives each arm as it was `before` the step, and its correction. False if the constraints can't be met.
FUNCTION int constrainGroup(TimeStep step, PeriodicBox box, int isWater, GLOBAL const WaterShape* water,
                            GLOBAL const StarShape* star, const Float3* x, Float4* v, Float3* before,
                            Float3* corrections)
{
    const int arms = isWater ? 2 : starArms;
    Float3 after[starArms];
    UNROLL
    for (int i = 0; i < arms; ++i) {
        before[i] = separation(box, x[0], x[1 + i]);
        after[i] = separationAfter(step, before[i], v[0], v[1 + i]);
    }
    const int isMet = isWater ? settle(*water, before, after, corrections)
                              : lincsStar(*star, step, v, before, after, corrections);

    Float3 ofCentre = makeFloat3(0, 0, 0);
    UNROLL
    for (int i = 0; i < arms; ++i) {
        v[1 + i] = correct(step, v[1 + i], corrections[i]);
        ofCentre -= corrections[i];
    }
    v[0] = correct(step, v[0], ofCentre);
    return isMet;
}

/// `members` holds the centre and then the tips, with the centre again for each that is absent.
FUNCTION Outcome advanceGroup(StepArrays arrays, TimeStep step, Int4 members, int isWater,
                              GLOBAL const WaterShape* water, GLOBAL const StarShape* star)
{
    const int arms = isWater ? 2 : starArms;
    const int atoms[1 + starArms] = {members.x, members.y, members.z, members.w};
    Float3 x[1 + starArms];
    Float4 v[1 + starArms];
    UNROLL
    for (int i = 0; i <= arms; ++i) {
        x[i] = xyz(arrays.positions[atoms[i]]);
        v[i] = kick(step, arrays.velocities[atoms[i]], arrays.forces[atoms[i]]);
    }
    UNROLL
    for (int i = 0; i <= arms; ++i)
        if (!isPlausible(step, v[i]))
            return makeOutcome(causeOfSpeed(step, v[i], arrays.forces[atoms[i]]), atoms[i]);

    Float3 before[starArms], corrections[starArms];
    if (!constrainGroup(step, *arrays.box, isWater, water, star, x, v, before, corrections))
        return makeOutcome(constraintFault, atoms[0]);
    Float4 kicked[1 + starArms];
    if (IS_STOCHASTIC) {
        UNROLL
        for (int i = 0; i <= arms; ++i) {
            kicked[i] = v[i];
            v[i] = meanOverImpulse(arrays.impulses, atoms[i], v[i]);
        }
        Float3 ofImpulse[starArms];
        if (!constrainGroup(step, *arrays.box, isWater, water, star, x, v, before, ofImpulse))
            return makeOutcome(constraintFault, atoms[0]);
    }
    if (!isWater && !reviewStar(step, arrays.records, star, atoms, v, before))
        return makeOutcome(constraintFault, atoms[0]);

    // The centre goes last, over what absent tips wrote in its place.
    UNROLL
    for (int i = arms; i >= 0; --i) {
        arrays.velocities[atoms[i]] = IS_STOCHASTIC ? afterImpulse(v[i], kicked[i]) : v[i];
        arrays.positions[atoms[i]] = drift(step, x[i], v[i]);
    }

    if (step.wantsVirial) {
        SymmetricTensor virial = zeroTensor();
        UNROLL
        for (int i = 0; i < arms; ++i)
            virial = addConstraintVirial(virial, step, before[i], corrections[i]);
        addTensorToTotal(arrays.totals, constraintVirialSlot, virial);
        UNROLL
        for (int i = 0; i < starArms; ++i)
            if (!isWater)
                addConstraintSlope(arrays.totals, step, star->ends[i],
                                   dot(before[i], corrections[i]) * inverseSqrt(dot(before[i], before[i])));
    }
    return makeOutcome(noFault, atoms[0]);
}

/// A link is reviewed by the rank of its first atom, unless both its atoms are frozen.
FUNCTION Outcome finishLink(StepArrays arrays, TimeStep step, int homeCount, Link link, Float4 axis,
                            int isStaged, GLOBAL const StagedAtom* staged)
{
    if (link.from >= homeCount || link.reducedMass == 0) return makeOutcome(noFault, link.from);
    const Float4 from = isStaged ? staged[link.from].position : arrays.positions[link.from];
    const Float4 to = isStaged ? staged[link.to].position : arrays.positions[link.to];
    const Float3 after = separation(*arrays.box, xyz(from), xyz(to));
    return makeOutcome(reviewLink(step, arrays.records, link, axis, after) ? noFault : constraintFault,
                       link.from);
}

/// A copy may go astray, which is no fault: see lincs_network.h.
FUNCTION Outcome takeStagedStep(StepArrays arrays, TimeStep step, int homeCount, int atom, StagedAtom next)
{
    if (!isPlausible(step, next.velocity))
        return makeOutcome(atom < homeCount ? constraintFault : noFault, atom);
    arrays.positions[atom] = next.position;
    arrays.velocities[atom] = next.velocity;
    return makeOutcome(noFault, atom);
}

/// `members` and `shapeOf` are by star and then by water. One more item, the last, counts the step. As that
/// one may run before or after another that meets a fault, the fault is marked with `stepTag`.
KERNEL void leapFrog(Items items, GroupRanges ranges, TimeStep step, int stepTag, int homeCount,
                     GLOBAL const Int4* RESTRICT members, GLOBAL const int* RESTRICT shapeOf,
                     GLOBAL const StarShape* RESTRICT starShapes,
                     GLOBAL const WaterShape* RESTRICT waterShapes, GLOBAL const int* RESTRICT looseAtoms,
                     GLOBAL const Link* RESTRICT links, GLOBAL const Float4* RESTRICT axes,
                     GLOBAL const int* RESTRICT stagedAtoms, GLOBAL const StagedAtom* RESTRICT staged,
                     GLOBAL Float4* RESTRICT positions, GLOBAL Float4* RESTRICT velocities,
                     GLOBAL const Float4* RESTRICT forces, GLOBAL const PeriodicBox* RESTRICT box,
                     GLOBAL Int64* totals, GLOBAL int* turnCount, GLOBAL Turn* turns, Int64 seed,
                     int bathCount, GLOBAL const Float2* RESTRICT forecast, GLOBAL const int* RESTRICT traits,
                     GLOBAL const int* RESTRICT globalNumbers, GLOBAL Status* status)
{
    const StepArrays arrays = {
        positions,
        velocities,
        forces,
        box,
        totals,
        {turnCount, turns, status},
        {seed, IS_STOCHASTIC ? runningStep(step, status) : 0, bathCount, forecast, traits, globalNumbers}};
    const int hasStopped = status->faultCount != 0;
    FOR_EACH_ITEM (item) {
        // These loads come first, so that a GPU waits for them together.
        const int group = item < ranges.watersEnd ? item : 0;
        const Int4 own = members[group];
        const int shape = shapeOf[group];
        if (hasStopped) continue;
        const int later = item + 48;
        if (ON_HOST && item >= ranges.watersEnd && later < ranges.looseEnd)
            PREFETCH(positions + looseAtoms[later - ranges.watersEnd], 1);
        Outcome outcome = makeOutcome(noFault, 0);
        if (item < ranges.starsEnd)
            outcome = advanceGroup(arrays, step, own, 0, waterShapes, starShapes + shape);
        else if (item < ranges.watersEnd)
            outcome = advanceGroup(arrays, step, own, 1, waterShapes + shape, starShapes);
        else if (item < ranges.looseEnd)
            outcome = advanceLooseAtom(arrays, step, looseAtoms[item - ranges.watersEnd]);
        else if (item < ranges.linksEnd)
            outcome = finishLink(arrays, step, homeCount, links[item - ranges.looseEnd],
                                 axes[item - ranges.looseEnd], ranges.stagedEnd > ranges.linksEnd, staged);
        else if (item < ranges.stagedEnd)
            outcome = takeStagedStep(arrays, step, homeCount, stagedAtoms[item - ranges.linksEnd],
                                     staged[stagedAtoms[item - ranges.linksEnd]]);
        else
            status->step += 1;
        report(outcome, stepTag, status);
    }
}

/// Runs before a step, and again after it, to undo what constraints have done along the frozen axes.
KERNEL void holdAtoms(Items items, int isAfter, GLOBAL HeldAtom* RESTRICT heldAtoms,
                      GLOBAL Float4* RESTRICT positions, GLOBAL Float4* RESTRICT velocities,
                      GLOBAL Float4* RESTRICT forces)
{
    FOR_EACH_ITEM (item) {
        const HeldAtom held = heldAtoms[item];
        const Float3 x = xyz(positions[held.atom]);
        const Float4 v = velocities[held.atom];
        velocities[held.atom] = withW(freePart(held.frozenAxes, xyz(v)), v.w);
        if (isAfter) {
            positions[held.atom] = withW(unlessFrozen(held.frozenAxes, x, makeFloat3(held.x, held.y, held.z)),
                                         positions[held.atom].w);
        } else {
            const HeldAtom here = {held.atom, held.frozenAxes, x.x, x.y, x.z};
            heldAtoms[item] = here;
            forces[held.atom] = withW(freePart(held.frozenAxes, xyz(forces[held.atom])), 0);
        }
    }
}

/// An atom stays in its image along the `unwrappedAxes`, and with `keepsFrozen` along those that it is frozen
/// along.
KERNEL void wrapIntoBox(Items items, int unwrappedAxes, int keepsFrozen, GLOBAL const int* RESTRICT traits,
                        GLOBAL Float4* RESTRICT positions, GLOBAL const PeriodicBox* RESTRICT box)
{
    FOR_EACH_ITEM (atom) {
        const Float3 x = xyz(positions[atom]);
        const int keptAxes = unwrappedAxes | (keepsFrozen ? frozenAxesOf(traits[atom]) : 0);
        positions[atom] = withW(translate(*box, x, freePart(keptAxes, imagesIntoBrick(*box, x))), 0);
    }
}

END_KERNELS

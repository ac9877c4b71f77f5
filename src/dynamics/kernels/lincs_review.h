// What LINCS has made of each constraint is looked at once, after its last pass.
#pragma once

#include "dynamics/kernels/atom_groups.h"
#include "dynamics/kernels/lincs.h"

BEGIN_KERNELS

/// Where turns are recorded: see TurnLog.
STRUCT(TurnRecords)
{
    GLOBAL int* count; ///< may pass turnCapacity
    GLOBAL Turn* turns;
    GLOBAL const Status* status;
};

/// The step that is running, which another item of this launch may have counted already.
FUNCTION Int64 runningStep(TimeStep step, GLOBAL const Status* status)
{
    const Int64 count = status->step;
    return (count % 2 != 0) == (step.stamp == 1) ? count : count - 1;
}

/// Squares that keep their sign spare it a root.
FUNCTION int hasTurnedTooFar(TimeStep step, Float3 before, Float3 after)
{
    const float product = fusedDot(before, after), least2 = step.leastCosine * fabs(step.leastCosine);
    return product * fabs(product) < least2 * fusedDot(before, before) * fusedDot(after, after);
}

FUNCTION int isOverstretched(TimeStep step, float length, Float3 after)
{
    const float longest = step.topStretch * length;
    return !(fusedDot(after, after) < longest * longest);
}

/// Records the constraint if it has turned too far from `before` to `after`. False if it is overstretched.
FUNCTION int reviewConstraint(TimeStep step, TurnRecords records, int from, int to, float length,
                              Float3 before, Float3 after)
{
    if (hasTurnedTooFar(step, before, after) && *records.count < turnCapacity) {
        const int place = atomicAddInt(records.count, 1);
        const float previous = sqrt(fusedDot(before, before)), current = sqrt(fusedDot(after, after));
        const float cosine = fusedDot(before, after) / (previous * current);
        const Turn turn = {runningStep(step, records.status), from, to, cosine, previous, current, length};
        if (place < turnCapacity) records.turns[place] = turn;
    }
    return !isOverstretched(step, length, after);
}

/// As reviewConstraint, for the arms of a star that are not wholly frozen. `v` is after the corrections.
FUNCTION int reviewStar(TimeStep step, TurnRecords records, GLOBAL const StarShape* star, const int* atoms,
                        const Float4* v, const Float3* before)
{
    // A small system's step waits for its slowest star, so the usual case takes a single branch.
    Float3 after[starArms];
    int isDoubtful = 0, isSound = 1;
    UNROLL
    for (int i = 0; i < starArms; ++i) {
        after[i] = separationAfter(step, before[i], v[0], v[1 + i]);
        isDoubtful |= (int)(star->lengths[i] > 0) & (hasTurnedTooFar(step, before[i], after[i]) |
                                                     isOverstretched(step, star->lengths[i], after[i]));
    }
    if (!isDoubtful) return 1;
    UNROLL
    for (int i = 0; i < starArms; ++i)
        if (star->lengths[i] > 0 && v[0].w + v[1 + i].w > 0)
            isSound &= reviewConstraint(step, records, atoms[0], atoms[1 + i], star->lengths[i], before[i],
                                        after[i]);
    return isSound;
}

/// As reviewConstraint, and also false if the link stays over 10% off its length. Lengths that contradict
/// each other give finite corrections, which never converge. `axis` is from lincsBeginPass.
FUNCTION int reviewLink(TimeStep step, TurnRecords records, Link link, Float4 axis, Float3 after)
{
    if (!reviewConstraint(step, records, link.from, link.to, link.length, axis.w * xyz(axis), after))
        return 0;
    const float slack = 0.1F * link.length;
    return fabs(axis.w - link.length) <= slack || fabs(sqrt(fusedDot(after, after)) - link.length) <= slack ||
           runningStep(step, records.status) < step.settledStep;
}

END_KERNELS

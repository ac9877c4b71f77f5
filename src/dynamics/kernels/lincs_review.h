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
FUNCTION Int64 runningStep(Stride stride, GLOBAL const Status* status)
{
    const Int64 step = status->step;
    return (step % 2 != 0) == (stride.stamp == 1) ? step : step - 1;
}

/// Squares that keep their sign spare it a root.
FUNCTION int hasTurnedTooFar(Stride stride, Float3 before, Float3 after)
{
    const float product = dot(before, after), least2 = stride.leastCosine * fabs(stride.leastCosine);
    return product * fabs(product) < least2 * dot(before, before) * dot(after, after);
}

FUNCTION int isOverstretched(Stride stride, float length, Float3 after)
{
    const float longest = stride.topStretch * length;
    return !(dot(after, after) < longest * longest);
}

/// Records the constraint if it has turned too far from `before` to `after`. False if it is overstretched.
FUNCTION int reviewConstraint(Stride stride, TurnRecords records, int from, int to, float length,
                              Float3 before, Float3 after)
{
    if (hasTurnedTooFar(stride, before, after) && *records.count < turnCapacity) {
        const int place = atomicAddInt(records.count, 1);
        const float previous = sqrt(dot(before, before)), current = sqrt(dot(after, after));
        const float cosine = dot(before, after) / (previous * current);
        const Turn turn = {runningStep(stride, records.status), from, to, cosine, previous, current, length};
        if (place < turnCapacity) records.turns[place] = turn;
    }
    return !isOverstretched(stride, length, after);
}

/// As reviewConstraint, for the arms of a star that are not wholly frozen. `v` is after the pulls.
FUNCTION int reviewStar(Stride stride, TurnRecords records, GLOBAL const StarShape* star, const int* atoms,
                        const Float4* v, const Float3* before)
{
    // A small system's step waits for its slowest star, so the usual case takes a single branch.
    Float3 after[starArms];
    int isDoubtful = 0, isSound = 1;
    UNROLL
    for (int i = 0; i < starArms; ++i) {
        after[i] = separationAfter(stride, before[i], v[0], v[1 + i]);
        isDoubtful |= (int)(star->lengths[i] > 0) & (hasTurnedTooFar(stride, before[i], after[i]) |
                                                     isOverstretched(stride, star->lengths[i], after[i]));
    }
    if (!isDoubtful) return 1;
    UNROLL
    for (int i = 0; i < starArms; ++i)
        if (star->lengths[i] > 0 && v[0].w + v[1 + i].w > 0)
            isSound &= reviewConstraint(stride, records, atoms[0], atoms[1 + i], star->lengths[i], before[i],
                                        after[i]);
    return isSound;
}

/// As reviewConstraint, and also false if the link stays over 10% off its length. Lengths that contradict
/// each other give finite pulls, which never converge. `axis` is from lincsBeginPass.
FUNCTION int reviewLink(Stride stride, TurnRecords records, Link link, Float4 axis, Float3 after)
{
    if (!reviewConstraint(stride, records, link.from, link.to, link.length, axis.w * xyz(axis), after))
        return 0;
    const float slack = 0.1F * link.length;
    return fabs(axis.w - link.length) <= slack || fabs(sqrt(dot(after, after)) - link.length) <= slack ||
           runningStep(stride, records.status) < stride.settledStep;
}

END_KERNELS

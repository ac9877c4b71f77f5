// From the atoms to the centres of their groups. Each group has one bundle of pooled sums.
#pragma once

#include "comm/kernels/pooled_sums.h"
#include "gpu_utils/kernels/arctangent.h"
#include "pull/kernels/weights.h"

BEGIN_KERNELS

/// Each group has two anchors, for even and odd steps, so that a step which is repeated finds its own again.
FUNCTION int anchorPlace(int group, Int64 step)
{
    return 2 * group + (int)(step & 1);
}

/// A rank that is alone can look at the PBC atom itself.
FUNCTION Float3 anchorOf(GroupPlan plan, int group, int isOnAtom, GLOBAL const Float4* positions,
                         GLOBAL const Float4* anchors, GLOBAL const Status* status)
{
    if (plan.kind != nearestCentre) return makeFloat3(0, 0, 0);
    return xyz(isOnAtom ? positions[plan.pbcAtom] : anchors[anchorPlace(group, status->step)]);
}

/// On several ranks, the one that has a PBC atom tells the others. `atoms` has -1 for those that are
/// elsewhere.
KERNEL void offerAnchors(Items items, SumParts shape, GLOBAL const int* RESTRICT atoms,
                         GLOBAL const Float4* RESTRICT positions, GLOBAL Int64* parts)
{
    FOR_EACH_ITEM (group) {
        if (atoms[group] < 0) continue;
        const Float4 x = positions[atoms[group]];
        addToPool(parts, shape, group * slotsInBundle, 0, bitsOfFloat(x.x));
        addToPool(parts, shape, group * slotsInBundle + 1, 0, bitsOfFloat(x.y));
        addToPool(parts, shape, group * slotsInBundle + 2, 0, bitsOfFloat(x.z));
    }
}

KERNEL void takeAnchors(Items items, SumParts shape, GLOBAL Int64* RESTRICT parts,
                        GLOBAL Float4* RESTRICT anchors)
{
    FOR_EACH_ITEM (group) {
        Int64 bits[slotsInBundle];
        takeBundle(parts, shape, group, bits);
        anchors[anchorPlace(group, 0)] = anchors[anchorPlace(group, 1)] =
            makeFloat4(floatOfBits((UInt)bits[0]), floatOfBits((UInt)bits[1]), floatOfBits((UInt)bits[2]), 0);
    }
}

KERNEL void anchorOnCentres(Items items, GLOBAL const Centre* RESTRICT centres,
                            GLOBAL Float4* RESTRICT anchors)
{
    FOR_EACH_ITEM (group)
        anchors[anchorPlace(group, 0)] = anchors[anchorPlace(group, 1)] =
            centres[group].anchor + centres[group].offset;
}

FUNCTION void addTerms(Int64* sums, float share, Float3 first, float second, Float3 third, float fourth)
{
    const float terms[slotsInBundle] = {first.x, first.y, first.z, second, third.x, third.y, third.z, fourth};
    UNROLL
    for (int k = 0; k < slotsInBundle; ++k)
        sums[k] += pooledTerm(share * terms[k]);
}

FUNCTION void addBundle(GLOBAL Int64* parts, SumParts shape, int bundle, int spread, const Int64* sums)
{
    UNROLL
    for (int k = 0; k < slotsInBundle; ++k)
        addToPool(parts, shape, bundle * slotsInBundle + k, spread, sums[k]);
}

/// Whether an atom at d from its anchor is about to jump to another image, along one of the axes.
FUNCTION int isAtRim(PeriodicBox box, int axes, Float3 d)
{
    const Float3 further = (1 / NEAR_HALF_BOX) * d;
    const Float3 jump = partAlong(axes, nearestSeparation(box, makeFloat3(0, 0, 0), further) - further);
    return dot(jump, jump) > 1e-6F;
}

/// A chunk with too few members is filled up with shares of zero. Unless it `hasVelocities`, those are not
/// read.
KERNEL void sumMembers(Items items, SumParts shape, int isOnAtom, int hasVelocities,
                       GLOBAL const Member* RESTRICT members, GLOBAL const GroupPlan* RESTRICT plans,
                       GLOBAL const Float4* anchors, GLOBAL const Float4* positions,
                       GLOBAL const Float4* velocities, GLOBAL const PeriodicBox* RESTRICT periodicBox,
                       GLOBAL Int64* parts, GLOBAL const Status* status)
{
    const PeriodicBox box = *periodicBox;
    FOR_EACH_ITEM (chunk) {
        const int first = chunk * membersInChunk, group = members[first].group;
        const GroupPlan plan = plans[group];
        const Float3 anchor = anchorOf(plan, group, isOnAtom, positions, anchors, status);
        Int64 sums[slotsInBundle] = {0, 0, 0, 0, 0, 0, 0, 0};
        for (int n = first; n < first + membersInChunk; ++n) {
            const Member own = members[n];
            if (own.share == 0) continue;
            const Float3 x = xyz(positions[own.atom]);
            const Float3 v = hasVelocities ? xyz(velocities[own.atom]) : makeFloat3(0, 0, 0);
            if (plan.kind == cosineCentre) {
                const Float2 p = phaseOf(box, plan.axes, x);
                const float speed = componentAlong(plan.axes, v);
                addTerms(sums, own.share, makeFloat3(p.x, p.y, p.x * p.x), p.x * p.y,
                         makeFloat3(p.x * speed, p.y * speed, 0), 0);
            } else {
                const Float3 d = plan.kind == nearestCentre ? nearestSeparation(box, anchor, x) : x;
                addTerms(sums, own.share, d, plan.kind == nearestCentre && isAtRim(box, plan.axes, d) ? 1 : 0,
                         v, 0);
            }
        }
        addBundle(parts, shape, group, chunk, sums);
    }
}

/// With the mean phase (C, S), the centre is at atan2(S, C), and its slope by an atom of phase (c, s) is the
/// atom's share times (C c + S s) / (C^2 + S^2).
FUNCTION void findCosineCentre(PeriodicBox box, GroupPlan plan, const float* sums, GLOBAL Centre* centre)
{
    const float turns = arctangent(sums[1], sums[0]) / (2 * HALF_TURN);
    const float inverse = 1 / max(sums[0] * sums[0] + sums[1] * sums[1], NEXT_TO_NOTHING);
    const float c = inverse * sums[0], s = inverse * sums[1], speed = c * sums[4] + s * sums[5];
    const float mobility = c * c * sums[2] + 2 * c * s * sums[3] + s * s * (1 - sums[2]);
    centre->offset = withW((turns - floor(turns)) * partAlong(plan.axes, heightsOf(box)), 0);
    centre->velocity =
        withW(partAlong(plan.axes, makeFloat3(speed, speed, speed)), mobility * plan.inverseMass);
    centre->shape = makeFloat4(c, s, 0, 0);
}

KERNEL void findCentres(Items items, SumParts shape, int isOnAtom, int isWatched,
                        GLOBAL Int64* RESTRICT parts, GLOBAL const GroupPlan* RESTRICT plans,
                        GLOBAL const Float4* anchors, GLOBAL const Float4* positions,
                        GLOBAL const PeriodicBox* RESTRICT box, GLOBAL Centre* RESTRICT centres,
                        int firstTrouble, GLOBAL Trouble* RESTRICT troubles, GLOBAL const Status* status)
{
    FOR_EACH_ITEM (group) {
        const GroupPlan plan = plans[group];
        const Float3 anchor = anchorOf(plan, group, isOnAtom, positions, anchors, status);
        float sums[slotsInBundle];
        takeFromPool(parts, shape, group, sums);
        GLOBAL Centre* centre = centres + group;
        centre->anchor = withW(anchor, 0);
        centre->force = makeFloat4(0, 0, 0, 0);
        if (plan.kind == cosineCentre) {
            findCosineCentre(*box, plan, sums, centre);
            continue;
        }
        centre->offset = makeFloat4(sums[0], sums[1], sums[2], 0);
        centre->velocity = makeFloat4(sums[4], sums[5], sums[6], plan.inverseMass);
        if (isWatched && sums[3] > 0)
            noteTrouble(troubles + firstTrouble + group, status->step,
                        sums[3] > MOST_MASS_AT_RIM ? groupTooWide : groupTouchesImage, 0, sums[3], 0);
    }
}

/// A cylinder's axis goes through the pulled group. Its atoms are taken in the images that are nearest to
/// this point of the axis: where the reference value puts their centre, or else level with that of their
/// whole group.
FUNCTION Float3 baseOfCylinder(PeriodicBox box, GroupPlan plan, GLOBAL const CoordinatePlan* coordinate,
                               GLOBAL const Centre* centres, GLOBAL const float* references)
{
    GLOBAL const Centre* pulled = centres + coordinate->groups[1];
    const Float3 axis = xyz(coordinate->direction), zero = makeFloat3(0, 0, 0);
    const float height = coordinate->type == externalPull
                             ? dot(axis, vectorBetween(box, centres + plan.wholeGroup, pulled, zero, zero))
                             : references[plan.coordinate];
    return xyz(pulled->anchor + pulled->offset) - height * axis;
}

/// The cylinders are the groups from `firstCylinder` on.
KERNEL void sumCylinders(Items items, PullTask task, SumParts shape, int firstCylinder,
                         GLOBAL const Member* RESTRICT members, GLOBAL const GroupPlan* RESTRICT plans,
                         GLOBAL const CoordinatePlan* RESTRICT coordinates,
                         GLOBAL const float* RESTRICT forecast, GLOBAL const Centre* RESTRICT centres,
                         GLOBAL const Float4* RESTRICT positions,
                         GLOBAL const PeriodicBox* RESTRICT periodicBox, GLOBAL Int64* parts,
                         GLOBAL const Status* status)
{
    const PeriodicBox box = *periodicBox;
    GLOBAL const float* references = referencesAt(forecast, task.coordinateCount, status->step);
    FOR_EACH_ITEM (chunk) {
        const int first = chunk * membersInChunk, group = members[first].group;
        const GroupPlan plan = plans[group];
        const Float3 base = baseOfCylinder(box, plan, coordinates + plan.coordinate, centres, references);
        const Float3 axis = xyz(coordinates[plan.coordinate].direction);
        Int64 sums[slotsInBundle] = {0, 0, 0, 0, 0, 0, 0, 0};
        for (int n = first; n < first + membersInChunk; ++n) {
            const InCylinder atom =
                placeInCylinder(box, base, axis, task.inverseRadius2, xyz(positions[members[n].atom]));
            if (atom.weight > 0)
                addTerms(sums, members[n].share, atom.slope, atom.weight, atom.height * atom.slope,
                         atom.height * atom.weight);
        }
        addBundle(parts, shape, group - firstCylinder, chunk, sums);
    }
}

KERNEL void findCylinderCentres(Items items, PullTask task, SumParts shape, int firstCylinder,
                                GLOBAL Int64* RESTRICT parts, GLOBAL const GroupPlan* RESTRICT plans,
                                GLOBAL const CoordinatePlan* RESTRICT coordinates,
                                GLOBAL const float* RESTRICT forecast, GLOBAL const PeriodicBox* RESTRICT box,
                                GLOBAL Centre* centres, GLOBAL Trouble* RESTRICT troubles,
                                GLOBAL const Status* status)
{
    GLOBAL const float* references = referencesAt(forecast, task.coordinateCount, status->step);
    FOR_EACH_ITEM (cylinder) {
        const int group = firstCylinder + cylinder;
        const GroupPlan plan = plans[group];
        float sums[slotsInBundle];
        takeFromPool(parts, shape, cylinder, sums);
        if (sums[3] <= 0)
            noteTrouble(troubles + task.coordinateCount + group, status->step, groupWithoutWeight, 0, 0, 0);
        const float inverseWeight = sums[3] > 0 ? 1 / sums[3] : 0, height = inverseWeight * sums[7];
        const Float3 axis = xyz(coordinates[plan.coordinate].direction);
        const Float3 slope = makeFloat3(sums[0], sums[1], sums[2]),
                     moment = makeFloat3(sums[4], sums[5], sums[6]);
        centres[group].anchor =
            withW(baseOfCylinder(*box, plan, coordinates + plan.coordinate, centres, references), 0);
        centres[group].offset = withW(height * axis, 0);
        centres[group].shape = withW(axis, inverseWeight);
        centres[group].lean = withW(inverseWeight * (moment - height * slope), 0);
    }
}

END_KERNELS

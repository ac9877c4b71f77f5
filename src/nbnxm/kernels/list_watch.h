// Proves that the lists still hold every pair within the cut-off, or says what they need.
//
// Let the box have changed by the linear map M since a list was made with radius R, and let each atom be
// within u of where M would have carried it. A pair that the list lacks is then at least R (1 - |M - 1|) - 2
// u apart. The inner list lacks only what the outer one lacks, or what was beyond its own radius at the
// pruning.
#pragma once

#include "gpu_utils/kernels/periodic_box.h"
#include "gpu_utils/kernels/status.h"
#include "nbnxm/kernels/list_layout.h"

BEGIN_KERNELS

/// When a list was made.
STRUCT(ListOrigin)
{
    PeriodicBox box;
    Float4 radius; ///< in x, nm
};

/// Flags. Pruning reads the first.
enum { needsPruning, needsSearch, listNeedCount };

FUNCTION PeriodicBox boxOfShifts(GLOBAL const Float4* shifts)
{
    const Float3 a = xyz(shifts[centralShift + 1]), b = xyz(shifts[centralShift + shiftsAlongA]),
                 c = xyz(shifts[centralShift + shiftsAlongA * shiftsAlongB]);
    const PeriodicBox box = {withW(a, 1 / a.x), withW(b, 1 / b.y), withW(c, 1 / c.z)};
    return box;
}

/// M x
FUNCTION Float3 carried(PeriodicBox from, PeriodicBox to, Float3 x)
{
    return translate(to, makeFloat3(0, 0, 0), fractionsOfBox(from, x));
}

FUNCTION float squaredMove(PeriodicBox from, PeriodicBox to, Float3 then, Float3 now)
{
    const Float3 u = now - carried(from, to, then);
    return dot(u, u);
}

/// The square of the greatest u that the list allows, or a negative number. Frobenius's norm bounds |M - 1|.
FUNCTION float squaredLeeway(ListOrigin origin, PeriodicBox box, float cutoff)
{
    const Float3 x = makeFloat3(1, 0, 0), y = makeFloat3(0, 1, 0), z = makeFloat3(0, 0, 1);
    const float strain = sqrt(squaredMove(origin.box, box, x, x) + squaredMove(origin.box, box, y, y) +
                              squaredMove(origin.box, box, z, z));
    // The search's shifts reach no further than a height of the box.
    const float radius = min(min(origin.radius.x, origin.box.a.x), min(origin.box.b.y, origin.box.c.z));
    const float leeway = 0.5F * (radius * (1 - strain) - cutoff);
    return leeway * fabs(leeway);
}

/// True too for a position that is not a number.
FUNCTION int hasOutrun(ListOrigin origin, PeriodicBox box, float cutoff, Float4 then, Float4 now)
{
    return !(squaredMove(origin.box, box, xyz(then), xyz(now)) <= squaredLeeway(origin, box, cutoff));
}

FUNCTION ListOrigin originNow(GLOBAL const Float4* shifts, float radius)
{
    const ListOrigin origin = {boxOfShifts(shifts), makeFloat4(radius, 0, 0, 0)};
    return origin;
}

/// An item is a slot.
KERNEL void noteListOrigin(Items items, float radius, GLOBAL const Float4* RESTRICT shifts,
                           GLOBAL const Float4* RESTRICT positions, GLOBAL ListOrigin* RESTRICT origin,
                           GLOBAL Float4* RESTRICT positionsThen)
{
    FOR_EACH_ITEM (slot) {
        positionsThen[slot] = positions[slot];
        if (slot == 0) *origin = originNow(shifts, radius);
    }
}

/// The proof holds for a list that was made from any positions at all. So if a pruning `isDue`, it is given
/// those that the atoms are heading for, as far ahead as it can bear, and lasts nearly twice as long. An item
/// is a slot.
KERNEL void anticipateAtoms(Items items, float radius, float cutoff, GLOBAL const int* RESTRICT isDue,
                            GLOBAL const Float4* RESTRICT shifts, GLOBAL const Float4* RESTRICT positions,
                            GLOBAL Float4* RESTRICT lastPositions, GLOBAL ListOrigin* RESTRICT origin,
                            GLOBAL Float4* RESTRICT positionsThen)
{
    const float stepsAhead = 4, longestLead = 0.48F * (radius - cutoff);
    FOR_EACH_ITEM (slot) {
        const Float4 x = positions[slot];
        if (*isDue != 0) {
            const Float3 move = xyz(x) - xyz(lastPositions[slot]);
            const float length = sqrt(dot(move, move));
            const float scale = stepsAhead * length <= longestLead ? stepsAhead : longestLead / length;
            positionsThen[slot] = withW(xyz(x) + scale * move, x.w);
            if (slot == 0) *origin = originNow(shifts, radius);
        }
        lastPositions[slot] = x;
    }
}

/// An item is a home slot. A position that is not a number needs a search, which reports it.
KERNEL void watchLists(Items items, float cutoff, int raisesFault, GLOBAL const Float4* RESTRICT shifts,
                       GLOBAL const int* RESTRICT atomInSlot, GLOBAL const Float4* RESTRICT positions,
                       GLOBAL const ListOrigin* RESTRICT search, GLOBAL const Float4* RESTRICT atSearch,
                       GLOBAL const ListOrigin* RESTRICT pruning, GLOBAL const Float4* RESTRICT atPruning,
                       GLOBAL int* needs, GLOBAL Status* status)
{
    const PeriodicBox box = boxOfShifts(shifts);
    const ListOrigin outer = *search, inner = *pruning;
    const float outerLeeway2 = squaredLeeway(outer, box, cutoff),
                innerLeeway2 = squaredLeeway(inner, box, cutoff);
    FOR_EACH_ITEM (slot) {
        if (atomInSlot[slot] < 0) continue;
        const Float3 x = xyz(positions[slot]);
        if (!(squaredMove(inner.box, box, xyz(atPruning[slot]), x) <= innerLeeway2))
            atomicOrInt(needs + needsPruning, 1);
        if (squaredMove(outer.box, box, xyz(atSearch[slot]), x) <= outerLeeway2) continue;
        atomicOrInt(needs + needsSearch, 1);
        if (raisesFault) raiseFault(status, staleListFault, noAtom);
    }
}

END_KERNELS

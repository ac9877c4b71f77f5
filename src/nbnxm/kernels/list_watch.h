// Proves that the lists still hold every pair within the cut-off, or says what they need.
//
// Let the box have changed by the linear map M since a list was made with radius R, and let each atom be
// within u of where M would have carried it. A pair that the list lacks is then at least R (1 - |M - 1|) - 2
// u apart. The inner list lacks only what the outer one lacks, or what was beyond its own radius at the
// pruning.
//
// The proof holds for a list that was made from any positions at all. So a pruning may be given those that
// the atoms are heading for, as far ahead as it can bear, and then lasts about half as long again.
#pragma once

#include "gpu_utils/kernels/status.h"
#include "nbnxm/kernels/slot_position.h"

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

/// The greatest u that the list allows, which may be negative. Frobenius's norm bounds |M - 1|.
FUNCTION float leewayOf(ListOrigin origin, PeriodicBox box, float cutoff)
{
    const Float3 x = makeFloat3(1, 0, 0), y = makeFloat3(0, 1, 0), z = makeFloat3(0, 0, 1);
    const float strain = sqrt(squaredMove(origin.box, box, x, x) + squaredMove(origin.box, box, y, y) +
                              squaredMove(origin.box, box, z, z));
    // The search's shifts reach no further than a height of the box.
    const float radius = min(min(origin.radius.x, origin.box.a.x), min(origin.box.b.y, origin.box.c.z));
    return 0.5F * (radius * (1 - strain) - cutoff);
}

/// Unless it `isDue`, it does nothing. An item is a slot.
KERNEL void noteListOrigin(Items items, float radius, GLOBAL const int* RESTRICT isDue,
                           GLOBAL const Float4* RESTRICT shifts, GLOBAL const Float4* RESTRICT positions,
                           GLOBAL ListOrigin* RESTRICT origin, GLOBAL Float4* RESTRICT positionsThen)
{
    if (*isDue == 0) return;
    FOR_EACH_ITEM (slot) {
        positionsThen[slot] = positions[slot];
        if (slot != 0) continue;
        const ListOrigin now = {boxOfShifts(shifts), makeFloat4(radius, 0, 0, 0)};
        *origin = now;
    }
}

/// What the lists are watched against, in one computation.
STRUCT(Watch)
{
    PeriodicBox box, atSearch, atPruning;
    float outerLeeway, innerLeeway; ///< nm
    float longestLead;              ///< nm, that the next pruning can bear
};

FUNCTION Watch watchOf(PeriodicBox box, ListOrigin search, ListOrigin pruning, float cutoff, float nextRadius)
{
    const Watch watch = {box,
                         search.box,
                         pruning.box,
                         leewayOf(search, box, cutoff),
                         leewayOf(pruning, box, cutoff),
                         0.48F * (nextRadius - cutoff)};
    return watch;
}

/// It is read apart, so that a GPU waits for it together with the atom's new position.
STRUCT(SlotPast)
{
    Float4 position, atSearch, atPruning;
    Float4 move; ///< the last, if w is 1
};

/// To the middle of the atom's path in the next four steps, if its acceleration stays the same. Looking
/// further ahead fails for the fastest atoms, which vibrate.
FUNCTION Float3 leadOf(Float3 move, Float4 lastMove, float longestLead)
{
    const Float3 lead = 2.0F * move + (5.0F * lastMove.w) * (move - xyz(lastMove));
    const float length = sqrt(dot(lead, lead));
    if (!(dot(move, move) > 0)) return makeFloat3(0, 0, 0);
    return length <= longestLead ? lead : (longestLead / length) * lead;
}

/// For an atom that is now at x: raises the flags of what the lists need, and writes its `move` and where it
/// is heading. Lists that need a search need pruning too, and so do those of a position that is not a number,
/// which the search reports. Returns the square of the share of the outer list's leeway that it has used up,
/// which is 1 only if a search is needed.
FUNCTION float watchAtom(Watch w, SlotPast past, Float4 x, GLOBAL Float4* move, GLOBAL Float4* ahead,
                         GLOBAL int* needs)
{
    const float outer2 = squaredMove(w.atSearch, w.box, xyz(past.atSearch), xyz(x)),
                room2 = w.outerLeeway * fabs(w.outerLeeway);
    const float inner2 = squaredMove(w.atPruning, w.box, xyz(past.atPruning), xyz(x));
    const int isStale = !(outer2 <= room2);
    if (isStale) atomicOrInt(needs + needsSearch, 1);
    if (isStale || !(inner2 <= w.innerLeeway * fabs(w.innerLeeway))) atomicOrInt(needs + needsPruning, 1);

    const Float3 step = xyz(x) - xyz(past.position);
    *move = withW(step, 1);
    *ahead = withW(xyz(x) + leadOf(step, past.move, w.longestLead), x.w);
    return isStale ? 1 : outer2 > 0.25F * room2 ? fmin(outer2 / room2, 0.999F) : 0;
}

/// Takes the place of `followAtoms`, or of `followAtomsExactly` if there is a `leastUnit`. `mostUsed` keeps
/// the bits of the greatest result of `watchAtom`.
KERNEL void
followAndWatchAtoms(Items items, int slotCount, float cutoff, float nextRadius, float leastUnit,
                    int raisesFault, GLOBAL const PeriodicBox* RESTRICT periodicBox,
                    GLOBAL const Float4* RESTRICT positions, GLOBAL const int* RESTRICT atomInSlot,
                    GLOBAL const Float4* RESTRICT imagesAndCharges,
                    GLOBAL Float4* RESTRICT positionsAndCharges, GLOBAL Float4* RESTRICT shifts,
                    GLOBAL Float4* RESTRICT fixedPositions, GLOBAL Float4* RESTRICT fixedShifts,
                    GLOBAL const ListOrigin* RESTRICT search, GLOBAL const Float4* RESTRICT atSearch,
                    GLOBAL const ListOrigin* RESTRICT pruning, GLOBAL const Float4* RESTRICT atPruning,
                    GLOBAL Float4* RESTRICT moves, GLOBAL Float4* RESTRICT ahead, GLOBAL int* needs,
                    GLOBAL int* mostUsed, GLOBAL Status* status)
{
    const PeriodicBox box = *periodicBox;
    const FixedBox fixedBox = fixedBoxOf(box, leastUnit);
    const Watch watch = watchOf(box, *search, *pruning, cutoff, nextRadius);
    const float usedBefore = ON_HOST ? 0 : floatOfBits((UInt)*mostUsed); // it spares a GPU most atomics
    FOR_EACH_ITEM (slot) {
        prefetchAfter(slot, slotCount, positions, atomInSlot, positionsAndCharges);
        if (slot >= slotCount) {
            const int shift = slot - slotCount;
            shifts[shift] = shiftVector(box, shift);
            if (leastUnit > 0) fixedShifts[shift] = fixedShift(fixedBox, shift);
            continue;
        }
        const int atom = atomInSlot[slot];
        const Float4 own = imagesAndCharges[slot];
        const SlotPast past = {positionsAndCharges[slot], atSearch[slot], atPruning[slot], moves[slot]};
        if (atom < 0) continue;
        const Float4 x = leastUnit > 0
                             ? fixedImage(box, fixedBox, positions[atom], own, fixedPositions + slot)
                             : sortedImage(box, positions[atom], own);
        positionsAndCharges[slot] = x;
        const float used = watchAtom(watch, past, x, moves + slot, ahead + slot, needs);
        if (used > usedBefore) atomicMaxInt(mostUsed, (int)bitsOfFloat(used));
        if (used == 1 && raisesFault) raiseFault(status, staleListFault, noAtom);
    }
}

END_KERNELS

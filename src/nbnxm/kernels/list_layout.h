// The pair list as every back end sees it.
//
// Atoms sit in slots, a cluster to every `clusterSize` of them. Each cluster has a row, which lists what
// its atoms (the i-atoms) meet. The outer list names whole clusters. Pruning packs it into the inner
// list, of single j-atoms. Each pair of atoms is in one row only.
//
// Halo clusters, whose atoms are at home on another rank, follow the home clusters. They have rows, but
// are in no row themselves.
#pragma once

#include "gpu_utils/kernels/totals.h"

BEGIN_KERNELS

// A shift is one of the periodic images in range: up to 3 box vectors a, 2 of b and 1 of c, either way.
enum { shiftsAlongA = 7, shiftsAlongB = 5, shiftCount = 105, centralShift = 52 };

/// The numbers of box vectors in a shift.
FUNCTION Float3 imagesOfShift(int shift)
{
    const int a = shift % shiftsAlongA - shiftsAlongA / 2;
    const int b = shift / shiftsAlongA % shiftsAlongB - shiftsAlongB / 2;
    const int c = shift / (shiftsAlongA * shiftsAlongB) - 1;
    return makeFloat3((float)a, (float)b, (float)c);
}

/// A bit for each shift.
STRUCT(ShiftSet)
{
    UInt words[4];
};

// An entry is a j-atom's slot, below the shift that is added to its position.
enum { slotBits = 25, slotLimit = 1 << slotBits };

// clang-format off
FUNCTION UInt makeEntry(int slot, int shift) { return (UInt)shift << slotBits | (UInt)slot; }
FUNCTION int slotOf(UInt entry) { return (int)(entry & (slotLimit - 1)); }
FUNCTION int shiftOf(UInt entry) { return (int)(entry >> slotBits); }
// clang-format on

/// Unused slots hold no charge and no LJ, at this distance along each axis. They are never listed as j-atoms.
#define FAR_AWAY 1e6F

/// Bit k of each set stands for the j-atom `firstEntry + k`.
STRUCT(ClusterPair)
{
    UInt firstEntry;
    unsigned char withLj, withoutLj; ///< the j-atoms that pruning chooses from
    unsigned char masked;            ///< those that the search has already put in the inner list
    unsigned char padding;
};

// In the mask of a j-atom, bit i says that it interacts with i-atom i. Bit `countedBit + i` says that this
// row counts the pair: one that is counted and does not interact is an exclusion.
enum { countedBit = 8 };

/// A row's part of the inner list starts at `entryBegin`, and is laid out as
///
///     masks | masked j-atoms | j-atoms with LJ | room | j-atoms without LJ | room
///
/// There is one mask for each masked j-atom. The search writes both, and pruning writes the rest. On the
/// host the rest has no room here: each thread packs its rows into a list of its own.
STRUCT(Row)
{
    Int64 pairBegin, entryBegin;
    int pairCount;
    int maskedCount;
    int ljRoom;                      ///< the length of "j-atoms with LJ | room"
    int ljAtoms;                     ///< the first this many i-atoms have LJ, and the others have none
    int withLjCount, withoutLjCount; ///< set by pruning; until then, a GPU has the room for the second here
};

/// Pruning keeps a j-atom that is within the first of these of an i-atom with which it has LJ, or within the
/// second of any. In nm.
STRUCT(PruningRadii)
{
    float withLj, withoutLj;
};

/// The slots of the Totals that pair kernels add to. The virial's hold the sum over pairs of r (x) F.
/// A shift's three hold the force on the j-atoms that were listed with it; the central one's are left alone.
enum {
    ljEnergySlot,
    coulombEnergySlot,
    splitEnergySlot, ///< see PairResult
    pairVirialSlot,
    shiftForceSlot = pairVirialSlot + symmetricTensorSlots,
    pairSlotCount = shiftForceSlot + 3 * shiftCount
};

// Forces are summed in fixed point, so that their order does not matter. A contribution below
// SMALL_FORCE goes to a 32-bit sum, which has room for 32 of the largest, and the rare others to a
// 64-bit sum. One that is not below LARGEST_FORCE is a fault. In kJ/mol/nm.
#define FORCE_SCALE 0x1p14F
#define SMALL_FORCE 0x1p12F
#define LARGEST_FORCE 0x1p40F

/// The whole sum of a slot. After a fault, x is FAULTY_SUM.
STRUCT(FixedForce)
{
    Int64 x, y, z;
};
#define FAULTY_SUM ((Int64)1 << 62)

/// Of a force that is already scaled.
FUNCTION FixedForce toFixedForce(Float3 f)
{
    FixedForce fixed = {FAULTY_SUM, 0, 0};
    if (fabs(f.x) + fabs(f.y) + fabs(f.z) < LARGEST_FORCE * FORCE_SCALE) {
        fixed.x = roundToInt64(f.x);
        fixed.y = roundToInt64(f.y);
        fixed.z = roundToInt64(f.z);
    }
    return fixed;
}

// A 32-bit sum in the outer half of its range is a fault. One that has wrapped around into the inner half is
// caught on steps with energies, the first among them, when each contribution also adds this coarse checksum.
#define CHECKSUM_OF(x, y, z) (((x) + 3.0F * (y) + 9.0F * (z)) * 0x1p-18F)

FUNCTION int hasOverflowed(int x, int y, int z, int isChecked, int checksum)
{
    return max(max(x, y), z) > 1 << 30 || min(min(x, y), z) < -(1 << 30) ||
           (isChecked && fabs(CHECKSUM_OF((float)x, (float)y, (float)z) - (float)checksum) > 0x1p13F);
}

FUNCTION void addShiftForce(GLOBAL Int64* totals, int shift, FixedForce force)
{
    if (shift == centralShift || force.x == FAULTY_SUM) return;
    const Int64 scale = (Int64)(TOTAL_SCALE / FORCE_SCALE);
    const int slot = shiftForceSlot + 3 * shift, stripe = threadNumber() % totalStripes;
    const float size = fabs((float)force.x) + fabs((float)force.y) + fabs((float)force.z);
    if (size >= LARGEST_TERM * FORCE_SCALE) {
        refuseTerm(totals);
        return;
    }
    atomicAddInt64(totals + totalIndex(slot, stripe), force.x * scale);
    atomicAddInt64(totals + totalIndex(slot + 1, stripe), force.y * scale);
    atomicAddInt64(totals + totalIndex(slot + 2, stripe), force.z * scale);
}

END_KERNELS

// What the kernels of a batch know of each structure and of each atom.
#pragma once

#include "gpu_utils/kernels/totals.h"

BEGIN_KERNELS

/// The kinds of item that launches run over. A share is a part of one atom's sums.
enum { atomItems, waveItems, shareItems, itemKinds };

/// The plan of one structure's Ewald sum, in the caller's axes. An axis that is not periodic has zeros.
STRUCT(Structure)
{
    Float4 basis[3]; ///< reduced, in nm. Each w is how many cells the cut-off reaches along that vector
    Float4 waves[3]; ///< the reciprocal basis, with its 2 pi, in 1/nm
    Float4 normal;   ///< of a slab, whose third axis is the open one
    int highestWave[3];
    int first[itemKinds]; ///< of each kind of item, in the batch
    int atomCount, waveCount, sharesPerAtom;
    int periodicAxes;           ///< 3, 2 or 0
    float beta;                 ///< the split, in 1/nm; zero for a molecule
    float cutoff2, waveCutoff2; ///< nm^2 and 1/nm^2
    float inverseSize;          ///< of the cell's volume, or of a slab's area
};

/// An atom. Whole numbers wrap round the cell exactly, and so do the phases of the waves.
STRUCT(Site)
{
    Int4 turns;  ///< its coordinates along the basis, in units of 2^-32 cells
    Float4 rest; ///< its place along the open axes, from the structure's first atom. w is its charge
};

/// What all charges, or a share of them, give a unit charge at one atom. Coulomb's constant is left out.
STRUCT(Field)
{
    float potential;        ///< e/nm
    float x, y, z;          ///< minus its gradient
    SymmetricTensor strain; ///< its slope with strain
};

/// A fault is one int: its kind, and below that the atom. The greatest is the one to report.
enum { overlapFound = 1, badChargeFound, badPositionFound };
enum { faultAtomBits = 28, mostBatchAtoms = (1 << faultAtomBits) - 1 };

/// `faults` has that of the whole batch, and then one for each structure.
FUNCTION void noteFault(GLOBAL int* faults, int structure, int kind, int atom)
{
    const int fault = kind << faultAtomBits | (mostBatchAtoms - atom);
    atomicMaxInt(faults, fault);
    atomicMaxInt(faults + 1 + structure, fault);
}

FUNCTION int structureOfItem(GLOBAL const Structure* structures, int structureCount, int kind, int item)
{
    int low = 0, high = structureCount;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        if (structures[middle].first[kind] <= item)
            low = middle;
        else
            high = middle;
    }
    return low;
}

END_KERNELS

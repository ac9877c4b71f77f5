// The loops over a patch's rows. Each runs at the best SIMD level that the CPU has.
#pragma once

#include "nbnxm/simd/force_sums.h"

namespace quadrille::simd {

constexpr int wordsPerCacheLine = 16;
constexpr int listPrefetchDistance = 48 * wordsPerCacheLine; ///< beyond a row's end, which is read first

constexpr int mostTypesInRegisters = 4 * mostLanes;

/// Fills the patch's inner list, and its rows' counts. It uses up the patch's positions.
void pruneRows(Patch& patch, PairList& list, PruningRadii radii, bool hasAtomsWithoutLj);

/// What the force loop reads and writes, beside the patch.
struct ForceTask {
    PairVariant variant;
    PairConstants constants;
    const Float2* ljTable; ///< with one more entry after it, for wide loads
    /// Null, or that table in fixed-point units: for each type, room for so many C6 and then as many C12.
    const float* ljRows;
    const Clusters& clusters;
    const PairList& list;
    PairOutputs outputs;
    ForceSums& sums;
    Status* status;
    Int64* totals;
};

/// Adds to the patch's force sums, and to the task's sums and totals.
void computeRows(Patch& patch, const ForceTask& task);

/// The same on a reproducible device, where the patch holds fixed coordinates.
void computeRowsExactly(Patch& patch, const ForceTask& task);

// For the force loops: these add the forces of some lanes to the 64-bit sums.

/// In fixed-point units.
struct ForceLanes {
    std::array<float, mostLanes> x, y, z;
};

void addLargeForces(const Patch& patch, const ForceTask& task, UInt lanes, const UInt* places,
                    const ForceLanes& forces);
/// Those, and their opposites on an i-atom.
void addLargePairs(const Patch& patch, const ForceTask& task, UInt iPlace, UInt lanes, const UInt* places,
                   const ForceLanes& forces);
/// Here the lanes hold the bits of integers.
void addLargeSums(const Patch& patch, const ForceTask& task, UInt lanes, const UInt* places,
                  const ForceLanes& sums);

} // namespace quadrille::simd

// One thread's share of the pair list, with its own copy of the atoms that those rows meet.
//
// The copy is made in blocks of slots, one for each periodic image that is met, with the shift already
// added. So the hot loops know nothing of shifts, threads write to no common memory, and a thread's cost
// follows the size of its share rather than that of the system.
#pragma once

#include "gpu_utils/host_device.h"
#include "nbnxm/pair_kernels.h"

#include <cstdlib>

namespace quadrille::simd {

constexpr int clusterSize = 4;
constexpr int blockSize = 16; ///< slots
constexpr int mostLanes = 16;

/// An atom of a patch is named by its place: twice its index, as x86 scales an index by 8 bytes at most.
constexpr UInt placesPerAtom = 2;

constexpr int clustersInBatch = mostLanes / clusterSize;

/// Some pairs of a row of the outer list, for pruning. Bit k of a set is atom k % 4 of cluster k / 4.
struct CandidateBatch {
    std::array<UInt, clustersInBatch> places{}; ///< of each j-cluster's first atom; in block 0 if unused
    std::uint16_t withLj = 0, withoutLj = 0;
};

inline int batchCount(const Row& row)
{
    return (row.pairCount + clustersInBatch - 1) / clustersInBatch;
}

template <typename T>
struct HostAllocator {
    using value_type = T;
    T* allocate(size_t count) { return static_cast<T*>(allocateOnHost(count * sizeof(T))); }
    void deallocate(T* memory, size_t /*count*/) { std::free(memory); }
    bool operator==(const HostAllocator&) const = default;
};

/// Unlike a Buffer, it can be sized by the thread that uses it, which puts it in that thread's own memory.
template <typename T>
using HostVector = std::vector<T, HostAllocator<T>>;

/// The 32-bit sums of the forces on a block: x, y, z and the checksum of each atom. They are unsigned, as a
/// part of a sum may wrap around.
struct alignas(64) BlockSums {
    std::array<UInt, 4 * size_t{blockSize}> values{};
};

struct alignas(64) Patch {
    /// Finds the blocks that these rows meet, in a list fresh from the search.
    void adopt(const Clusters& clusters, const PairList& list, Items share);

    /// Takes in these positions, which are by slot.
    void follow(const Clusters& clusters, const Buffer<Float4>& positions);
    /// Takes in the present ones as fixed coordinates.
    void followExactly(const Clusters& clusters);

    /// The slot and shift that a place stands for.
    [[nodiscard]] UInt entryAt(UInt place) const
    {
        const UInt index = place / placesPerAtom;
        return blocks[index / blockSize] + index % blockSize;
    }

    /// The blocks that the row after this one meets, and no recent row has: they won't be in the cache.
    [[nodiscard]] std::span<const UInt> coldBlocksAfter(size_t row) const
    {
        return {coldBlocks.data() + coldBlockEnds[row], coldBlocks.data() + coldBlockEnds[row + 1]};
    }

    Items rows{};

    /// The entry of each block's first slot. Block 0 stands for no slots: it fills up the lanes at the end
    /// of a row.
    std::vector<UInt> blocks;

    // By atom of the patch.
    HostVector<Float4> positionsAndCharges;
    HostVector<Float2> ljParameters; ///< one more follows, for wide loads
    std::vector<int> types;

    HostVector<BlockSums> forceSums; ///< by block

    // Row after row.
    std::vector<UInt> iPlaces; ///< of the first i-atom
    std::vector<UInt> maskedPlaces;
    HostVector<CandidateBatch> candidates;

    /// Row after row without gaps, as places: masks | masked j-atoms | j-atoms with LJ | j-atoms without LJ.
    /// It has the capacity for every candidate, but only the part that pruning has used takes up memory.
    HostVector<UInt> innerList;

    std::vector<UInt> coldBlocks;
    std::vector<size_t> coldBlockEnds; ///< by row, and for an empty one after the last

    // For pruning one row.
    std::vector<UInt> inRange;                   ///< the set of j-atoms, by batch of candidates
    std::vector<UInt> keptWithLj, keptWithoutLj; ///< wide stores would run over the end of the row itself
};

} // namespace quadrille::simd

#include "nbnxm/simd/patch.h"

#include "nbnxm/kernels/fixed_coordinates.h"
#include "nbnxm/simd/hot_loops.h"

#include <unordered_map>

namespace quadrille::simd {
namespace {

/// Numbers the blocks in the order that they are first met.
class BlockNumbering {
public:
    explicit BlockNumbering(std::vector<UInt>& blocks) : blocks_(blocks) { blocks_.assign(1, noBlock); }

    UInt placeOf(UInt entry)
    {
        const UInt block = entry - entry % blockSize;
        // Neighbouring rows meet much the same blocks, so the map is seldom asked.
        Numbered& recent = recent_[(block / blockSize + 37 * shiftOf(block)) % recent_.size()];
        if (recent.block != block) {
            const auto [found, isNew] = numbers_.try_emplace(block, blocks_.size());
            if (isNew) blocks_.push_back(block);
            recent = {block, found->second};
        }
        return (recent.number * blockSize + entry % blockSize) * placesPerAtom;
    }

private:
    static constexpr UInt noBlock = ~UInt{0};

    struct Numbered {
        UInt block = noBlock, number = 0;
    };

    std::vector<UInt>& blocks_;
    std::unordered_map<UInt, UInt> numbers_;
    std::array<Numbered, 2048> recent_;
};

/// For a vector that is about to be overwritten. Its memory does not double when it grows a little.
template <typename Vector>
void reserve(Vector& values, size_t size)
{
    if (size <= values.capacity()) return;
    values = Vector();
    values.reserve(size + size / 16);
}

template <typename Vector>
void makeRoom(Vector& values, size_t size)
{
    reserve(values, size);
    values.resize(size);
}

/// The last block may be cut short.
int slotsInBlock(const Clusters& clusters, UInt block)
{
    return std::min(blockSize, clusters.slotCount() - slotOf(block));
}

/// The shift's w is zero.
void copyShifted(const Float4* RESTRICT from, int count, Float4 shift, Float4* RESTRICT to)
{
    for (int k = 0; k < count; ++k)
        to[k] = {from[k].x + shift.x, from[k].y + shift.y, from[k].z + shift.z, from[k].w + shift.w};
}

void translateRows(Patch& patch, const PairList& list)
{
    const std::span rows(list.rows.handle() + patch.rows.begin, list.rows.handle() + patch.rows.end);
    size_t maskedCount = 0, candidateCount = 0, longestRow = 0;
    for (const Row& row : rows) {
        maskedCount += row.maskedCount;
        candidateCount += batchCount(row);
        longestRow = std::max<size_t>(longestRow, batchCount(row));
    }
    makeRoom(patch.iPlaces, rows.size());
    makeRoom(patch.maskedPlaces, maskedCount);
    makeRoom(patch.candidates, candidateCount);
    reserve(patch.innerList, 2 * maskedCount + (candidateCount + 1) * mostLanes + listPrefetchDistance);
    makeRoom(patch.inRange, longestRow);
    makeRoom(patch.keptWithLj, longestRow * mostLanes);
    makeRoom(patch.keptWithoutLj, longestRow * mostLanes);

    BlockNumbering numbering(patch.blocks);
    UInt* iPlace = patch.iPlaces.data();
    UInt* maskedPlace = patch.maskedPlaces.data();
    CandidateBatch* batch = patch.candidates.data();
    int cluster = patch.rows.begin;
    for (const Row& row : rows) {
        *iPlace++ = numbering.placeOf(makeEntry(cluster++ * clusterSize, centralShift));
        for (const UInt entry :
             std::span(list.entries.handle() + row.entryBegin + row.maskedCount, row.maskedCount))
            *maskedPlace++ = numbering.placeOf(entry);
        const ClusterPair* pairs = list.clusterPairs.handle() + row.pairBegin;
        for (int first = 0; first < row.pairCount; first += clustersInBatch, ++batch) {
            *batch = {};
            for (int k = 0; k < std::min(clustersInBatch, row.pairCount - first); ++k) {
                batch->places[k] = numbering.placeOf(pairs[first + k].firstEntry);
                batch->withLj |= pairs[first + k].withLj << clusterSize * k;
                batch->withoutLj |= pairs[first + k].withoutLj << clusterSize * k;
            }
        }
    }
}

void listColdBlocks(Patch& patch, const PairList& list)
{
    constexpr int recentRows = 256; // they meet about as much as a second-level cache holds
    std::vector<int> lastRow(patch.blocks.size(), -recentRows);
    patch.coldBlocks.clear();
    patch.coldBlockEnds.clear();
    const CandidateBatch* batch = patch.candidates.data();
    for (int row = patch.rows.begin; row < patch.rows.end; ++row) {
        for (int left = batchCount(list.rows.handle()[row]); left > 0; --left, ++batch)
            for (const UInt place : batch->places) {
                const UInt block = place / (placesPerAtom * blockSize);
                if (row - std::exchange(lastRow[block], row) >= recentRows) patch.coldBlocks.push_back(block);
            }
        patch.coldBlockEnds.push_back(patch.coldBlocks.size());
    }
    patch.coldBlockEnds.push_back(patch.coldBlocks.size());
}

} // namespace

void Patch::adopt(const Clusters& clusters, const PairList& list, Items share)
{
    rows = share;
    translateRows(*this, list);
    listColdBlocks(*this, list);

    const size_t atomCount = blocks.size() * blockSize;
    makeRoom(positionsAndCharges, atomCount);
    makeRoom(ljParameters, atomCount + 1);
    makeRoom(types, atomCount);
    makeRoom(forceSums, blocks.size());
    for (size_t block = 1; block < blocks.size(); ++block) {
        const int slot = slotOf(blocks[block]), count = slotsInBlock(clusters, blocks[block]);
        std::copy_n(clusters.ljParameters.handle() + slot, count, &ljParameters[block * blockSize]);
        std::copy_n(clusters.types.handle() + slot, count, &types[block * blockSize]);
    }
}

void Patch::follow(const Clusters& clusters, const Buffer<Float4>& positions)
{
    std::fill_n(positionsAndCharges.begin(), blockSize, Float4{-FAR_AWAY, -FAR_AWAY, -FAR_AWAY, 0});
    for (size_t block = 1; block < blocks.size(); ++block) {
        const Float4* from = positions.handle() + slotOf(blocks[block]);
        copyShifted(from, slotsInBlock(clusters, blocks[block]),
                    clusters.shifts.handle()[shiftOf(blocks[block])],
                    &positionsAndCharges[block * blockSize]);
    }
}

void Patch::followExactly(const Clusters& clusters)
{
    std::fill_n(positionsAndCharges.begin(), blockSize, Float4{});
    for (size_t block = 1; block < blocks.size(); ++block) {
        const Float4* from = clusters.fixedPositions.handle() + slotOf(blocks[block]);
        const Float4 shift = clusters.fixedShifts.handle()[shiftOf(blocks[block])];
        std::transform(from, from + slotsInBlock(clusters, blocks[block]),
                       &positionsAndCharges[block * blockSize],
                       [&](Float4 position) { return fixedShifted(position, shift); });
    }
}

} // namespace quadrille::simd

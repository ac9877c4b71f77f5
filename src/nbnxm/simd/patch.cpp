#include "nbnxm/simd/patch.h"

#include "core/errors.h"

#include <unordered_map>

namespace quadrille::simd {
namespace {

/// Numbers the blocks in the order that they are first met.
class BlockNumbering {
public:
    explicit BlockNumbering(std::vector<UInt>& blocks) : blocks_(blocks) { blocks_.assign(1, noBlock); }

    /// The index in the patch of an entry's atom.
    UInt indexOf(UInt entry)
    {
        const UInt block = entry - entry % blockSize;
        // Neighbouring rows meet much the same blocks, so the map is seldom asked.
        Numbered& recent = recent_[(block / blockSize + 37 * shiftOf(block)) % recent_.size()];
        if (recent.block != block) {
            const auto [found, isNew] = numbers_.try_emplace(block, blocks_.size());
            if (isNew) blocks_.push_back(block);
            recent = {block, found->second};
        }
        return recent.number * blockSize + entry % blockSize;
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

/// Sizes a vector that is about to be overwritten, without doubling its memory when it grows a little.
template <typename Vector>
void makeRoom(Vector& values, size_t size)
{
    if (size > values.capacity()) {
        values = Vector();
        values.reserve(size + size / 16);
    }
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
        candidateCount += inWholeBatches(row.pairCount);
        longestRow = std::max<size_t>(longestRow, inWholeBatches(row.pairCount));
    }
    makeRoom(patch.iPlaces, rows.size());
    makeRoom(patch.maskedPlaces, maskedCount);
    makeRoom(patch.candidates, candidateCount);
    makeRoom(patch.inRange, longestRow);
    makeRoom(patch.keptWithLj, (longestRow + 1) * clusterSize);
    makeRoom(patch.keptWithoutLj, (longestRow + 1) * clusterSize);

    BlockNumbering numbering(patch.blocks);
    UInt* iPlace = patch.iPlaces.data();
    UInt* maskedPlace = patch.maskedPlaces.data();
    Candidate* candidate = patch.candidates.data();
    int cluster = patch.rows.begin;
    for (const Row& row : rows) {
        *iPlace++ = placesPerAtom * numbering.indexOf(makeEntry(cluster++ * clusterSize, centralShift));
        for (const UInt entry :
             std::span(list.entries.handle() + row.entryBegin + row.maskedCount, row.maskedCount))
            *maskedPlace++ = placesPerAtom * numbering.indexOf(entry);
        for (const ClusterPair& pair : std::span(list.clusterPairs.handle() + row.pairBegin, row.pairCount))
            *candidate++ = numbering.indexOf(pair.firstEntry) / clusterSize << candidateSetBits |
                           pair.withoutLj << clusterSize | pair.withLj;
        candidate = std::fill_n(candidate, inWholeBatches(row.pairCount) - row.pairCount, 0);
    }
}

void listColdBlocks(Patch& patch, const PairList& list)
{
    constexpr int recentRows = 256; // they meet about as much as a second-level cache holds
    std::vector<int> lastRow(patch.blocks.size(), -recentRows);
    patch.coldBlocks.clear();
    patch.coldBlockEnds.clear();
    const Candidate* first = patch.candidates.data();
    for (int row = patch.rows.begin; row < patch.rows.end; ++row) {
        const int count = list.rows.handle()[row].pairCount;
        for (const Candidate candidate : std::span(first, count)) {
            const UInt block = (candidate >> candidateSetBits) / (blockSize / clusterSize);
            if (row - std::exchange(lastRow[block], row) >= recentRows) patch.coldBlocks.push_back(block);
        }
        patch.coldBlockEnds.push_back(patch.coldBlocks.size());
        first += inWholeBatches(count);
    }
    patch.coldBlockEnds.push_back(patch.coldBlocks.size());
}

} // namespace

void Patch::adopt(const Clusters& clusters, const PairList& list, Items share)
{
    rows = share;
    translateRows(*this, list);

    const size_t atomCount = blocks.size() * blockSize;
    constexpr size_t mostAtoms = size_t{clusterSize} << (32 - candidateSetBits);
    if (atomCount > mostAtoms)
        throw DeviceError(
            "One thread's share of the pair list meets {} atoms and images, and the limit is {}. "
            "Use more threads.",
            atomCount, mostAtoms);

    listColdBlocks(*this, list);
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

void Patch::follow(const Clusters& clusters)
{
    std::fill_n(positionsAndCharges.begin(), blockSize, Float4{-FAR_AWAY, -FAR_AWAY, -FAR_AWAY, 0});
    for (size_t block = 1; block < blocks.size(); ++block) {
        const Float4* from = clusters.positionsAndCharges.handle() + slotOf(blocks[block]);
        copyShifted(from, slotsInBlock(clusters, blocks[block]),
                    clusters.shifts.handle()[shiftOf(blocks[block])],
                    &positionsAndCharges[block * blockSize]);
    }
}

} // namespace quadrille::simd

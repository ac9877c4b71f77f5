#include "nbnxm/list/list_export.h"

#include "core/errors.h"

namespace quadrille {
namespace {

/// A part of what was read from a device. Lists are looked at when the device is in doubt, so this checks.
template <typename T>
std::span<const T> checkedPart(const std::vector<T>& values, Int64 begin, Int64 count)
{
    if (begin < 0 || count < 0 || count > std::ssize(values) - begin)
        throw DeviceError(
            "The device's pair list points outside itself. Its driver skips or miscompiles kernels.");
    return std::span(values).subspan(begin, count);
}

/// Translates the entries of one row.
class RowWriter {
public:
    RowWriter(const std::vector<int>& atomInSlot, std::span<const int> iAtoms, AtomList& list)
        : atomInSlot_(atomInSlot), list_(list)
    {
        for (size_t i = 0; i < iAtoms.size(); ++i)
            if (iAtoms[i] >= 0) used_ |= 1U << i;
    }

    void add(UInt entry, UInt mask = ~0U)
    {
        const int atom = checkedPart(atomInSlot_, slotOf(entry), 1).front();
        if (atom < 0) return;
        list_.jAtoms.push_back(atom);
        list_.shifts.push_back(shiftOf(entry));
        list_.interacting.push_back(mask & used_);
        list_.excluded.push_back(mask >> countedBit & ~mask & used_);
    }

    /// From "masks | masked j-atoms | other j-atoms".
    void addPacked(std::span<const UInt> words, size_t maskedCount)
    {
        for (size_t n = maskedCount; n < words.size(); ++n)
            add(words[n], n < 2 * maskedCount ? words[n - maskedCount] : ~0U);
    }

    void endRow() { list_.rowStarts.push_back(std::ssize(list_.jAtoms)); }

private:
    const std::vector<int>& atomInSlot_;
    AtomList& list_;
    UInt used_ = 0;
};

Images toImages(Float3 v)
{
    return {static_cast<int>(v.x), static_cast<int>(v.y), static_cast<int>(v.z)};
}

} // namespace

std::vector<UInt> joinPackedRows(const PairList& list, const std::vector<PackedRow>& packedRows,
                                 const std::vector<UInt>& packedEntries)
{
    const std::vector<UInt> entries = list.entries.read();
    std::vector<UInt> words;
    auto packed = packedRows.begin();
    for (const Row& row : list.rows.read(packedRows.size())) {
        const Int64 jCount = Int64{row.maskedCount} + row.withLjCount + row.withoutLjCount;
        for (const std::span part : {checkedPart(entries, row.entryBegin, row.maskedCount),
                                     checkedPart(packedEntries, packed++->begin, jCount)})
            words.insert(words.end(), part.begin(), part.end());
    }
    return words;
}

AtomLists exportLists(const ClusterGrid& grid, const PairList& list, const PairKernels& kernels,
                      int atomCount)
{
    const int clusterSize = grid.clusters().clusterSize;
    AtomLists lists{.images = std::vector<Images>(atomCount),
                    .clusterSize = clusterSize,
                    .outer{list.radius},
                    .inner{list.prunedRadius}};
    for (int shift = 0; shift < shiftCount; ++shift)
        lists.shifts.push_back(toImages(imagesOfShift(shift)));

    const std::vector<int> atomInSlot = grid.clusters().atomInSlot.read();
    const std::vector<Float4> images = grid.imagesAndCharges().read();
    for (size_t slot = 0; slot < atomInSlot.size(); ++slot)
        if (atomInSlot[slot] >= 0) lists.images.at(atomInSlot[slot]) = toImages(xyz(images[slot]));

    const std::vector<Row> rows = list.rows.read();
    const std::vector<ClusterPair> clusterPairs = list.clusterPairs.read();
    const std::vector<UInt> entries = list.entries.read(), innerWords = kernels.readInnerList(list);
    Int64 innerBegin = 0;
    for (int cluster = 0; cluster < grid.homeClusterCount(); ++cluster) {
        const Row& row = rows.at(cluster);
        const std::span iAtoms = checkedPart(atomInSlot, Int64{cluster} * clusterSize, clusterSize);
        lists.iAtoms.insert(lists.iAtoms.end(), iAtoms.begin(), iAtoms.end());

        RowWriter outer(atomInSlot, iAtoms, lists.outer);
        outer.addPacked(checkedPart(entries, row.entryBegin, Int64{2} * row.maskedCount), row.maskedCount);
        for (const ClusterPair& pair : checkedPart(clusterPairs, row.pairBegin, row.pairCount))
            for (int k = 0; k < clusterSize; ++k)
                if (((pair.withLj | pair.withoutLj) >> k & 1) != 0) outer.add(pair.firstEntry + k);
        outer.endRow();

        RowWriter inner(atomInSlot, iAtoms, lists.inner);
        const Int64 innerSize = Int64{2} * row.maskedCount + row.withLjCount + row.withoutLjCount;
        inner.addPacked(checkedPart(innerWords, innerBegin, innerSize), row.maskedCount);
        inner.endRow();
        innerBegin += innerSize;
    }
    return lists;
}

} // namespace quadrille

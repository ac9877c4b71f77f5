#include "nbnxm/simd/hot_loops.h"
#include "nbnxm/simd/levels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nbnxm/simd/prune_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace quadrille::simd::HWY_NAMESPACE {
namespace {

constexpr bool mustFuse = false;

#include "nbnxm/simd/lanes.h"

/// A batch fills this many vectors.
constexpr int partsOfBatch = mostLanes / laneCount;

/// Moves the lanes in the set to the front.
FUNCTION WordLanes packLanes(WordLanes words, UInt set)
{
#if HWY_TARGET == HWY_AVX3
    return hn::Compress(words, hn::Mask<Words>{static_cast<std::uint16_t>(set)});
#else
    // Highway has such a table too, but g++ copies that one to the stack at every use.
    static constexpr auto lanesOfSet = [] {
        std::array<std::array<std::uint8_t, laneCount>, 1 << laneCount> table{};
        for (size_t bits = 0; bits < table.size(); ++bits)
            for (int lane = 0, count = 0; lane < laneCount; ++lane)
                if ((bits >> lane & 1) != 0) table[bits][count++] = lane;
        return table;
    }();
    const auto lanes = hn::LoadU(hn::Rebind<std::uint8_t, Words>(), lanesOfSet[set].data());
    return hn::TableLookupLanes(words, hn::IndicesFromVec(Words(), hn::PromoteTo(Words(), lanes)));
#endif
}

/// Appends the lanes in the set, and returns the new end. It writes a whole vector, whatever the set.
FUNCTION UInt* append(UInt* end, WordLanes places, UInt set)
{
    set &= (1U << laneCount) - 1;
    hn::StoreU(packLanes(places, set), Words(), end);
    return end + countBits(set);
}

/// Turns each cluster into four x, four y, four z and four charges.
void transposeClusters(std::span<Float4> atoms)
{
    for (size_t first = 0; first < atoms.size(); first += laneCount) {
        const Real4 columns = loadTransposed([&](int lane) { return &atoms[first + lane].x; });
        HWY_ALIGN Float4 quads[3][quadCount];
        hn::Store(columns.x.lanes, Floats(), &quads[0][0].x);
        hn::Store(columns.y.lanes, Floats(), &quads[1][0].x);
        hn::Store(columns.z.lanes, Floats(), &quads[2][0].x);
        for (size_t quad = 0; quad < quadCount; ++quad)
            for (size_t axis = 0; axis < 3; ++axis)
                atoms[first + quad * clusterSize + axis] = quads[axis][quad];
    }
}

/// Fills the patch's `inRange`. Meanwhile it fetches the memory that the row will be written to.
template <bool narrows>
void findAtomsInRange(Patch& patch, UInt iPlace, std::span<const CandidateBatch> candidates, int ljAtoms,
                      PruningRadii radii, const UInt* destination)
{
    const float* columns = &patch.positionsAndCharges[0].x;
    const auto clusterAt = [columns](size_t place) { return columns + place * (4 / placesPerAtom); };
    const float* own = clusterAt(iPlace);
    Real3 xi[clusterSize];
    for (int i = 0; i < clusterSize; ++i)
        xi[i] = {own[i], own[clusterSize + i], own[2 * clusterSize + i]};

    Real ljRadii2[clusterSize];
    for (int i = 0; i < clusterSize; ++i)
        ljRadii2[i] = i < ljAtoms ? radii.withLj * radii.withLj : 0;

    UInt* inRange = patch.inRange.data();
    for (const CandidateBatch& batch : candidates) {
        hwy::Prefetch(destination);
        destination += mostLanes / 2; // about half of the j-atoms are kept
        UInt withLj = 0, withoutLj = 0;
        UNROLL
        for (int part = 0; part < partsOfBatch; ++part) {
            const auto clusterIn = [&](int quad) { return clusterAt(batch.places[part * quadCount + quad]); };
            const Real3 xj = {loadQuads([&](int quad) { return clusterIn(quad); }),
                              loadQuads([&](int quad) { return clusterIn(quad) + 4; }),
                              loadQuads([&](int quad) { return clusterIn(quad) + 8; })};
            const Real r2[clusterSize] = {squaredDistance(xi[0] - xj), squaredDistance(xi[1] - xj),
                                          squaredDistance(xi[2] - xj), squaredDistance(xi[3] - xj)};
            const Real nearest = smaller(smaller(r2[0], r2[1]), smaller(r2[2], r2[3]));
            withoutLj |= bitsOf(nearest < radii.withoutLj * radii.withoutLj) << part * laneCount;
            if (!narrows) continue;
            const Real excess = smaller(smaller(r2[0] - ljRadii2[0], r2[1] - ljRadii2[1]),
                                        smaller(r2[2] - ljRadii2[2], r2[3] - ljRadii2[3]));
            withLj |= bitsOf(excess < 0.0F) << part * laneCount;
        }
        *inRange++ = (withLj & batch.withLj) | withoutLj;
    }
}

/// Fills the patch's `keptWithLj` and `keptWithoutLj`, and counts them in the row. As part of the loop above,
/// it would hold up that loop's loads until it knew where it stores.
template <bool hasAtomsWithoutLj>
void keepAtomsInRange(Patch& patch, std::span<const CandidateBatch> candidates, Row& row)
{
    const UInt* inRange = patch.inRange.data();
    UInt* withLj = patch.keptWithLj.data();
    UInt* withoutLj = patch.keptWithoutLj.data();
    const WordLanes atomInCluster = hn::And(hn::Iota(Words(), 0), hn::Set(Words(), clusterSize - 1));
    const WordLanes offsets = hn::Mul(atomInCluster, hn::Set(Words(), placesPerAtom));
    for (const CandidateBatch& batch : candidates) {
        const UInt keptWithLj = *inRange & batch.withLj, keptWithoutLj = *inRange++ & batch.withoutLj;
        const WordLanes clusters = hn::LoadDup128(Words(), batch.places.data());
        UNROLL
        for (int part = 0; part < partsOfBatch; ++part) {
            const auto clusterOfLane =
                hn::IndicesFromVec(Words(), hn::ShiftRight<2>(hn::Iota(Words(), part * laneCount)));
            const WordLanes places = hn::Add(hn::TableLookupLanes(clusters, clusterOfLane), offsets);
            withLj = append(withLj, places, keptWithLj >> part * laneCount);
            if (hasAtomsWithoutLj) withoutLj = append(withoutLj, places, keptWithoutLj >> part * laneCount);
        }
    }
    row.withLjCount = static_cast<int>(withLj - patch.keptWithLj.data());
    row.withoutLjCount = static_cast<int>(withoutLj - patch.keptWithoutLj.data());
}

void prunePatch(Patch& patch, PairList& list, PruningRadii radii, bool hasAtomsWithoutLj)
{
    transposeClusters(patch.positionsAndCharges);
    const UInt* masked = patch.maskedPlaces.data();
    const CandidateBatch* firstCandidate = patch.candidates.data();
    UInt* places = patch.innerList.data();
    for (size_t n = 0; n < patch.iPlaces.size(); ++n) {
        for (const size_t block : patch.coldBlocksAfter(n))
            prefetch(&patch.positionsAndCharges[block * blockSize], blockSize);
        Row& row = list.rows.handle()[patch.rows.begin + n];
        const std::span candidates(firstCandidate, batchCount(row));
        (radii.withoutLj < radii.withLj
             ? findAtomsInRange<true>
             : findAtomsInRange<false>)(patch, patch.iPlaces[n], candidates, row.ljAtoms, radii, places);
        (hasAtomsWithoutLj ? keepAtomsInRange<true> : keepAtomsInRange<false>)(patch, candidates, row);
        // The force loop loads whole vectors. This is within the capacity, so nothing moves.
        const size_t end = places - patch.innerList.data() +
                           (2 * row.maskedCount + row.withLjCount + row.withoutLjCount + mostLanes);
        if (end > patch.innerList.size()) patch.innerList.resize(end);
        places = std::copy_n(list.entries.handle() + row.entryBegin, row.maskedCount, places);
        places = std::copy_n(masked, row.maskedCount, places);
        places = std::copy_n(patch.keptWithLj.data(), row.withLjCount, places);
        places = std::copy_n(patch.keptWithoutLj.data(), row.withoutLjCount, places);
        masked += row.maskedCount;
        firstCandidate += candidates.size();
    }
}

} // namespace
} // namespace quadrille::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quadrille::simd {

HWY_EXPORT(prunePatch);

void pruneRows(Patch& patch, PairList& list, PruningRadii radii, bool hasAtomsWithoutLj)
{
    HWY_DYNAMIC_DISPATCH(prunePatch)(patch, list, radii, hasAtomsWithoutLj);
}

} // namespace quadrille::simd
#endif

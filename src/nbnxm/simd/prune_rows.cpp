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

#include "nbnxm/simd/lanes.h"

using Places = hn::Full128<UInt>;

/// For each set of a cluster's atoms, their places relative to the cluster's, packed to the front.
alignas(16) constexpr auto placesOfSet = [] {
    std::array<std::array<UInt, clusterSize>, 1 << clusterSize> places{};
    for (UInt set = 0; set < places.size(); ++set)
        for (UInt atom = 0, count = 0; atom < clusterSize; ++atom)
            if ((set >> atom & 1) != 0) places[set][count++] = atom * placesPerAtom;
    return places;
}();

/// Returns the new end. It writes a whole cluster's worth, whatever the set.
FUNCTION UInt* append(UInt* end, hn::Vec<Places> clusterPlace, UInt set)
{
    hn::StoreU(hn::Add(clusterPlace, hn::Load(Places(), placesOfSet[set].data())), Places(), end);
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
void findAtomsInRange(Patch& patch, UInt iPlace, std::span<const Candidate> candidates, float radius,
                      const UInt* destination)
{
    const Float4* columns = patch.positionsAndCharges.data();
    const float* own = &columns[iPlace / placesPerAtom].x;
    Real3 xi[clusterSize];
    for (int i = 0; i < clusterSize; ++i)
        xi[i] = {own[i], own[clusterSize + i], own[2 * clusterSize + i]};

    UInt* inRange = patch.inRange.data();
    for (size_t first = 0; first < candidates.size(); first += quadCount) {
        // About half of the j-atoms are kept.
        hwy::Prefetch(destination + first * clusterSize / 2);
        const auto clusterIn = [&](int quad) {
            return columns + size_t{candidates[first + quad] >> candidateSetBits} * clusterSize;
        };
        const Real3 xj = {loadQuads([&](int quad) { return &clusterIn(quad)[0].x; }),
                          loadQuads([&](int quad) { return &clusterIn(quad)[1].x; }),
                          loadQuads([&](int quad) { return &clusterIn(quad)[2].x; })};
        const Real nearest = smaller(smaller(squaredDistance(xi[0] - xj), squaredDistance(xi[1] - xj)),
                                     smaller(squaredDistance(xi[2] - xj), squaredDistance(xi[3] - xj)));
        *inRange++ = bitsOf(nearest < radius * radius);
    }
}

/// Fills the patch's `keptWithLj` and `keptWithoutLj`, and counts them in the row. As part of the loop above,
/// it would hold up that loop's loads until it knew where it stores.
template <bool hasAtomsWithoutLj>
void keepAtomsInRange(Patch& patch, std::span<const Candidate> candidates, Row& row)
{
    const UInt* inRange = patch.inRange.data();
    UInt* withLj = patch.keptWithLj.data();
    UInt* withoutLj = patch.keptWithoutLj.data();
    for (size_t first = 0; first < candidates.size(); first += quadCount) {
        const UInt sets = *inRange++;
        UNROLL
        for (int quad = 0; quad < quadCount; ++quad) {
            const Candidate candidate = candidates[first + quad];
            const UInt near = sets >> clusterSize * quad & ((1 << clusterSize) - 1);
            const auto place =
                hn::Set(Places(), (candidate >> candidateSetBits) * clusterSize * placesPerAtom);
            withLj = append(withLj, place, near & candidate);
            if (hasAtomsWithoutLj) withoutLj = append(withoutLj, place, near & candidate >> clusterSize);
        }
    }
    row.withLjCount = static_cast<int>(withLj - patch.keptWithLj.data());
    row.withoutLjCount = static_cast<int>(withoutLj - patch.keptWithoutLj.data());
}

void prunePatch(Patch& patch, PairList& list, float radius, bool hasAtomsWithoutLj)
{
    transposeClusters(patch.positionsAndCharges);
    const UInt* masked = patch.maskedPlaces.data();
    const Candidate* firstCandidate = patch.candidates.data();
    for (size_t n = 0; n < patch.iPlaces.size(); ++n) {
        for (const size_t block : patch.coldBlocksAfter(n))
            prefetch(&patch.positionsAndCharges[block * blockSize], blockSize);
        Row& row = list.rows.handle()[patch.rows.begin + n];
        const std::span candidates(firstCandidate, inWholeBatches(row.pairCount));
        UInt* places = list.entries.handle() + row.entryBegin + row.maskedCount;
        findAtomsInRange(patch, patch.iPlaces[n], candidates, radius, places);
        (hasAtomsWithoutLj ? keepAtomsInRange<true> : keepAtomsInRange<false>)(patch, candidates, row);
        places = std::copy_n(masked, row.maskedCount, places);
        places = std::copy_n(patch.keptWithLj.data(), row.withLjCount, places);
        std::copy_n(patch.keptWithoutLj.data(), row.withoutLjCount, places);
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

void pruneRows(Patch& patch, PairList& list, float radius, bool hasAtomsWithoutLj)
{
    HWY_DYNAMIC_DISPATCH(prunePatch)(patch, list, radius, hasAtomsWithoutLj);
}

} // namespace quadrille::simd
#endif

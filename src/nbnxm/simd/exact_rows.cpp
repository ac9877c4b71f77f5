// The forces of a patch's rows on a reproducible device. Each pair is rounded to fixed point by itself, as in
// kernels/exact_lanes.h. The compiler is told to fuse nothing here.
#include "nbnxm/simd/hot_loops.h"
#include "nbnxm/simd/levels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nbnxm/simd/exact_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace quadrille::simd::HWY_NAMESPACE {
namespace {

constexpr bool mustFuse = true;

// Each needs those before it.
#include "nbnxm/simd/lanes.h"

#include "nbnxm/kernels/pair_potential.h"

#include "nbnxm/kernels/exact_pair.h"

using Ints = hn::RebindToSigned<Floats>;
using Lanes = std::array<float, laneCount>;

FUNCTION Lanes lanesOf(Real x)
{
    Lanes lanes;
    hn::StoreU(x.lanes, Floats(), lanes.data());
    return lanes;
}

/// Three integers in each lane.
struct Fixed3 {
    hn::Vec<Ints> x, y, z;
};

FUNCTION hn::Vec<Ints> asInts(Real bits)
{
    return hn::BitCast(Ints(), bits.lanes);
}

FUNCTION Real asReal(hn::Vec<Ints> values)
{
    return hn::ConvertTo(Floats(), values);
}

template <bool withEnergies>
class ExactRows {
public:
    FUNCTION ExactRows(Patch& patch, const ForceTask& task)
        : patch_(patch), task_(task), variant_(task.variant), constants_(task.constants),
          unit_(task.clusters.fixedShifts.handle()[centralShift].w)
    {
    }

    FUNCTION void computeAll()
    {
        const UInt* entries = patch_.innerList.data();
        for (size_t n = 0; n < patch_.iPlaces.size(); ++n) {
            const Row& row = task_.list.rows.handle()[patch_.rows.begin + n];
            const int length = row.maskedCount + row.withLjCount + row.withoutLjCount;
            if (length > 0) computeRow(row, length, patch_.iPlaces[n], entries);
            entries += row.maskedCount + length;
        }
        if (withEnergies) addToTotals();
    }

private:
    FUNCTION void computeRow(const Row& row, int length, UInt iPlace, const UInt* masks)
    {
        iPlace_ = iPlace;
        limit_ = laneLimit(length / laneCount + 1);
        for (Fixed3& force : onI_)
            force = {hn::Zero(Ints()), hn::Zero(Ints()), hn::Zero(Ints())};

        const UInt* jPlaces = masks + row.maskedCount;
        for (int j = 0; j < length; j += laneCount) {
            HWY_ALIGN UInt places[laneCount];
            hn::Store(loadFirst(length - j, jPlaces + j, fillers()), Words(), places);
            const WordLanes all = hn::Set(Words(), ~UInt{0});
            addTile(places, j < row.maskedCount ? loadFirst(row.maskedCount - j, masks + j, all) : all,
                    j < row.maskedCount + row.withLjCount ? row.ljAtoms : 0);
        }

        for (int i = 0; i < clusterSize; ++i)
            addWholeForce(patch_, task_, iPlace + i * placesPerAtom,
                          {sumOf(onI_[i].x), sumOf(onI_[i].y), sumOf(onI_[i].z)});
    }

    FUNCTION void addTile(const UInt* places, WordLanes masks, int ljAtoms)
    {
        const Real4 j = loadTransposed(
            [&](int lane) { return &patch_.positionsAndCharges[places[lane] / placesPerAtom].x; });
        Real4 ljOfJ{0.0F, 0.0F, 0.0F, 0.0F};
        if (ljAtoms > 0)
            ljOfJ = loadTransposed(
                [&](int lane) { return &patch_.ljParameters[places[lane] / placesPerAtom].x; });

        Fixed3 onJ{hn::Zero(Ints()), hn::Zero(Ints()), hn::Zero(Ints())};
        UNROLL
        for (int i = 0; i < clusterSize; ++i) {
            const size_t iAtom = iPlace_ / placesPerAtom + i;
            const Float4 own = patch_.positionsAndCharges[iAtom];
            const auto along = [](Real to, float from) { return asReal(hn::Sub(asInts(to), asInts(from))); };
            const Real3 d{along(j.x, own.x), along(j.y, own.y), along(j.z, own.z)};
            const Real r2 = exactSquare(d.x, d.y, d.z, unit_);

            const PairForm form{variant_.hasCharges, variant_.twinCutoffs,  i < ljAtoms,
                                variant_.ljEnding,   variant_.coulombTerms, variant_.dispersionTerms,
                                variant_.splitTerms};
            PairParameters parameters{own.w * j.w, {0.0F, 0.0F}, 0.0F};
            if (i < ljAtoms) setLj(parameters, iAtom, ljOfJ, places);
            const ExactPair pair =
                exactPair(wholePair(&constants_, form, parameters, r2, exactInverseSqrt(r2),
                                    hasBit(masks, countedBit + i), hasBit(masks, i)),
                          d.x, d.y, d.z, r2, unit_);

            const Mask isSmall = pair.roughForce < limit_, isLarge = hn::AndNot(isSmall, pair.acts);
            if (!hn::AllFalse(Floats(), isLarge)) [[unlikely]]
                addLargePairs(i, places, bitsOf(isLarge), scaleOfLargePair(pair, unit_) * d);
            const Real3 f = onlyWhere(both(pair.acts, isSmall), pair.fixedOverUnits) * d;
            const Fixed3 fixed{asInts(bitsOfNearestInt(f.x)), asInts(bitsOfNearestInt(f.y)),
                               asInts(bitsOfNearestInt(f.z))};
            onJ = {hn::Add(onJ.x, fixed.x), hn::Add(onJ.y, fixed.y), hn::Add(onJ.z, fixed.z)};
            onI_[i] = {hn::Sub(onI_[i].x, fixed.x), hn::Sub(onI_[i].y, fixed.y), hn::Sub(onI_[i].z, fixed.z)};
            if (withEnergies) addTerms(exactTotals(pair, unit_));
        }
        const auto bits = [](hn::Vec<Ints> values) { return Real(hn::BitCast(Floats(), values)); };
        const Real checksum =
            withEnergies ? checksumBits({asReal(onJ.x), asReal(onJ.y), asReal(onJ.z)}) : 0.0F;
        addTransposed({bits(onJ.x), bits(onJ.y), bits(onJ.z), checksum}, patch_.forceSums[0].values.data(),
                      places);
    }

    FUNCTION void setLj(PairParameters& parameters, size_t iAtom, const Real4& ljOfJ,
                        const UInt* places) const
    {
        const Float2 own = patch_.ljParameters[iAtom];
        if (variant_.ljRule == ljTabulated) {
            const Float2* table = task_.ljTable + Int64{patch_.types[iAtom]} * task_.variant.typeCount;
            const Real4 lj = loadTransposed(
                [&](int lane) { return &table[patch_.types[places[lane] / placesPerAtom]].x; });
            parameters.lj = {lj.x, lj.y};
        } else {
            parameters.lj = combineLj(variant_.ljRule, own.x, own.y, ljOfJ.x, ljOfJ.y);
        }
        if (variant_.dispersionTerms > 0)
            parameters.meshC6 = combineLj(ljLorentzBerthelot, own.x, own.y, ljOfJ.x, ljOfJ.y).c6;
    }

    FUNCTION void addLargePairs(int i, const UInt* places, UInt lanes, const Real3& onJ) const
    {
        addLargeExactPairs(patch_, task_, iPlace_ + i * placesPerAtom, lanes, places, lanesOf(onJ.x).data(),
                           lanesOf(onJ.y).data(), lanesOf(onJ.z).data());
    }

    FUNCTION void addTerms(const PairTotals& terms)
    {
        const Mask fits = terms.size < LARGEST_TERM;
        if (!hn::AllTrue(Floats(), fits)) refuseTerm(task_.totals);
        for (int slot = 0; slot < shiftForceSlot; ++slot) {
            const Lanes rounded = lanesOf(hn::Round(onlyWhere(fits, terms.bySlot[slot]).lanes));
            for (int lane = 0; lane < laneCount; ++lane)
                totals_[slot][lane] += static_cast<Int64>(rounded[lane]);
        }
    }

    FUNCTION void addToTotals() const
    {
        for (int slot = 0; slot < shiftForceSlot; ++slot)
            for (int lane = 0; lane < laneCount; ++lane)
                atomicAddInt64(task_.totals +
                                   totalIndex(slot, (threadNumber() * laneCount + lane) % totalStripes),
                               static_cast<Int64>(totals_[slot][lane]));
    }

    FUNCTION static Int64 sumOf(hn::Vec<Ints> values)
    {
        std::array<int, laneCount> lanes;
        hn::StoreU(values, Ints(), lanes.data());
        Int64 sum = 0;
        for (const int lane : lanes)
            sum += lane;
        return sum;
    }

    Patch& patch_;
    const ForceTask& task_;
    PairVariant variant_;
    PairConstants constants_;
    float unit_;
    std::array<std::array<std::uint64_t, laneCount>, shiftForceSlot> totals_{};

    // Of the row.
    UInt iPlace_ = 0;
    float limit_ = 0;
    Fixed3 onI_[clusterSize];
};

[[gnu::flatten]] void computePatchExactly(Patch& patch, const ForceTask& task)
{
    if (task.outputs == PairOutputs::Forces)
        ExactRows<false>(patch, task).computeAll();
    else
        ExactRows<true>(patch, task).computeAll();
}

} // namespace
} // namespace quadrille::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quadrille::simd {

HWY_EXPORT(computePatchExactly);

void computeRowsExactly(Patch& patch, const ForceTask& task)
{
    HWY_DYNAMIC_DISPATCH(computePatchExactly)(patch, task);
}

} // namespace quadrille::simd
#endif

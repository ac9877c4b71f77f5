// The arithmetic of a tile on a reproducible device. Each pair is rounded to fixed point by itself, as in
// kernels/exact_lanes.h.
//
// It follows row_walk.h, and likewise has no include guard.

using Ints = hn::RebindToSigned<Floats>;
using IntLanes = hn::Vec<Ints>;
using Doubles = hn::Repartition<double, Floats>;

// Integers travel as the bits of a Real.

// clang-format off
FUNCTION IntLanes asInts(Real bits) { return hn::BitCast(Ints(), bits.lanes); }
FUNCTION Real asBits(IntLanes values) { return hn::BitCast(Floats(), values); }
FUNCTION Real valueOf(Real bits) { return hn::ConvertTo(Floats(), asInts(bits)); }
FUNCTION Real3 valueOf(const Real3& bits) { return {valueOf(bits.x), valueOf(bits.y), valueOf(bits.z)}; }
FUNCTION Real intSum(Real a, Real b) { return asBits(hn::Add(asInts(a), asInts(b))); }
FUNCTION Real intDifference(Real a, Real b) { return asBits(hn::Sub(asInts(a), asInts(b))); }
FUNCTION Real3 intSum(const Real3& a, const Real3& b) { return {intSum(a.x, b.x), intSum(a.y, b.y), intSum(a.z, b.z)}; }
// clang-format on

FUNCTION Real3 intDifference(const Real3& a, const Real3& b)
{
    return {intDifference(a.x, b.x), intDifference(a.y, b.y), intDifference(a.z, b.z)};
}

/// In lane k of the first quad, the sum of the integers of the kth vector. Zero in the other quads.
FUNCTION Real intSumsOfLanes(const Real4& vectors)
{
    const Real4 m = transposeQuads(vectors);
    return asBits(foldQuads<Ints>(asInts(intSum(intSum(m.x, m.y), intSum(m.z, m.w)))));
}

/// It has the highest bit that any of the three integers has in its magnitude.
FUNCTION IntLanes magnitudeBits(const Real3& bits)
{
    return hn::Or(hn::Or(hn::Abs(asInts(bits.x)), hn::Abs(asInts(bits.y))), hn::Abs(asInts(bits.z)));
}

FUNCTION Mask isSmallForce(IntLanes magnitude)
{
    constexpr auto small = static_cast<int>(SMALL_FORCE * FORCE_SCALE);
    return hn::RebindMask(Floats(), hn::Lt(magnitude, hn::Set(Ints(), small)));
}

template <Form form>
class ExactTiles : public RowWalk<form, ExactTiles<form>> {
    using Walk = RowWalk<form, ExactTiles>;
    friend Walk;
    using Walk::hasCharges, Walk::ljEnding, Walk::coulombTerms, Walk::dispersionTerms, Walk::splitTerms,
        Walk::loadJAtoms, Walk::loadLj, Walk::ljPair, Walk::c6OnMesh;
    using Walk::patch_, Walk::task_, Walk::constants_, Walk::sums_, Walk::iAtoms_, Walk::ljAtoms_, Walk::j_,
        Walk::jPlaces_, Walk::waiting_;

public:
    FUNCTION ExactTiles(Patch& patch, const ForceTask& task)
        : Walk(patch, task), unit_(task.clusters.fixedShifts.handle()[centralShift].w)
    {
    }

private:
    using Pairs = std::array<ExactPair, clusterSize>;

    /// With this weight in `size_`, the terms of all the lanes add up exactly in a double.
    static constexpr float weightOfTerms = 0x1p-18F;

    FUNCTION void startRow(UInt iPlace)
    {
        iPlace_ = iPlace;
        const Float4* own = &patch_.positionsAndCharges[iPlace / placesPerAtom];
        origin_ = {own->x, own->y, own->z};
        isWide_ = false;
        FOR_EACH_I_ATOM (i) {
            const Float3 offset = offsetInCluster(own[0], own[i], unit_, i >= ljAtoms_ && own[i].w == 0);
            iOffsets_[i] = {offset.x, offset.y, offset.z};
            isWide_ |= std::isnan(offset.x);
        }
        clearSums();
    }

    FUNCTION void clearSums()
    {
        size_ = 0.0F;
        FOR_EACH_I_ATOM (i)
            iForces_[i] = {0.0F, 0.0F, 0.0F};
        if (!form.withEnergies) return;
        for (hn::Vec<Doubles>& sum : terms_)
            sum = hn::Zero(Doubles());
    }

    template <Stretch stretch>
    FUNCTION void addTile(const UInt* nextPlaces, WordLanes masks = hn::Zero(Words()))
    {
        const auto isSet = [&](int bit) {
            return stretch == Stretch::Masked ? hasBit(masks, bit) : hn::FirstN(Floats(), laneCount);
        };
        const UInt* places = jPlaces_;
        hwy::Prefetch(places + listPrefetchDistance);

        Real3 r[clusterSize];
        findDisplacements(r);
        Real r2[clusterSize], rInv[clusterSize];
        FOR_EACH_I_ATOM (i)
            r2[i] = exactSquare(r[i].x, r[i].y, r[i].z);
        storeWaitingForces();
        FOR_EACH_I_ATOM (i)
            rInv[i] = exactInverseSqrt(r2[i]);

        const Real4 ljOfJ = stretch == Stretch::WithoutLj ? Real4{0.0F, 0.0F, 0.0F, 0.0F} : loadLj(places);
        Pairs pairs;
        Real size = size_;
        FOR_EACH_I_ATOM (i) {
            const bool hasLj = stretch != Stretch::WithoutLj && (!hasCharges() || i < ljAtoms_);
            PairParameters parameters{iAtoms_[i].charge * j_.w, {0.0F, 0.0F}, 0.0F};
            if (hasLj) parameters.lj = ljPair(iAtoms_[i], ljOfJ, places);
            if (hasLj && dispersionTerms() > 0) parameters.meshC6 = c6OnMesh(iAtoms_[i], ljOfJ);
            const PairForm pairForm{hasCharges(),   /*twinCutoffs=*/true, hasLj,       ljEnding(),
                                    coulombTerms(), dispersionTerms(),    splitTerms()};
            const PairResult result =
                wholePair(&constants_, pairForm, parameters, r2[i], rInv[i], isSet(countedBit + i), isSet(i));
            pairs[i] = exactPair(result, r[i].x, r[i].y, r[i].z, r2[i]);
            size = addForceSize(size, pairs[i]);
            if (form.withEnergies) size = mulAdd(exactTotals(pairs[i]).size, weightOfTerms, size);
        }
        loadJAtoms(nextPlaces);

        if (hn::AllTrue(Floats(), size < MOST_FORCE_SIZE)) [[likely]] {
            size_ = size;
            waiting_ = {addToSums(pairs), places};
        } else {
            handInSums();
            clearSums();
            FOR_EACH_I_ATOM (i)
                handInPairs(patch_, task_, iPlace_ + i * placesPerAtom, places, pairs[i]);
            waiting_ = {{0.0F, 0.0F, 0.0F}, places};
        }
    }

    /// From each i-atom, in nm. Both ways are exact within the cut-off.
    FUNCTION void findDisplacements(Real3* r) const
    {
        const Real3 j{j_.x, j_.y, j_.z};
        if (isWide_) [[unlikely]] {
            FOR_EACH_I_ATOM (i) {
                const Float4& own = patch_.positionsAndCharges[size_t{iPlace_ / placesPerAtom} + i];
                r[i] = unit_ * valueOf(intDifference(j, {own.x, own.y, own.z}));
            }
            return;
        }
        const Real3 to = unit_ * valueOf(intDifference(j, origin_));
        FOR_EACH_I_ATOM (i)
            r[i] = to - iOffsets_[i];
    }

    /// Returns the forces on the j-atoms.
    FUNCTION Real3 addToSums(const Pairs& pairs)
    {
        Real3 onJ{0.0F, 0.0F, 0.0F};
        FOR_EACH_I_ATOM (i) {
            const Real3 f = pairs[i].forceOverR * Real3{pairs[i].dx, pairs[i].dy, pairs[i].dz};
            const Real3 fixed{bitsOfNearestInt(f.x), bitsOfNearestInt(f.y), bitsOfNearestInt(f.z)};
            onJ = intSum(onJ, fixed);
            iForces_[i] = intDifference(iForces_[i], fixed);
            if (!form.withEnergies) continue;
            const PairTotals totals = exactTotals(pairs[i]);
            UNROLL
            for (int slot = 0; slot < shiftForceSlot; ++slot) {
                const hn::Half<Floats> half;
                const hn::Vec<Floats> whole = hn::Round(totals.bySlot[slot].lanes);
                terms_[slot] =
                    hn::Add(terms_[slot], hn::Add(hn::PromoteTo(Doubles(), hn::LowerHalf(half, whole)),
                                                  hn::PromoteTo(Doubles(), hn::UpperHalf(half, whole))));
            }
        }
        return onJ;
    }

    /// For pairs that are too large for the sums.
    [[gnu::noinline]] static void handInPairs(const Patch& patch, const ForceTask& task, UInt iPlace,
                                              const UInt* places, ExactPair p)
    {
        const ForceLanes onJ = stored(checkedForceOverR(p) * Real3{p.dx, p.dy, p.dz});
        const UInt acting = bitsOf(hn::Not(hn::Eq(p.forceOverR.lanes, hn::Zero(Floats()))));
        addLargePairs(patch, task, iPlace, acting, places, onJ);
        if (!form.withEnergies) return;
        const PairTotals totals = exactTotals(p);
        if (!hn::AllTrue(Floats(), totals.size < LARGEST_TERM * TOTAL_SCALE)) return refuseTerm(task.totals);
        for (int slot = 0; slot < shiftForceSlot; ++slot) {
            std::array<float, laneCount> terms;
            hn::StoreU(totals.bySlot[slot].lanes, Floats(), terms.data());
            for (const float term : terms)
                addFixedToTotal(task.totals, slot, roundToInt64(term));
        }
    }

    FUNCTION void handInTerms() const
    {
        for (int slot = 0; slot < shiftForceSlot && form.withEnergies; ++slot)
            addFixedToTotal(task_.totals, slot,
                            static_cast<Int64>(hn::GetLane(hn::SumOfLanes(Doubles(), terms_[slot]))));
    }

    FUNCTION void handInSums() const
    {
        handInTerms();
        FOR_EACH_I_ATOM (i) {
            std::array<UInt, laneCount> places;
            places.fill(iPlace_ + i * placesPerAtom);
            addLargeSums(patch_, task_, (1U << laneCount) - 1, places.data(), stored(iForces_[i]));
        }
    }

    /// Returns the forces on the i-atoms, in the first four lanes.
    FUNCTION Real3 finishRow()
    {
        const auto& [a, b, c, d] = iForces_;
        const IntLanes magnitudes =
            hn::Or(hn::Or(magnitudeBits(a), magnitudeBits(b)), hn::Or(magnitudeBits(c), magnitudeBits(d)));
        if (!hn::AllTrue(Floats(), isSmallForce(magnitudes))) [[unlikely]] {
            handInSums();
            return {0.0F, 0.0F, 0.0F};
        }
        handInTerms();
        return {intSumsOfLanes({a.x, b.x, c.x, d.x}), intSumsOfLanes({a.y, b.y, c.y, d.y}),
                intSumsOfLanes({a.z, b.z, c.z, d.z})};
    }

    FUNCTION void storeWaitingForces()
    {
        Real3 f = waiting_.forces;
        const Mask isSmall = isSmallForce(magnitudeBits(f));
        if (!hn::AllTrue(Floats(), isSmall)) [[unlikely]] {
            addLargeSums(patch_, task_, bitsOf(hn::Not(isSmall)), waiting_.places, stored(f));
            f = {onlyWhere(isSmall, f.x), onlyWhere(isSmall, f.y), onlyWhere(isSmall, f.z)};
        }
        addTransposed({f.x, f.y, f.z, form.withEnergies ? checksumBits(valueOf(f)) : 0.0F}, sums_,
                      waiting_.places);
    }

    float unit_; ///< of the fixed coordinates, nm

    // Of the row.
    UInt iPlace_ = 0;
    Real3 origin_;                ///< the first i-atom's fixed coordinates
    Real3 iOffsets_[clusterSize]; ///< from there, nm
    bool isWide_ = false;         ///< they are too long to be exact
    Real3 iForces_[clusterSize];  ///< integers
    hn::Vec<Doubles> terms_[shiftForceSlot];
    Real size_; ///< of all that went into those two
};

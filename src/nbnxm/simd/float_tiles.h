// The default arithmetic of a tile: a lane adds its forces in floating point, and rounds only their sums.
//
// It follows row_walk.h, and likewise has no include guard.

template <Form form>
class FloatTiles : public RowWalk<form, FloatTiles<form>> {
    using Walk = RowWalk<form, FloatTiles>;
    friend Walk;
    using Walk::hasCharges, Walk::ljEnding, Walk::coulombTerms, Walk::dispersionTerms, Walk::splitTerms,
        Walk::loadJAtoms, Walk::loadLj, Walk::ljPair, Walk::c6OnMesh;
    using Walk::patch_, Walk::task_, Walk::variant_, Walk::constants_, Walk::sums_, Walk::iAtoms_,
        Walk::ljAtoms_, Walk::j_, Walk::jPlaces_, Walk::waiting_;

public:
    FUNCTION FloatTiles(Patch& patch, const ForceTask& task) : Walk(patch, task) {}

private:
    /// An i-atom and the j-atoms of a tile.
    struct Pairs {
        Real3 r; ///< from i to j
        Real r2, rInv, rInv2;
        Real anyRInv; ///< even if the pair is excluded
        Real forceOverR;
    };

    static constexpr float leastR2 = LEAST_DISTANCE * LEAST_DISTANCE;

    FUNCTION static bool hasNearPair(const Pairs* pairs)
    {
        Real least = pairs[0].r2;
        FOR_EACH_I_ATOM (i)
            if (i > 0) least = smaller(least, pairs[i].r2);
        return !hn::AllFalse(Floats(), least < leastR2);
    }

    FUNCTION void startRow(UInt iPlace)
    {
        FOR_EACH_I_ATOM (i) {
            const Float4& atom = patch_.positionsAndCharges[size_t{iPlace / placesPerAtom} + i];
            iPositions_[i] = {atom.x, atom.y, atom.z};
            iForces_[i] = {0.0F, 0.0F, 0.0F};
        }
        ljEnergy_ = coulombEnergy_ = splitEnergy_ = 0.0F;
        virialDiagonal_ = virialAbove_ = {0.0F, 0.0F, 0.0F};
    }

    template <Stretch stretch>
    FUNCTION void addTile(const UInt* nextPlaces, WordLanes masks = hn::Zero(Words()))
    {
        const auto unlessMasked = [&](int bit, const Real& value) {
            return stretch == Stretch::Masked ? onlyWhere(hasBit(masks, bit), value) : value;
        };
        const UInt* places = jPlaces_;
        hwy::Prefetch(places + listPrefetchDistance);

        Pairs pairs[clusterSize];
        FOR_EACH_I_ATOM (i) {
            pairs[i].r = Real3{j_.x, j_.y, j_.z} - iPositions_[i];
            pairs[i].r2 = squaredDistance(pairs[i].r);
        }
        if (checksDistances_ && hasNearPair(pairs)) [[unlikely]] {
            FOR_EACH_I_ATOM (i) {
                const Mask feels = 0.0F < magnitude(unlessMasked(i, iAtoms_[i].charge * j_.w));
                pairs[i].r.x = either(both(feels, pairs[i].r2 < leastR2), NOT_A_NUMBER, pairs[i].r.x);
            }
        }
        storeWaitingForces();
        FOR_EACH_I_ATOM (i) {
            // Without charges or a switch, 1/r goes unused.
            const Real rInv = inverseSqrt(pairs[i].r2);
            pairs[i].anyRInv = rInv;
            pairs[i].rInv = unlessMasked(i, rInv);
            pairs[i].rInv2 =
                unlessMasked(i, hasCharges() || ljEnding() != ljCutOff ? rInv * rInv : 1.0F / pairs[i].r2);
        }
        FOR_EACH_I_ATOM (i)
            pairs[i].forceOverR =
                hasCharges()
                    ? coulomb<stretch>(pairs[i], unlessMasked(countedBit + i, iAtoms_[i].charge * j_.w))
                    : 0.0F;
        if (stretch != Stretch::WithoutLj) {
            const Real4 ljOfJ = loadLj(places);
            FOR_EACH_I_ATOM (i) {
                if (hasCharges() && i >= ljAtoms_) break;
                const PairTerm term = withinLjCutoff(pairs[i], ljPair(iAtoms_[i], ljOfJ, places));
                pairs[i].forceOverR = hasCharges() ? pairs[i].forceOverR + term.forceOverR : term.forceOverR;
                if (form.withEnergies) ljEnergy_ = ljEnergy_ + unlessMasked(i, term.energy);
                if (dispersionTerms() == 0) continue;
                pairs[i].forceOverR =
                    pairs[i].forceOverR +
                    meshDispersion(pairs[i], unlessMasked(countedBit + i, c6OnMesh(iAtoms_[i], ljOfJ)));
            }
        }
        loadJAtoms(nextPlaces);

        Real3 forceOnJ = pairs[0].forceOverR * pairs[0].r;
        FOR_EACH_I_ATOM (i) {
            const Real3 &r = pairs[i].r, force = pairs[i].forceOverR * r;
            if (i > 0) forceOnJ = forceOnJ + force;
            iForces_[i] = iForces_[i] - force;
            if (!form.withEnergies) continue;
            virialDiagonal_ = virialDiagonal_ + Real3{r.x * force.x, r.y * force.y, r.z * force.z};
            virialAbove_ = virialAbove_ + Real3{r.x * force.y, r.x * force.z, r.y * force.z};
        }
        waiting_ = {forceOnJ, places};
    }

    /// Returns the force over r.
    template <Stretch stretch>
    FUNCTION Real coulomb(const Pairs& p, Real qq)
    {
        // A polynomial would overflow for far atoms.
        const Mask within = p.r2 < constants_.coulombCutoff2;
        const PairTerm term =
            coulombTerm(&constants_, coulombTerms(), onlyWhere(within, qq),
                        coulombTerms() > 0 ? onlyWhere(within, p.r2) : p.r2, p.rInv, p.rInv2, 0.0F < p.rInv2);
        if (form.withEnergies) coulombEnergy_ = coulombEnergy_ + term.energy;
        if (splitTerms() == 0) return term.forceOverR;

        const Real excludedRInv = stretch == Stretch::Masked ? onlyWhere(within, p.anyRInv - p.rInv) : 0.0F;
        const PairTerm split =
            splitCoulomb(&constants_.split, splitTerms(), p.r2, p.rInv, p.rInv2, excludedRInv);
        if (form.withEnergies) splitEnergy_ = splitEnergy_ + qq * split.energy;
        return qq * split.forceOverR;
    }

    /// Returns the force over r.
    FUNCTION Real meshDispersion(const Pairs& p, Real c6)
    {
        const Mask within = p.r2 < constants_.ljCutoff2;
        const PairTerm term = meshDispersionTerm(&constants_, dispersionTerms(), onlyWhere(within, c6),
                                                 onlyWhere(within, p.r2), 0.0F < p.rInv2);
        if (form.withEnergies) ljEnergy_ = ljEnergy_ + term.energy;
        return term.forceOverR;
    }

    [[nodiscard]] FUNCTION PairTerm withinLjCutoff(const Pairs& p, const LjPair& lj) const
    {
        // Zero for 1/r gives no force, and spares far atoms the slow arithmetic of subnormal numbers.
        const Mask within = p.r2 < constants_.ljCutoff2;
        const PairTerm term = lennardJones(constants_, ljEnding(), lj, p.r2, onlyWhere(within, p.rInv),
                                           onlyWhere(within, p.rInv2));
        return {term.forceOverR, onlyWhere(within, term.energy)};
    }

    /// Returns the forces on the i-atoms, in the first four lanes.
    FUNCTION Real3 finishRow()
    {
        if (form.withEnergies) addToTotals();
        const auto& [a, b, c, d] = iForces_;
        return {sumsOfLanes({a.x, b.x, c.x, d.x}), sumsOfLanes({a.y, b.y, c.y, d.y}),
                sumsOfLanes({a.z, b.z, c.z, d.z})};
    }

    FUNCTION void storeWaitingForces()
    {
        constexpr float small = SMALL_FORCE * FORCE_SCALE;
        Real3 f = waiting_.forces;
        const Mask isSmall = f.x * f.x + f.y * f.y + f.z * f.z < small * small;
        if (!hn::AllTrue(Floats(), isSmall)) [[unlikely]] {
            addLargeForces(patch_, task_, bitsOf(hn::Not(isSmall)), waiting_.places, stored(f));
            f = {onlyWhere(isSmall, f.x), onlyWhere(isSmall, f.y), onlyWhere(isSmall, f.z)};
        }
        addTransposed({bitsOfNearestInt(f.x), bitsOfNearestInt(f.y), bitsOfNearestInt(f.z),
                       form.withEnergies ? checksumBits(f) : 0.0F},
                      sums_, waiting_.places);
    }

    FUNCTION void addToTotals() const
    {
        const auto total = [](const Real& sums) { return sumOfLanes(sums) / FORCE_SCALE; };
        addToTotal(task_.totals, ljEnergySlot, total(ljEnergy_));
        addToTotal(task_.totals, coulombEnergySlot, total(coulombEnergy_));
        addToTotal(task_.totals, splitEnergySlot, total(splitEnergy_));
        addTensorToTotal(task_.totals, pairVirialSlot,
                         {total(virialDiagonal_.x), total(virialDiagonal_.y), total(virialDiagonal_.z),
                          total(virialAbove_.x), total(virialAbove_.y), total(virialAbove_.z)});
    }

    bool checksDistances_ = variant_.checksDistances(form.withEnergies);

    // Of the row.
    Real3 iPositions_[clusterSize], iForces_[clusterSize];
    Real ljEnergy_, coulombEnergy_, splitEnergy_;
    Real3 virialDiagonal_, virialAbove_; ///< xx, yy, zz and xy, xz, yz
};

// The forces of a patch's rows, a tile at a time. A tile is the four i-atoms against a j-atom in each lane.
//
// One pair's arithmetic is a long chain, longer than a core looks ahead. So the four i-atoms go through each
// stage together, and between the stages a tile loads the j-atoms of the next and stores the forces of the
// last.
//
// There is no include guard, as each SIMD level includes this in its own namespace.

/// The three stretches of a row. Each can also do the work of those after it, so a tile may straddle them.
enum class Stretch { Masked, WithLj, WithoutLj };

/// Stands for a choice of the PairVariant that is looked up as the loop runs.
inline constexpr int anyForm = -1;

/// The choices that a loop is compiled for.
struct Form {
    int hasCharges = anyForm, ljEnding = anyForm, ljRule = anyForm;
    int coulombTerms = anyForm, dispersionTerms = anyForm, splitTerms = anyForm;
    bool withEnergies = false; ///< and the virial
};

// clang-format off
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name of a variable
#define FOR_EACH_I_ATOM(i) UNROLL for (int i = 0; i < clusterSize; ++i)
// clang-format on

/// Forces and energies are in fixed-point units throughout, as the i-atoms' parameters carry FORCE_SCALE.
template <Form form>
class RowForces {
public:
    FUNCTION RowForces(Patch& patch, const ForceTask& task)
        : patch_(patch), task_(task), variant_(task.variant), constants_(task.constants),
          positions_(&patch.positionsAndCharges[0].x), ljParameters_(&patch.ljParameters[0].x),
          sums_(patch.forceSums[0].values.data())
    {
        if (!variant_.twinCutoffs) constants_.coulombCutoff2 = constants_.ljCutoff2;
    }

    FUNCTION void computeAll()
    {
        HWY_ALIGN UInt iPlaces[laneCount];
        hn::Store(fillers(), Words(), iPlaces);
        waiting_ = {{0.0F, 0.0F, 0.0F}, iPlaces};

        const std::span rows(task_.list.rows.handle() + patch_.rows.begin, patch_.iPlaces.size());
        const UInt* entries = patch_.innerList.data();
        for (size_t n = 0; n < rows.size(); ++n) {
            if (jAtomCount(rows[n]) == 0) continue;
            hwy::Prefetch(&rows[std::min(n + 8, rows.size() - 1)]);
            for (const size_t block : patch_.coldBlocksAfter(n)) {
                prefetch(&patch_.positionsAndCharges[block * blockSize], blockSize);
                prefetch(&patch_.ljParameters[block * blockSize], blockSize);
                prefetch(&patch_.forceSums[block], 1);
            }
            loadIAtoms(patch_.iPlaces[n] / placesPerAtom);
            computeRow(rows[n], entries);
            entries += rows[n].maskedCount + jAtomCount(rows[n]);
            if (form.withEnergies) addToTotals();

            const WordLanes first = hn::Set(Words(), patch_.iPlaces[n]);
            hn::Store(hn::Add(fillers(), hn::IfThenElseZero(hn::FirstN(Words(), clusterSize), first)),
                      Words(), iPlaces);
            waiting_ = {forcesOnIAtoms(), iPlaces};
        }
        storeWaitingForces();
    }

private:
    struct IAtom {
        Real3 position, force;
        Real charge, firstLj, secondLj;
        const Float2* ljTable;
        const float* ljRows;
    };

    /// An i-atom and the j-atoms of a tile.
    struct Pairs {
        Real3 r; ///< from i to j
        Real r2, rInv, rInv2;
        Real anyRInv; ///< even if the pair is excluded
        Real forceOverR;
    };

    struct ForcesAtPlaces {
        Real3 forces;
        const UInt* places;
    };

    static constexpr int chosen(int compiled, int atRunTime)
    {
        return compiled == anyForm ? atRunTime : compiled;
    }
    [[nodiscard]] FUNCTION bool hasCharges() const
    {
        return chosen(form.hasCharges, variant_.hasCharges) != 0;
    }
    [[nodiscard]] FUNCTION int ljEnding() const { return chosen(form.ljEnding, variant_.ljEnding); }
    [[nodiscard]] FUNCTION int ljRule() const { return chosen(form.ljRule, variant_.ljRule); }
    [[nodiscard]] FUNCTION int coulombTerms() const
    {
        return chosen(form.coulombTerms, variant_.coulombTerms);
    }
    [[nodiscard]] FUNCTION int dispersionTerms() const
    {
        return chosen(form.dispersionTerms, variant_.dispersionTerms);
    }
    [[nodiscard]] FUNCTION int splitTerms() const { return chosen(form.splitTerms, variant_.splitTerms); }

    static int jAtomCount(const Row& row) { return row.maskedCount + row.withLjCount + row.withoutLjCount; }

    static constexpr float leastR2 = LEAST_DISTANCE * LEAST_DISTANCE;

    FUNCTION static bool hasNearPair(const Pairs* pairs)
    {
        Real least = pairs[0].r2;
        FOR_EACH_I_ATOM (i)
            if (i > 0) least = smaller(least, pairs[i].r2);
        return !hn::AllFalse(Floats(), least < leastR2);
    }

    FUNCTION void computeRow(const Row& row, const UInt* masks)
    {
        const UInt* places = masks + row.maskedCount;
        const int end = jAtomCount(row), wholeEnd = end - end % laneCount;
        HWY_ALIGN UInt lastPlaces[laneCount];
        hn::Store(loadFirst(end - wholeEnd, places + wholeEnd, fillers()), Words(), lastPlaces);
        const auto placesFrom = [&](int j) { return j < wholeEnd ? places + j : lastPlaces; };

        ljAtoms_ = row.ljAtoms;
        loadJAtoms(placesFrom(0));
        int j = 0;
        for (; j < row.maskedCount; j += laneCount)
            addTile<Stretch::Masked>(placesFrom(j + laneCount),
                                     loadFirst(row.maskedCount - j, masks + j, hn::Set(Words(), ~UInt{0})));
        for (const int ljEnd = row.ljAtoms > 0 ? row.maskedCount + row.withLjCount : 0; j < ljEnd;
             j += laneCount)
            addTile<Stretch::WithLj>(placesFrom(j + laneCount));
        for (; j < end && hasCharges(); j += laneCount)
            addTile<Stretch::WithoutLj>(placesFrom(j + laneCount));
        storeWaitingForces();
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
            pairs[i].r = Real3{j_.x, j_.y, j_.z} - iAtoms_[i].position;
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
            const Real4 ljOfJ = loadTransposed(
                [&](int lane) { return ljParameters_ + size_t{places[lane]} * (2 / placesPerAtom); });
            FOR_EACH_I_ATOM (i) {
                if (hasCharges() && i >= ljAtoms_) break;
                const PairTerm term = withinLjCutoff(pairs[i], ljPair(iAtoms_[i], ljOfJ, places));
                pairs[i].forceOverR = hasCharges() ? pairs[i].forceOverR + term.forceOverR : term.forceOverR;
                if (form.withEnergies) ljEnergy_ = ljEnergy_ + unlessMasked(i, term.energy);
                if (dispersionTerms() == 0) continue;
                const LjPair onMesh =
                    combineLj(ljLorentzBerthelot, iAtoms_[i].firstLj, iAtoms_[i].secondLj, ljOfJ.x, ljOfJ.y);
                pairs[i].forceOverR =
                    pairs[i].forceOverR + meshDispersion(pairs[i], unlessMasked(countedBit + i, onMesh.c6));
            }
        }
        loadJAtoms(nextPlaces);

        Real3 forceOnJ = pairs[0].forceOverR * pairs[0].r;
        FOR_EACH_I_ATOM (i) {
            const Real3 &r = pairs[i].r, force = pairs[i].forceOverR * r;
            if (i > 0) forceOnJ = forceOnJ + force;
            iAtoms_[i].force = iAtoms_[i].force - force;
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

    [[nodiscard]] FUNCTION LjPair ljPair(const IAtom& i, const Real4& ljOfJ, const UInt* places) const
    {
        if (ljRule() != ljTabulated) return combineLj(ljRule(), i.firstLj, i.secondLj, ljOfJ.x, ljOfJ.y);
        if (task_.ljRows != nullptr && variant_.typeCount <= 4 * laneCount)
            return lookUpInRegisters(i.ljRows, ljOfJ.x);
        const int* types = patch_.types.data();
        const Real4 lj =
            loadTransposed([&](int lane) { return &i.ljTable[types[places[lane] / placesPerAtom]].x; });
        return {lj.x * FORCE_SCALE, lj.y * FORCE_SCALE};
    }

    /// Shuffling a short row of the table costs less than a load for each lane.
    [[nodiscard]] FUNCTION LjPair lookUpInRegisters(const float* rows, Real types) const
    {
        const hn::RebindToSigned<Floats> ints;
        const auto lanes =
            hn::IndicesFromVec(Floats(), hn::And(hn::BitCast(ints, bitsOfNearestInt(types).lanes),
                                                 hn::Set(ints, laneCount - 1)));
        const auto pick = [&](int first) {
            return Real(hn::TableLookupLanes(hn::LoadU(Floats(), rows + first), lanes));
        };
        LjPair lj{pick(0), pick(mostTypesInRegisters)};
        for (int first = laneCount; first < variant_.typeCount; first += laneCount) {
            const Mask isBefore = types < static_cast<float>(first);
            lj = {either(isBefore, lj.c6, pick(first)),
                  either(isBefore, lj.c12, pick(mostTypesInRegisters + first))};
        }
        return lj;
    }

    FUNCTION void loadIAtoms(UInt first)
    {
        FOR_EACH_I_ATOM (i) {
            const Float4& atom = patch_.positionsAndCharges[size_t{first} + i];
            const Float2& lj = patch_.ljParameters[size_t{first} + i];
            iAtoms_[i] = {
                .position = {atom.x, atom.y, atom.z},
                .force = {0.0F, 0.0F, 0.0F},
                .charge = Real(atom.w) * FORCE_SCALE,
                .firstLj = Real(lj.x) * (ljRule() == ljGeometric ? FORCE_SCALE : 1),
                .secondLj = Real(lj.y) * FORCE_SCALE,
                .ljTable = task_.ljTable + Int64{patch_.types[size_t{first} + i]} * variant_.typeCount,
                .ljRows = task_.ljRows == nullptr ? nullptr
                                                  : task_.ljRows + Int64{patch_.types[size_t{first} + i]} *
                                                                       2 * mostTypesInRegisters};
        }
        ljEnergy_ = coulombEnergy_ = splitEnergy_ = 0.0F;
        virialDiagonal_ = virialAbove_ = {0.0F, 0.0F, 0.0F};
    }

    FUNCTION void loadJAtoms(const UInt* places)
    {
        jPlaces_ = places;
        j_ =
            loadTransposed([&](int lane) { return positions_ + size_t{places[lane]} * (4 / placesPerAtom); });
    }

    /// In the first four lanes.
    [[nodiscard]] FUNCTION Real3 forcesOnIAtoms() const
    {
        const Real3 &a = iAtoms_[0].force, &b = iAtoms_[1].force, &c = iAtoms_[2].force,
                    &d = iAtoms_[3].force;
        return {sumsOfLanes({a.x, b.x, c.x, d.x}), sumsOfLanes({a.y, b.y, c.y, d.y}),
                sumsOfLanes({a.z, b.z, c.z, d.z})};
    }

    FUNCTION void storeWaitingForces()
    {
        constexpr float small = SMALL_FORCE * FORCE_SCALE;
        Real3 f = waiting_.forces;
        const Mask isSmall = f.x * f.x + f.y * f.y + f.z * f.z < small * small;
        if (!hn::AllTrue(Floats(), isSmall)) [[unlikely]] {
            HWY_ALIGN float x[laneCount], y[laneCount], z[laneCount];
            hn::Store(f.x.lanes, Floats(), x);
            hn::Store(f.y.lanes, Floats(), y);
            hn::Store(f.z.lanes, Floats(), z);
            addLargeForces(patch_, task_, bitsOf(hn::Not(isSmall)), waiting_.places, x, y, z);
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

    const Patch& patch_;
    const ForceTask& task_;

    // Copies, which the compiler knows that no store to a sum can change.
    PairVariant variant_;
    bool checksDistances_ = variant_.checksDistances(form.withEnergies);
    PairConstants constants_;
    const float *positions_, *ljParameters_;
    UInt* sums_;

    // Of the row.
    IAtom iAtoms_[clusterSize];
    int ljAtoms_ = 0;
    Real ljEnergy_, coulombEnergy_, splitEnergy_;
    Real3 virialDiagonal_, virialAbove_; ///< xx, yy, zz and xy, xz, yz

    // Handed from tile to tile.
    Real4 j_; ///< positions and charges
    const UInt* jPlaces_ = nullptr;
    ForcesAtPlaces waiting_;
};

// The forces of one row, a tile at a time. A tile is the four i-atoms against a j-atom in each lane.
//
// There is no include guard, as each SIMD level includes this in its own namespace.

/// The three stretches of a row. Each can also do the work of those after it.
enum class Stretch { Masked, WithLj, WithoutLj };

/// Stands for a choice of the PairVariant that is looked up as the loop runs.
constexpr int anyForm = -1;

/// The choices that a loop is compiled for.
struct Form {
    int hasCharges = anyForm, ljEnding = anyForm, ljRule = anyForm;
    bool withEnergies = false; ///< and the virial
};

/// For lanes of which some hold a large force, in fixed-point units. Returns what the 32-bit sums can take.
[[gnu::noinline, gnu::cold]] void takeOutLargeForces(const Patch& patch, const ForceTask& task,
                                                     const UInt* places, float (&forces)[3][laneCount])
{
    for (int lane = 0; lane < laneCount; ++lane) {
        const Float3 force =
            (1 / FORCE_SCALE) * makeFloat3(forces[0][lane], forces[1][lane], forces[2][lane]);
        if (dot(force, force) < SMALL_FORCE * SMALL_FORCE) continue;
        forces[0][lane] = forces[1][lane] = forces[2][lane] = 0;

        // An unused slot can only have got its NaN from an atom, which has one too.
        if (places[lane] < blockSize * placesPerAtom) continue;
        const UInt entry = patch.entryAt(places[lane]);
        const int atom = task.clusters.atomInSlot.handle()[slotOf(entry)];
        if (atom < 0) continue;

        if (!task.sums.addLarge(slotOf(entry), force)) {
            raiseFault(task.status, forceFault, atom);
        } else if (task.outputs == PairOutputs::ShiftForces && shiftOf(entry) != centralShift) {
            int slot = shiftForceSlot + 3 * shiftOf(entry);
            for (const float component : {force.x, force.y, force.z})
                addToTotal(task.totals, slot++, component);
        }
    }
}

/// Forces and energies are in fixed-point units throughout, as the i-atoms' parameters carry FORCE_SCALE.
template <Form form>
class RowForces {
public:
    HWY_INLINE RowForces(Patch& patch, const ForceTask& task)
        : patch_(patch), task_(task), variant_(task.variant), constants_(task.constants),
          positions_(&patch.positionsAndCharges[0].x), ljParameters_(&patch.ljParameters[0].x),
          sums_(patch.forceSums.data())
    {
        if (!variant_.twinCutoffs) constants_.coulombCutoff2 = constants_.ljCutoff2;
    }

    HWY_INLINE void compute(const Row& row, UInt iPlace)
    {
        const UInt* masks = task_.list.entries.handle() + row.entryBegin;
        const UInt* places = masks + row.maskedCount;
        const int ljEnd = row.maskedCount + row.withLjCount, end = ljEnd + row.withoutLjCount;
        if (end == 0) return;
        loadIAtoms(iPlace / placesPerAtom);
        ljAtoms_ = row.ljAtoms;

        const int wholeEnd = end - end % laneCount;
        HWY_ALIGN UInt lastPlaces[laneCount];
        hn::Store(firstOr(end - wholeEnd, places + wholeEnd, fillers()), Words(), lastPlaces);
        const auto placesFrom = [&](int j) { return j < wholeEnd ? places + j : lastPlaces; };

        int j = 0;
        for (; j < row.maskedCount; j += laneCount)
            addTile<Stretch::Masked>(placesFrom(j),
                                     firstOr(row.maskedCount - j, masks + j, hn::Set(Words(), ~UInt{0})));
        for (; j < (row.ljAtoms > 0 ? ljEnd : 0); j += laneCount)
            addTile<Stretch::WithLj>(placesFrom(j));
        if (hasCharges())
            for (; j < end; j += laneCount)
                addTile<Stretch::WithoutLj>(placesFrom(j));

        storeIAtoms(iPlace);
    }

private:
    using Words = hn::RebindToUnsigned<Floats>;

    struct IAtom {
        Real3 position, force;
        Real charge, firstLj, secondLj;
        const Float2* ljTable;
    };

    [[nodiscard]] HWY_INLINE bool hasCharges() const
    {
        return form.hasCharges == anyForm ? variant_.hasCharges : form.hasCharges != 0;
    }
    [[nodiscard]] HWY_INLINE int ljEnding() const
    {
        return form.ljEnding == anyForm ? variant_.ljEnding : form.ljEnding;
    }
    [[nodiscard]] HWY_INLINE int ljRule() const
    {
        return form.ljRule == anyForm ? variant_.ljRule : form.ljRule;
    }

    /// A place for each lane. They differ, so that no sum waits for another.
    static HWY_INLINE hn::Vec<Words> fillers()
    {
        return hn::Mul(hn::Iota(Words(), 0), hn::Set(Words(), placesPerAtom));
    }

    /// The first `count` words, and `others` in the lanes after them.
    static HWY_INLINE hn::Vec<Words> firstOr(int count, const UInt* words, hn::Vec<Words> others)
    {
        return hn::IfThenElse(hn::FirstN(Words(), std::min(count, laneCount)), hn::LoadU(Words(), words),
                              others);
    }

    static HWY_INLINE Mask hasBit(hn::Vec<Words> masks, int bit)
    {
        return hn::RebindMask(Floats(), hn::TestBit(masks, hn::Set(Words(), 1U << bit)));
    }

    HWY_INLINE void loadIAtoms(UInt first)
    {
        UNROLL
        for (int i = 0; i < clusterSize; ++i) {
            const Float4& atom = patch_.positionsAndCharges[first + i];
            const Float2& lj = patch_.ljParameters[first + i];
            iAtoms_[i].position = {atom.x, atom.y, atom.z};
            iAtoms_[i].force = {0.0F, 0.0F, 0.0F};
            iAtoms_[i].charge = Real(atom.w) * FORCE_SCALE;
            iAtoms_[i].firstLj = Real(lj.x) * (ljRule() == ljGeometric ? FORCE_SCALE : 1);
            iAtoms_[i].secondLj = Real(lj.y) * FORCE_SCALE;
            iAtoms_[i].ljTable = task_.ljTable + Int64{patch_.types[first + i]} * task_.typeCount;
        }
        ljEnergy_ = coulombEnergy_ = 0.0F;
        virialDiagonal_ = virialAbove_ = {0.0F, 0.0F, 0.0F};
    }

    HWY_INLINE void storeIAtoms(UInt iPlace)
    {
        const Real3 &f0 = iAtoms_[0].force, &f1 = iAtoms_[1].force;
        const Real3 &f2 = iAtoms_[2].force, &f3 = iAtoms_[3].force;
        HWY_ALIGN UInt places[laneCount];
        const auto offset = hn::IfThenElseZero(hn::FirstN(Words(), clusterSize), hn::Set(Words(), iPlace));
        hn::Store(hn::Add(fillers(), offset), Words(), places);
        addForces({sumsOfLanes({f0.x, f1.x, f2.x, f3.x}), sumsOfLanes({f0.y, f1.y, f2.y, f3.y}),
                   sumsOfLanes({f0.z, f1.z, f2.z, f3.z})},
                  places);

        if (!form.withEnergies) return;
        const auto total = [](const Real& sums) { return sumOfLanes(sums) / FORCE_SCALE; };
        addToTotal(task_.totals, ljEnergySlot, total(ljEnergy_));
        addToTotal(task_.totals, coulombEnergySlot, total(coulombEnergy_));
        addTensorToTotal(task_.totals, pairVirialSlot,
                         {total(virialDiagonal_.x), total(virialDiagonal_.y), total(virialDiagonal_.z),
                          total(virialAbove_.x), total(virialAbove_.y), total(virialAbove_.z)});
    }

    HWY_INLINE void addForces(Real3 f, const UInt* places)
    {
        constexpr float small = SMALL_FORCE * FORCE_SCALE;
        if (!hn::AllTrue(Floats(), f.x * f.x + f.y * f.y + f.z * f.z < small * small)) [[unlikely]] {
            HWY_ALIGN float forces[3][laneCount];
            hn::Store(f.x.lanes, Floats(), forces[0]);
            hn::Store(f.y.lanes, Floats(), forces[1]);
            hn::Store(f.z.lanes, Floats(), forces[2]);
            takeOutLargeForces(patch_, task_, places, forces);
            f = {hn::Load(Floats(), forces[0]), hn::Load(Floats(), forces[1]), hn::Load(Floats(), forces[2])};
        }
        addTransposed(f, sums_, places);
    }

    HWY_INLINE LjPair ljPair(const IAtom& i, const Real4& ljOfJ, const UInt* places) const
    {
        if (ljRule() != ljTabulated) return combineLj(ljRule(), i.firstLj, i.secondLj, ljOfJ.x, ljOfJ.y);
        const int* types = patch_.types.data();
        const Real4 lj =
            loadTransposed([&](int lane) { return &i.ljTable[types[places[lane] / placesPerAtom]].x; });
        return {lj.x * FORCE_SCALE, lj.y * FORCE_SCALE};
    }

    template <Stretch stretch>
    HWY_INLINE void addTile(const UInt* places, hn::Vec<Words> masks = hn::Zero(Words()))
    {
        const Real4 j =
            loadTransposed([&](int lane) { return positions_ + size_t{places[lane]} * (4 / placesPerAtom); });
        const Real4 ljOfJ = loadTransposed(
            [&](int lane) { return ljParameters_ + size_t{places[lane]} * (2 / placesPerAtom); });
        Real3 forceOnJ = {0.0F, 0.0F, 0.0F};
        UNROLL
        for (int k = 0; k < clusterSize; ++k) {
            IAtom& i = iAtoms_[k];
            const Real3 r = Real3{j.x, j.y, j.z} - i.position;
            const Real r2 = squaredDistance(r);
            Real rInv = inverseSqrt(r2);
            Real rInv2 = hasCharges() || ljEnding() != ljCutOff ? rInv * rInv : 1.0F / r2;
            if (stretch == Stretch::Masked) {
                rInv = onlyWhere(hasBit(masks, k), rInv);
                rInv2 = onlyWhere(hasBit(masks, k), rInv2);
            }

            Real forceOverR = 0.0F;
            if (hasCharges()) {
                Real qq = onlyWhere(r2 < constants_.coulombCutoff2, i.charge * j.w);
                if (stretch == Stretch::Masked) qq = onlyWhere(hasBit(masks, countedBit + k), qq);
                const PairTerm term = reactionField(constants_, qq, r2, rInv, rInv2);
                forceOverR = term.forceOverR;
                if (form.withEnergies) coulombEnergy_ = coulombEnergy_ + term.energy;
            }
            if (stretch != Stretch::WithoutLj && (!hasCharges() || k < ljAtoms_)) {
                // Zero for 1/r gives no force, and keeps the powers of far atoms from being subnormal.
                Mask acts = r2 < constants_.ljCutoff2;
                const PairTerm term = lennardJones(constants_, ljEnding(), ljPair(i, ljOfJ, places), r2,
                                                   onlyWhere(acts, rInv), onlyWhere(acts, rInv2));
                forceOverR = hasCharges() ? forceOverR + term.forceOverR : term.forceOverR;
                if (stretch == Stretch::Masked) acts = hn::And(acts, hasBit(masks, k));
                if (form.withEnergies) ljEnergy_ = ljEnergy_ + onlyWhere(acts, term.energy);
            }

            const Real3 force = forceOverR * r;
            forceOnJ = forceOnJ + force;
            i.force = i.force - force;
            if (form.withEnergies) {
                virialDiagonal_ = virialDiagonal_ + Real3{r.x * force.x, r.y * force.y, r.z * force.z};
                virialAbove_ = virialAbove_ + Real3{r.x * force.y, r.x * force.z, r.y * force.z};
            }
        }
        addForces(forceOnJ, places);
    }

    const Patch& patch_;
    const ForceTask& task_;

    // Copies, which the compiler knows that no store to a sum can change.
    PairVariant variant_;
    PairConstants constants_;
    const float *positions_, *ljParameters_;
    Int4* sums_;

    IAtom iAtoms_[clusterSize];
    int ljAtoms_ = 0;
    Real ljEnergy_, coulombEnergy_;
    Real3 virialDiagonal_, virialAbove_; ///< xx, yy, zz and xy, xz, yz
};

// The walk along a patch's rows, a tile at a time. A tile is the four i-atoms against a j-atom in each lane.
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

// Each form takes seconds to compile, which processors from before AVX2 are too rare to be worth.
inline constexpr bool hasSpecialForms = HWY_TARGET != HWY_SSSE3;

// clang-format off
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name of a variable
#define FOR_EACH_I_ATOM(i) UNROLL for (int i = 0; i < clusterSize; ++i)
// clang-format on

/// `Tiles` derives from this, and does the arithmetic. Its forces and energies are in fixed-point units
/// throughout, as the i-atoms' parameters carry FORCE_SCALE.
template <Form form, typename Tiles>
class RowWalk {
public:
    FUNCTION RowWalk(Patch& patch, const ForceTask& task)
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
            ljAtoms_ = rows[n].ljAtoms;
            tiles().startRow(patch_.iPlaces[n]);
            computeRow(rows[n], entries);
            entries += rows[n].maskedCount + jAtomCount(rows[n]);

            const WordLanes first = hn::Set(Words(), patch_.iPlaces[n]);
            hn::Store(hn::Add(fillers(), hn::IfThenElseZero(hn::FirstN(Words(), clusterSize), first)),
                      Words(), iPlaces);
            waiting_ = {tiles().finishRow(), iPlaces};
        }
        tiles().storeWaitingForces();
    }

protected:
    struct IAtom {
        Real charge, firstLj, secondLj;
        const Float2* ljTable;
        const float* ljRows;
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

    FUNCTION void loadJAtoms(const UInt* places)
    {
        jPlaces_ = places;
        j_ =
            loadTransposed([&](int lane) { return positions_ + size_t{places[lane]} * (4 / placesPerAtom); });
    }

    [[nodiscard]] FUNCTION Real4 loadLj(const UInt* places) const
    {
        return loadTransposed(
            [&](int lane) { return ljParameters_ + size_t{places[lane]} * (2 / placesPerAtom); });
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

    FUNCTION static Real c6OnMesh(const IAtom& i, const Real4& ljOfJ)
    {
        return combineLj(ljLorentzBerthelot, i.firstLj, i.secondLj, ljOfJ.x, ljOfJ.y).c6;
    }

    struct ForcesAtPlaces {
        Real3 forces;
        const UInt* places;
    };

    const Patch& patch_;
    const ForceTask& task_;

    // Copies, which the compiler knows that no store to a sum can change.
    PairVariant variant_;
    PairConstants constants_;
    const float *positions_, *ljParameters_;
    UInt* sums_;

    // Of the row.
    IAtom iAtoms_[clusterSize];
    int ljAtoms_ = 0;

    // Handed from tile to tile.
    Real4 j_; ///< positions and charges
    const UInt* jPlaces_ = nullptr;
    ForcesAtPlaces waiting_;

private:
    FUNCTION Tiles& tiles() { return static_cast<Tiles&>(*this); }

    static int jAtomCount(const Row& row) { return row.maskedCount + row.withLjCount + row.withoutLjCount; }

    FUNCTION void computeRow(const Row& row, const UInt* masks)
    {
        const UInt* places = masks + row.maskedCount;
        const int end = jAtomCount(row), wholeEnd = end - end % laneCount;
        HWY_ALIGN UInt lastPlaces[laneCount];
        hn::Store(loadFirst(end - wholeEnd, places + wholeEnd, fillers()), Words(), lastPlaces);
        const auto placesFrom = [&](int j) { return j < wholeEnd ? places + j : lastPlaces; };

        loadJAtoms(placesFrom(0));
        int j = 0;
        for (; j < row.maskedCount; j += laneCount)
            tiles().template addTile<Stretch::Masked>(
                placesFrom(j + laneCount),
                loadFirst(row.maskedCount - j, masks + j, hn::Set(Words(), ~UInt{0})));
        for (const int ljEnd = row.ljAtoms > 0 ? row.maskedCount + row.withLjCount : 0; j < ljEnd;
             j += laneCount)
            tiles().template addTile<Stretch::WithLj>(placesFrom(j + laneCount));
        for (; j < end && hasCharges(); j += laneCount)
            tiles().template addTile<Stretch::WithoutLj>(placesFrom(j + laneCount));
        tiles().storeWaitingForces();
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
            const size_t atom = size_t{first} + i;
            const Float2& lj = patch_.ljParameters[atom];
            const Int64 type = patch_.types[atom];
            iAtoms_[i] = {.charge = Real(patch_.positionsAndCharges[atom].w) * FORCE_SCALE,
                          .firstLj = Real(lj.x) * (ljRule() == ljGeometric ? FORCE_SCALE : 1),
                          .secondLj = Real(lj.y) * FORCE_SCALE,
                          .ljTable = task_.ljTable + type * variant_.typeCount,
                          .ljRows = task_.ljRows == nullptr ? nullptr
                                                            : task_.ljRows + type * 2 * mostTypesInRegisters};
        }
    }
};

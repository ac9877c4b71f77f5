// Clusters that follow each other have much the same partners. So a few of them walk the grid together and
// gather candidates, among which each then chooses in one long loop that the compiler vectorises.
#include "nbnxm/simd/row_search.h"

#include "gpu_utils/host_builds.h"
#include "nbnxm/simd/patch.h"

namespace quadrille::simd {
namespace {

/// Rows claim their memory in chunks of this many, which are either all in the halo or all at home.
constexpr int rowsInChunk = 32;

ClusterBounds boundsOfBoth(const ClusterBounds& a, const ClusterBounds& b)
{
    return {{lesser(a.low.x, b.low.x), lesser(a.low.y, b.low.y), lesser(a.low.z, b.low.z)},
            {greater(a.high.x, b.high.x), greater(a.high.y, b.high.y), greater(a.high.z, b.high.z)}};
}

float middleX(const ClusterBounds& bounds)
{
    return 0.5F * (bounds.low.x + bounds.high.x);
}

/// Makes room without clearing, once the vector has been that long.
template <typename T>
T* withRoom(std::vector<T>& values, size_t size)
{
    if (values.size() < size) values.resize(2 * size);
    return values.data();
}

/// The clusters that may be partners of any of a party, in ascending order of their entries.
class Candidates {
public:
    explicit Candidates(const SearchTask& task) : task_(task) {}

    /// `scout` stands for the whole party.
    void gather(const Seeker& scout)
    {
        images_.clear();
        count_ = 0;
        const ClusterGrid& grid = task_.grid;
        for (int shift = 0; shift < shiftCount; ++shift) {
            const Float3 offset = xyz(grid.clusters().shifts.handle()[shift]);
            const Columns columns = columnsInReach(&scout, offset);
            const int first = count_;
            for (int x = columns.firstX; x < columns.firstX + columns.countX; ++x)
                for (int y = columns.firstY; y < columns.firstY + columns.countY; ++y)
                    add(clustersInReach(&scout, offset, x, y, grid.columnStarts().handle(),
                                        grid.cellStarts().handle()));
            if (count_ > first) images_.push_back({shift, offset, {first, count_}});
        }
        describe();
    }

    [[nodiscard]] int count() const { return count_; }

    /// Writes the seeker's partners, and returns how many they are. `pairs` needs room for all the
    /// candidates.
    int choose(const Seeker seeker, ClusterPair* pairs)
    {
        int count = 0;
        for (const auto [shift, offset, items] : images_) {
            if (!mayMeet(&seeker, task_.scope, task_.grid.haloShifts().handle(), shift)) continue;
            const int* clusters = clusters_.data();
            const float* sides = sides_.data();
            const ptrdiff_t stride = count_;
            int* isChosen = isChosen_.data();
#pragma GCC ivdep
            FOR_EACH_ITEM (n) {
                const auto side = [&](int k) { return sides[k * stride + n]; };
                isChosen[n] =
                    isPartner(&seeker, clusters[n],
                              {{side(0), side(1), side(2)}, {side(3), side(4), side(5)}}, shift, offset);
            }
            const ClusterPair* from = pairs_.data();
            UNROLL
            FOR_EACH_ITEM (n) {
                pairs[count] = from[n];
                count += isChosen[n];
            }
        }
        return count;
    }

private:
    struct Image {
        int shift;
        Float3 offset;
        Items items; ///< its candidates
    };

    /// In whole vectors, as a loop of the true length would end unpredictably.
    void add(Items clusters)
    {
        const int length = clusters.end - clusters.begin;
        int* to = withRoom(clusters_, count_ + length + mostLanes) + count_;
        for (int first = 0; first < length; first += mostLanes)
            for (int n = 0; n < mostLanes; ++n)
                to[first + n] = clusters.begin + first + n;
        count_ += length;
    }

    void describe()
    {
        const ptrdiff_t stride = count_;
        const ClusterBounds* bounds = task_.grid.bounds().handle();
        const int* clusters = clusters_.data();
        float* sides = withRoom(sides_, 6 * stride);
        ClusterPair* pairs = withRoom(pairs_, count_);
        withRoom(isChosen_, count_);
        for (const auto [shift, offset, items] : images_)
            FOR_EACH_ITEM (n) {
                const ClusterBounds own = bounds[clusters[n]];
                const std::array values{own.low.x, own.low.y, own.low.z, own.high.x, own.high.y, own.high.z};
                UNROLL
                for (int k = 0; k < 6; ++k)
                    sides[k * stride + n] = values[k];
                pairs[n] = pairWith(makeEntry(clusters[n] * clusterSize, shift), own);
            }
    }

    const SearchTask& task_;
    std::vector<Image> images_;
    int count_ = 0;

    // By candidate.
    std::vector<int> clusters_, isChosen_;
    std::vector<float> sides_; ///< of the bounds: all the low x, then all the low y, and so on
    std::vector<ClusterPair> pairs_;
};

/// One thread's search.
class RowSearch {
public:
    RowSearch(const SearchTask& task, PairList& list, ListSizes& needed)
        : task_(task), clusters_(task.grid.clusters()), bounds_(task.grid.bounds().handle()), list_(list),
          needed_(needed), candidates_(task), exclusions_(clusters_.capacity)
    {
    }

    void searchChunk(int chunk)
    {
        const int first = chunk * rowsInChunk, end = first + rowsInChunk;
        pairCount_ = 0;
        entries_.clear();
        for (int i = first, partyEnd = first; i < end; ++i) {
            Row& row = list_.rows.handle()[i] = {};
            if (bounds_[i].high.w == 0) continue;
            if (i >= partyEnd) partyEnd = gatherForParty(i, end);
            fillRow(i, row);
        }
        store(std::span(list_.rows.handle() + first, rowsInChunk));
    }

private:
    [[nodiscard]] Seeker seekerFor(int cluster, const ClusterBounds& bounds) const
    {
        return makeSeeker(cluster, bounds, task_.scope, task_.grid.grid(), task_.box);
    }

    /// A party takes in the next cluster while it stays compact. Returns where it ends.
    int gatherForParty(int first, int mostEnd)
    {
        const float longestSide = 1.75F * task_.scope.radius;
        ClusterBounds all = bounds_[first];
        float leastMiddle = middleX(all);
        int end = first + 1;
        for (; end < mostEnd && bounds_[end].high.w > 0; ++end) {
            const ClusterBounds grown = boundsOfBoth(all, bounds_[end]);
            const Float3 sides = xyz(grown.high) - xyz(grown.low);
            if (!(max({sides.x, sides.y, sides.z}) < longestSide)) break;
            all = grown;
            leastMiddle = lesser(leastMiddle, middleX(bounds_[end]));
        }
        // A cluster looks for partners from its own middle on.
        Seeker scout = seekerFor(first, all);
        scout.slack += middleX(all) - leastMiddle;
        candidates_.gather(scout);
        return end;
    }

    /// Its places are those within the chunk.
    void fillRow(int i, Row& row)
    {
        ClusterPair* pairs = withRoom(pairs_, pairCount_ + candidates_.count()) + pairCount_;
        const int count = candidates_.choose(seekerFor(i, bounds_[i]), pairs);

        // Bit 4 k + n of a cluster's set says that i-atom n excludes its atom k.
        forEachExclusion(i, [&](int n, int slot) {
            exclusions_[slot / clusterSize] |= 1 << (slot % clusterSize * clusterSize + n);
        });
        const size_t entryBegin = entries_.size();
        masked_.clear();
        int withLj = 0;
        const std::uint16_t* exclusions = exclusions_.data();
        for (ClusterPair& pair : std::span(pairs, count)) {
            const int j = slotOf(pair.firstEntry) / clusterSize;
            if (exclusions[j] != 0 || j == i) [[unlikely]]
                maskAtoms(pair, i, j);
            withLj += countBits(pair.withLj);
        }
        entries_.insert(entries_.end(), masked_.begin(), masked_.end());
        forEachExclusion(i, [&](int /*n*/, int slot) { exclusions_[slot / clusterSize] = 0; });

        row = {.pairBegin = pairCount_,
               .entryBegin = static_cast<Int64>(entryBegin),
               .pairCount = count,
               .maskedCount = static_cast<int>(masked_.size()),
               .ljRoom = withLj,
               .ljAtoms = static_cast<int>(bounds_[i].low.w)};
        pairCount_ += count;
    }

    /// Calls `visit(n, slot)` for each slot that the cluster's atom n excludes.
    template <typename Visit>
    void forEachExclusion(int cluster, const Visit& visit) const
    {
        for (int n = 0; n < clusterSize; ++n) {
            const int atom = clusters_.atomInSlot.handle()[cluster * clusterSize + n];
            if (atom < 0) continue;
            for (int e = task_.exclusionStarts[atom]; e < task_.exclusionStarts[atom + 1]; ++e)
                if (const int slot = clusters_.slotOfAtom.handle()[task_.excluded[e]]; slot >= 0)
                    visit(n, slot);
        }
    }

    /// Those of the row's own cluster, and those that any of its atoms excludes.
    void maskAtoms(ClusterPair& pair, int i, int j)
    {
        for (int k = 0; k < clusterSize; ++k) {
            const UInt excluders = exclusions_[j] >> k * clusterSize & ((1 << clusterSize) - 1);
            if (((pair.withLj | pair.withoutLj) >> k & 1) == 0 || (excluders == 0 && j != i)) continue;
            pair.masked |= 1 << k;
            const UInt counted = countedAtoms(pair.firstEntry + k, i * clusterSize, clusterSize);
            entries_.push_back(counted << countedBit | (counted & ~excluders));
        }
        std::array<UInt, clusterSize> atoms;
        const int count = moveMaskedAtoms(&pair, atoms.data());
        masked_.insert(masked_.end(), atoms.begin(), atoms.begin() + count);
    }

    void store(std::span<Row> rows)
    {
        const Int64 pairBegin = atomicAddInt64(&needed_.clusterPairs, pairCount_);
        const Int64 entryBegin = atomicAddInt64(&needed_.entries, std::ssize(entries_));
        if (std::cmp_greater(pairBegin + pairCount_, list_.clusterPairs.size()) ||
            entryBegin + entries_.size() > list_.entries.size())
            return;
        std::copy_n(pairs_.begin(), pairCount_, list_.clusterPairs.handle() + pairBegin);
        std::ranges::copy(entries_, list_.entries.handle() + entryBegin);
        for (Row& row : rows) {
            row.pairBegin += pairBegin;
            row.entryBegin += entryBegin;
        }
    }

    const SearchTask& task_;
    const Clusters& clusters_;
    const ClusterBounds* bounds_;
    PairList& list_;
    ListSizes& needed_;
    Candidates candidates_;

    // Of the chunk.
    std::vector<ClusterPair> pairs_;
    Int64 pairCount_ = 0;
    std::vector<UInt> entries_;

    // Of the row.
    std::vector<std::uint16_t> exclusions_; ///< by cluster
    std::vector<UInt> masked_;
};

KERNEL void searchChunk(RowSearch& search, int chunk)
{
    search.searchChunk(chunk);
}

} // namespace

ListSizes searchRows(const SearchTask& task, PairList& list)
{
    Device& host = list.rows.device();
    const int chunkCount = task.grid.clusters().capacity / rowsInChunk;
    ListSizes needed{};
    int nextChunk = 0;
    onEveryThread(host, "findClusterPairs", [&](int /*thread*/) {
        RowSearch search(task, list, needed);
        for (int chunk = 0; (chunk = atomicAddInt(&nextChunk, 1)) < chunkCount;)
            HostBuilds<searchChunk>::on(host)(search, chunk);
    });
    return needed;
}

} // namespace quadrille::simd

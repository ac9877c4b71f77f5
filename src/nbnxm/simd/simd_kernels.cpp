// The pair kernels of the host: shares the rows out among its threads, and runs the hot loops on each share.
#include "core/errors.h"
#include "gpu_utils/host_device.h"
#include "nbnxm/simd/hot_loops.h"
#include "nbnxm/simd/levels.h"

#include <exception>

namespace quadrille {
namespace simd {
namespace {

/// The time that a row takes, roughly, in units of one j-atom of the outer list that has no LJ.
Int64 costOf(const Row& row)
{
    constexpr int perRow = 32, perMaskedAtom = 4;
    if (row.pairCount == 0 && row.maskedCount == 0) return 0;
    return perRow + perMaskedAtom * row.maskedCount + clusterSize * row.pairCount +
           row.ljRoom * row.ljAtoms / (2 * clusterSize);
}

/// Contiguous shares of about equal cost.
std::vector<Items> shareOutRows(const PairList& list, Items range, int shareCount)
{
    const Row* rows = list.rows.handle();
    Int64 total = 0;
    for (const Row& row : std::span(rows + range.begin, rows + range.end))
        total += costOf(row);

    std::vector<Items> shares;
    Int64 cost = 0;
    for (int share = 1, end = range.begin; share <= shareCount; ++share) {
        const int begin = end;
        while (cost < total * share / shareCount)
            cost += costOf(rows[end++]);
        shares.push_back({begin, end});
    }
    return shares;
}

class SimdKernels final : public PairKernels {
public:
    SimdKernels(Device& host, const PairModel& model)
        : host_(host), variant_(model.variant), constants_(model.constants), ljTable_(model.ljTable),
          threadCount_(hostThreadCount(host))
    {
        ljTable_.emplace_back();
        const int typeCount = variant_.typeCount;
        if (variant_.ljRule != ljTabulated || variant_.dispersionTerms > 0 ||
            typeCount > mostTypesInRegisters)
            return;
        ljRows_.resize(size_t{2} * mostTypesInRegisters * typeCount);
        for (int pair = 0; pair < typeCount * typeCount; ++pair) {
            const int place = pair / typeCount * 2 * mostTypesInRegisters + pair % typeCount;
            ljRows_[place] = ljTable_[pair].x * FORCE_SCALE;
            ljRows_[place + mostTypesInRegisters] = ljTable_[pair].y * FORCE_SCALE;
        }
    }

    void prepare(const Clusters& clusters, PairList& list, bool /*keepsRoom*/,
                 Buffer<Status>& /*status*/) override
    {
        std::vector<Items> shares = shareOutRows(list, clusters.range(Rows::Home), threadCount_);
        if (clusters.capacity > clusters.firstHaloCluster)
            std::ranges::copy(shareOutRows(list, clusters.range(Rows::Halo), threadCount_),
                              std::back_inserter(shares));
        patches_.resize(shares.size());
        std::vector<std::exception_ptr> errors(patches_.size());
        onEveryThread(host_, "sharePairList", [&](int thread) {
            try {
                for (size_t patch = thread; patch < patches_.size(); patch += threadCount_)
                    patches_[patch].adopt(clusters, list, shares[patch]);
            } catch (...) {
                errors[thread] = std::current_exception();
            }
        });
        for (const std::exception_ptr& error : errors)
            if (error) std::rethrow_exception(error);
        sums_.prepare(clusters, patches_);
    }

    void prune(const Clusters& clusters, PairList& list, Rows rows, const Pruning& pruning) override
    {
        if (*pruning.isDue.handle() == 0) return;
        forEachPatch(rows, "prunePairs", [&](Patch& patch) {
            patch.follow(clusters, pruning.positions);
            pruneRows(patch, list, pruning.radii, variant_.hasCharges);
        });
    }

    [[nodiscard]] std::vector<UInt> readInnerList(const PairList& list) const override
    {
        std::vector<UInt> words;
        for (const Patch& patch : patches_) {
            const UInt* next = patch.innerList.data();
            for (const Row& row :
                 std::span(list.rows.handle() + patch.rows.begin, list.rows.handle() + patch.rows.end))
                for (int n = 0; n < 2 * row.maskedCount + row.withLjCount + row.withoutLjCount; ++n, ++next)
                    words.push_back(n < row.maskedCount ? *next : patch.entryAt(*next));
        }
        return words;
    }

    void compute(const Clusters& clusters, PairList& list, Rows rows, PairOutputs outputs,
                 Particles& particles, Totals& totals) override
    {
        const ForceTask task = {.variant = variant_,
                                .constants = constants_,
                                .ljTable = ljTable_.data(),
                                .ljRows = ljRows_.empty() ? nullptr : ljRows_.data(),
                                .clusters = clusters,
                                .list = list,
                                .outputs = outputs,
                                .sums = sums_,
                                .status = particles.status.handle(),
                                .totals = totals.buffer().handle()};
        sums_.begin(outputs != PairOutputs::Forces);
        forEachPatch(rows, "pairForces", [&](Patch& patch) {
            std::ranges::fill(patch.forceSums, BlockSums{});
            if (clusters.isFixed) {
                patch.followExactly(clusters);
                computeRowsExactly(patch, task);
            } else {
                patch.follow(clusters, clusters.positionsAndCharges);
                computeRows(patch, task);
            }
            if (outputs == PairOutputs::ShiftForces) addShiftForces(patch, task.totals);
        });
    }

    void sendHaloForces(const Clusters& clusters, const PairList& list, HaloEnd& halo,
                        const DeviceExchange& exchange) override
    {
        const int firstSlot = clusters.firstHaloSlot();
        haloSums_.resize(clusters.fillerSlot() - firstSlot);
        shareOutItems(
            host_, "takeHaloSums", static_cast<int>(haloSums_.size()) / blockSize, [&](Items blocks) {
                for (int first = blocks.begin * blockSize; first < blocks.end * blockSize; first += blockSize)
                    sums_.take((firstSlot + first) / blockSize,
                               std::span(haloSums_).subspan(first, blockSize));
            });
        const Routing* routing = exchange.routing().handle();
        void* mail = exchange.mail();
        shareOutItems(host_, "sendHaloSums", routing->sendCount / clusterSize, [&](Items places) {
            for (int place = places.begin; place < places.end; ++place) {
                const int cluster = halo.clusters.handle()[place], item = place * clusterSize;
                if (announceUse(item, clusterSize, list.rows.handle()[cluster], halo.uses.handle(), routing,
                                mail))
                    std::copy_n(&haloSums_[cluster * clusterSize - firstSlot], clusterSize,
                                OUTGOING(FixedForce, item));
            }
        });
    }

    void addReturnedForces(const Clusters& clusters, HaloEnd& home, const DeviceExchange& exchange,
                           Particles& particles) override
    {
        const Routing* routing = exchange.routing().handle();
        const void* mail = exchange.mail();
        const FixedForce* arrived = INBOX(FixedForce);
        for (int item = 0; item < routing->receiveCount; ++item) {
            const int slot = slotOfItem(item, clusterSize, home.clusters.handle());
            if (learnUse(item, clusterSize, arrived, home.uses.handle()) &&
                !sums_.addReturned(slot, arrived[item]))
                raiseFault(particles.status.handle(), forceFault, clusters.atomInSlot.handle()[slot]);
        }
    }

    void collect(const Clusters& clusters, Particles& particles, ForcesBeside /*beside*/,
                 Buffer<int>* /*wasDue*/) override
    {
        onEveryThread(host_, "collectPairForces",
                      [&](int thread) { sums_.collect(clusters, particles, thread, threadCount_); });
    }

private:
    void forEachPatch(Rows rows, const char* name, const std::function<void(Patch&)>& work)
    {
        const int first = rows == Rows::Home ? 0 : threadCount_;
        if (first < std::ssize(patches_))
            onEveryThread(host_, name, [&](int thread) { work(patches_[first + thread]); });
    }

    Device& host_;
    PairVariant variant_;
    PairConstants constants_;
    std::vector<Float2> ljTable_;
    std::vector<float> ljRows_;
    int threadCount_;
    std::vector<Patch> patches_; ///< by thread: of the home rows, and then of the halo's
    ForceSums sums_;
    std::vector<FixedForce> haloSums_; ///< by slot of the halo
};

} // namespace
} // namespace simd

std::unique_ptr<PairKernels> makeSimdKernels(Device& host, const PairModel& model)
{
    if (HWY_ARCH_X86_64 && (hwy::SupportedTargets() & HWY_TARGETS) == 0)
        throw DeviceError(
            "The pair kernels need a CPU with SSSE3. In a virtual machine, choose a newer CPU model.");
    return std::make_unique<simd::SimdKernels>(host, model);
}

} // namespace quadrille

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

    void prune(const Clusters& clusters, PairList& list, Rows rows, PruningRadii radii,
               const Buffer<int>& isDue) override
    {
        if (*isDue.handle() == 0) return;
        forEachPatch(rows, "prunePairs", [&](Patch& patch) {
            patch.follow(clusters);
            pruneRows(patch, list, radii, variant_.hasCharges);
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

    void compute(const Clusters& clusters, const PairList& list, Rows rows, PairOutputs outputs,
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
                patch.follow(clusters);
                computeRows(patch, task);
            }
            if (outputs == PairOutputs::ShiftForces) addShiftForces(patch, task.totals);
        });
    }

    void takeHaloForces(const Clusters& clusters, int slotCount, Buffer<FixedForce>& forces) override
    {
        shareOutItems(host_, "takeHaloSums", (slotCount + blockSize - 1) / blockSize, [&](Items blocks) {
            for (int first = blocks.begin * blockSize; first < blocks.end * blockSize; first += blockSize)
                sums_.take((clusters.firstHaloSlot() + first) / blockSize,
                           std::span(forces.handle() + first, std::min(blockSize, slotCount - first)));
        });
    }

    void addReturnedForces(const Clusters& clusters, const Buffer<int>& which, int slotCount,
                           const Buffer<FixedForce>& forces, Particles& particles) override
    {
        for (int n = 0; n < slotCount; ++n) {
            const int slot = which.handle()[n / clusterSize] * clusterSize + n % clusterSize;
            if (!sums_.addReturned(slot, forces.handle()[n]))
                raiseFault(particles.status.handle(), forceFault, clusters.atomInSlot.handle()[slot]);
        }
    }

    void collect(const Clusters& clusters, Particles& particles, ForcesBeside /*beside*/) override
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

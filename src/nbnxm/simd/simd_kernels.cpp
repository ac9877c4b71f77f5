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
std::vector<Items> shareOutRows(std::span<const Row> rows, int shareCount)
{
    Int64 total = 0;
    for (const Row& row : rows)
        total += costOf(row);

    std::vector<Items> shares;
    Int64 cost = 0;
    for (int share = 1, end = 0; share <= shareCount; ++share) {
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
        : host_(host), variant_(model.variant), constants_(model.constants), typeCount_(model.typeCount),
          ljTable_(model.ljTable), patches_(hostThreadCount(host))
    {
        ljTable_.emplace_back();
    }

    void prepare(const Clusters& clusters, PairList& list) override
    {
        const std::vector<Items> shares =
            shareOutRows(std::span(list.rows.handle(), clusters.capacity), hostThreadCount(host_));
        std::vector<std::exception_ptr> errors(patches_.size());
        onEveryThread(host_, "sharePairList", [&](int thread) {
            try {
                patches_[thread].adopt(clusters, list, shares[thread]);
            } catch (...) {
                errors[thread] = std::current_exception();
            }
        });
        for (const std::exception_ptr& error : errors)
            if (error) std::rethrow_exception(error);
        sums_.prepare(clusters, patches_);
    }

    void prune(const Clusters& clusters, PairList& list, float radius) override
    {
        onEveryThread(host_, "prunePairs", [&](int thread) {
            patches_[thread].follow(clusters);
            pruneRows(patches_[thread], list, radius, variant_.hasCharges);
        });
    }

    void compute(const Clusters& clusters, const PairList& list, PairOutputs outputs, Particles& particles,
                 Totals& totals) override
    {
        const ForceTask task = {.variant = variant_,
                                .constants = constants_,
                                .typeCount = typeCount_,
                                .ljTable = ljTable_.data(),
                                .clusters = clusters,
                                .list = list,
                                .outputs = outputs,
                                .sums = sums_,
                                .status = particles.status.handle(),
                                .totals = totals.buffer().handle()};
        onEveryThread(host_, "pairForces", [&](int thread) {
            Patch& patch = patches_[thread];
            patch.follow(clusters);
            std::ranges::fill(patch.forceSums, BlockSums{});
            computeRows(patch, task);
            if (outputs == PairOutputs::ShiftForces) addShiftForces(patch, task.totals);
            sums_.collect(clusters, patches_, particles, thread);
        });
    }

private:
    Device& host_;
    PairVariant variant_;
    PairConstants constants_;
    int typeCount_;
    std::vector<Float2> ljTable_;
    std::vector<Patch> patches_; ///< by thread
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

#include "nbnxm/gpu_kernels.h"

#include "generated/nbnxm_kernels.h"
#include "nbnxm/kernels/force_sums.h"
#include "nbnxm/kernels/packed_row.h"
#include "nbnxm/list/list_export.h"

#include <optional>

namespace quadrille {
namespace {

class GpuKernels final : public PairKernels {
public:
    GpuKernels(Device& device, const PairModel& model)
        : device_(device), variant_(model.variant), constants_(model.constants), typeCount_(model.typeCount),
          ljTable_(device, model.ljTable), smallForces_(device, 0), largeForces_(device, 0),
          packedRows_(device, 0), packedEntries_(device, 0), packedSize_(device, 1),
          prune_(device, pruneFile, teamDefines(device.traits())),
          collect_(device, "nbnxm/kernels/force_sums.h")
    {
    }

    void prepare(const Clusters& clusters, PairList& list) override
    {
        if (std::cmp_not_equal(packedRows_.size(), clusters.capacity)) {
            const size_t slots = clusters.slotCount();
            packedRows_.reset(clusters.capacity);
            smallForces_.reset(slots / slotsInBlock + 1);
            largeForces_.reset(3 * slots);
        }
        packedSize_.zero();
        prune_.launch(unfoldClusterPairs, {0, clusters.capacity}, list.radius, clusters.positionsAndCharges,
                      clusters.shifts, list.rows, list.clusterPairs, list.entries, packedRows_, packedSize_);
        // The force kernel reads one turn ahead.
        const Int64 needed = packedSize_.read().front() + device_.traits().laneCount;
        if (std::cmp_less(packedEntries_.size(), needed)) packedEntries_.reset(withHeadroom(needed));
    }

    void prune(const Clusters& clusters, PairList& list, Rows rows, float radius,
               const Buffer<int>& isDue) override
    {
        prune_.launch(prunePairs, clusters.range(rows), radius, clusters.fillerSlot(), isDue,
                      clusters.positionsAndCharges, clusters.shifts, list.entries, packedRows_, list.rows,
                      packedEntries_);
    }

    [[nodiscard]] std::vector<UInt> readInnerList(const PairList& list) const override
    {
        return joinPackedRows(list, packedRows_.read(), packedEntries_.read());
    }

    void compute(const Clusters& clusters, const PairList& list, Rows rows, PairOutputs outputs,
                 Particles& /*particles*/, Totals& totals) override
    {
        isChecked_ = static_cast<int>(outputs != PairOutputs::Forces);
        forceProgram(outputs).launch(pairForces, clusters.range(rows), constants_, typeCount_, list.rows,
                                     list.entries, packedRows_, packedEntries_, clusters.positionsForForces(),
                                     clusters.ljParameters, clusters.types, ljTable_,
                                     clusters.shiftsForForces(), smallForces_, largeForces_, totals.buffer());
    }

    void takeHaloForces(const Clusters& clusters, int slotCount, Buffer<FixedForce>& forces) override
    {
        collect_.launch(NAMED(takeHaloSums), slotCount, clusters.firstHaloSlot(), isChecked_, smallForces_,
                        largeForces_, forces);
    }

    void addReturnedForces(const Clusters& clusters, const Buffer<int>& which, int slotCount,
                           const Buffer<FixedForce>& forces, Particles& /*particles*/) override
    {
        collect_.launch(NAMED(addReturnedSums), slotCount, clusters.clusterSize, isChecked_, which, forces,
                        smallForces_, largeForces_);
    }

    void collect(const Clusters& clusters, Particles& particles) override
    {
        const int slots = clusters.firstHaloSlot();
        collect_.launch(NAMED(collectPairForces), std::max(slots, particles.count()), slots,
                        particles.count(), isChecked_, clusters.atomInSlot, clusters.slotOfAtom, smallForces_,
                        largeForces_, particles.forces, particles.status);
    }

private:
    /// Each variant is compiled when it is first used.
    const TeamProgram& forceProgram(PairOutputs outputs)
    {
        std::optional<TeamProgram>& program = forces_[static_cast<int>(outputs)];
        if (!program)
            program.emplace(device_, pairForceFile, pairForceDefines(device_.traits(), variant_, outputs));
        return *program;
    }

    Device& device_;
    PairVariant variant_;
    PairConstants constants_;
    int typeCount_;
    int isChecked_ = 0; ///< whether the present sums have checksums
    Buffer<Float2> ljTable_;
    Buffer<SumBlock> smallForces_;
    Buffer<Int64> largeForces_;
    Buffer<PackedRow> packedRows_;
    Buffer<UInt> packedEntries_;
    Buffer<Int64> packedSize_;
    TeamProgram prune_;
    Program collect_;
    std::array<std::optional<TeamProgram>, 3> forces_;
};

} // namespace

Defines pairForceDefines(const DeviceTraits& device, PairVariant variant, PairOutputs outputs)
{
    Defines defines = teamDefines(device);
    defines.insert({{"HAS_CHARGES", variant.hasCharges},
                    {"TWIN_CUTOFFS", variant.twinCutoffs},
                    {"LJ_ENDING", variant.ljEnding},
                    {"LJ_RULE", variant.ljRule},
                    {"COULOMB_TERMS", variant.coulombTerms},
                    {"DISPERSION_TERMS", variant.dispersionTerms},
                    {"WANT_ENERGIES", outputs != PairOutputs::Forces},
                    {"WANT_SHIFT_FORCES", outputs == PairOutputs::ShiftForces}});
    return defines;
}

std::unique_ptr<PairKernels> makeGpuKernels(Device& device, const PairModel& model)
{
    return std::make_unique<GpuKernels>(device, model);
}

} // namespace quadrille

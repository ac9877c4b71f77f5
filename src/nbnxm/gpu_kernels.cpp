#include "nbnxm/gpu_kernels.h"

#include "generated/nbnxm_kernels.h"
#include "nbnxm/kernels/force_sums.h"
#include "nbnxm/kernels/packed_row.h"
#include "nbnxm/list/list_export.h"

#include <optional>

namespace quadrille {
namespace {

/// With fewer rows, a GPU has cores to spare.
constexpr int fewRows = 3700;

/// From so many on, a watched list is pruned faster by a kernel of its own than by the force kernel. The
/// loops of an Ewald sum leave less room for pruning in the instruction cache.
constexpr int manyRows = 20000, manyEwaldRows = 6000;

class GpuKernels final : public PairKernels {
public:
    GpuKernels(Device& device, const PairModel& model, int deviceCount)
        : device_(device), variant_(model.variant), constants_(model.constants),
          rowCount_(model.activeCount / device.traits().clusterSize / deviceCount *
                    device.traits().sharerCount),
          narrowing_(model.narrowing), chargeScale_(static_cast<float>(model.chargeScale)),
          ljTable_(device, model.ljTable),
          prune_(device, pruneFile, pruneDefines(device.traits(), model.narrowing > 0, rowCount_))
    {
    }

    void prepare(const Clusters& clusters, PairList& list, bool keepsRoom, Buffer<Status>& status) override
    {
        if (std::cmp_not_equal(packedRows_.size(), clusters.capacity)) {
            const size_t slots = clusters.slotCount();
            packedRows_.reset(clusters.capacity);
            smallForces_.reset(slots / slotsInBlock + 1);
            largeForces_.reset(3 * slots);
        }
        packedSize_.zero();
        // The force kernel reads a turn even of an empty row.
        const int spare = device_.traits().laneCount;
        prune_.launch(
            unfoldClusterPairs, {0, clusters.capacity}, PruningRadii{list.radius, list.radius - narrowing_},
            keepsRoom ? static_cast<Int64>(packedEntries_.size()) - spare : -1, clusters.positionsAndCharges,
            clusters.shifts, list.rows, list.clusterPairs, list.entries, packedRows_, packedSize_, status);
        if (keepsRoom) return;
        const Int64 needed = clusters.withReserve(packedSize_.read().front()) + spare;
        if (!isRoomy(packedEntries_.size(), needed)) packedEntries_.reset(clusters.withHeadroom(needed));
    }

    void prune(const Clusters& clusters, PairList& list, Rows rows, const Pruning& pruning) override
    {
        prune_.launch(prunePairs, clusters.range(rows), pruning.radii, clusters.fillerSlot(), pruning.isDue,
                      pruning.positions, clusters.shifts, list.entries, packedRows_, list.rows,
                      packedEntries_);
    }

    [[nodiscard]] std::vector<UInt> readInnerList(const PairList& list) const override
    {
        return joinPackedRows(list, packedRows_.read(), packedEntries_.read());
    }

    void compute(const Clusters& clusters, PairList& list, Rows rows, PairOutputs outputs,
                 Particles& /*particles*/, Totals& totals) override
    {
        launchForces(clusters, list, rows, outputs, {clusters.positionsAndCharges, {}, never_}, totals);
    }

    void pruneAndCompute(const Clusters& clusters, PairList& list, const Pruning& pruning,
                         PairOutputs outputs, Particles& particles, Totals& totals) override
    {
        if (prunesItself(outputs))
            launchForces(clusters, list, Rows::Home, outputs, pruning, totals);
        else
            PairKernels::pruneAndCompute(clusters, list, pruning, outputs, particles, totals);
    }

    bool sumsPotentialsIn(Buffer<Int64>& sums) override
    {
        potentials_ = &sums;
        return !device_.traits().reproducible;
    }

    void sendHaloForces(const Clusters& clusters, const PairList& list, HaloEnd& halo,
                        const DeviceExchange& exchange) override
    {
        halo_.launch(NAMED(sendHaloSums), exchange.sendRoom(), clusters.clusterSize, isChecked_,
                     halo.clusters, halo.uses, list.rows, smallForces_, largeForces_, exchange.routing(),
                     exchange.mail());
    }

    void addReturnedForces(const Clusters& clusters, HaloEnd& home, const DeviceExchange& exchange,
                           Particles& /*particles*/) override
    {
        halo_.launch(NAMED(addReturnedSums), exchange.receiveRoom(), clusters.clusterSize, isChecked_,
                     home.clusters, home.uses, exchange.routing(), exchange.mail(), smallForces_,
                     largeForces_);
    }

    void collect(const Clusters& clusters, Particles& particles, ForcesBeside beside,
                 Buffer<int>* wasDue) override
    {
        const int slots = clusters.firstHaloSlot();
        const auto [byAtom, bySlot, sums] = beside;
        const Buffer<Float4>& unread = clusters.shifts;
        collect_.launch(
            NAMED(collectPairForces), std::max(slots, particles.count()), slots, particles.count(),
            isChecked_, byAtom != nullptr ? static_cast<int>(byAtom->size()) : 0,
            byAtom != nullptr ? *byAtom : unread, bySlot != nullptr, bySlot != nullptr ? *bySlot : unread,
            sums != nullptr, sums != nullptr ? *sums : noSums_, clusters.atomInSlot, clusters.slotOfAtom,
            smallForces_, largeForces_, particles.forces, wasDue != nullptr ? *wasDue : never_,
            particles.status);
    }

private:
    /// A system of few rows would leave the GPU waiting for the longest. The end of a row costs more with
    /// energies.
    [[nodiscard]] int teamsPerRow(PairOutputs outputs) const
    {
        if (device_.traits().laneExchange == LaneExchange::LocalMemory) return 1;
        const int mostTeams = outputs == PairOutputs::Forces ? 5000 : 3000;
        return std::clamp(mostTeams / std::max(rowCount_, 1), 1, 4);
    }

    /// Whether the force kernel can prune. Only reproducible runs are sure to have a use for that.
    [[nodiscard]] bool prunesItself(PairOutputs outputs) const
    {
        const DeviceTraits& traits = device_.traits();
        const int mostRows = variant_.coulombTerms > 0 ? manyEwaldRows : manyRows;
        return traits.reproducible && traits.laneExchange != LaneExchange::LocalMemory &&
               outputs == PairOutputs::Forces && teamsPerRow(outputs) == 1 && rowCount_ < mostRows;
    }

    void launchForces(const Clusters& clusters, PairList& list, Rows rows, PairOutputs outputs,
                      const Pruning& pruning, Totals& totals)
    {
        isChecked_ = static_cast<int>(outputs != PairOutputs::Forces);
        forceProgram(outputs).launch(
            pairForces, clusters.range(rows), constants_, variant_.typeCount, list.rows, list.entries,
            packedRows_, packedEntries_, clusters.positionsForForces(), clusters.ljParameters, clusters.types,
            ljTable_, clusters.shiftsForForces(), smallForces_, largeForces_, totals.buffer(),
            potentials_ != nullptr ? *potentials_ : packedSize_, chargeScale_, pruning.radii,
            clusters.fillerSlot(), pruning.isDue, pruning.positions, clusters.shifts);
    }

    /// Each variant is compiled when it is first used.
    const TeamProgram& forceProgram(PairOutputs outputs)
    {
        std::optional<TeamProgram>& program = forces_[static_cast<int>(outputs)];
        if (program) return *program;
        Defines defines = pairForceDefines(device_.traits(), variant_, outputs, teamsPerRow(outputs));
        if (device_.traits().reproducible && rowCount_ < fewRows) defines["FEW_ROWS"] = 1;
        if (prunesItself(outputs)) defines.insert({{"PRUNES", 1}, {"NARROWS", narrowing_ > 0}});
        return program.emplace(device_, pairForceFile, defines);
    }

    Device& device_;
    PairVariant variant_;
    PairConstants constants_;
    int rowCount_; ///< on the whole GPU, if those that share it are alike
    float narrowing_, chargeScale_;
    Buffer<Int64>* potentials_ = nullptr;
    int isChecked_ = 0; ///< whether the present sums have checksums
    Buffer<Float2> ljTable_;
    Buffer<SumBlock> smallForces_{device_, 0};
    Buffer<Int64> largeForces_{device_, 0};
    Buffer<ForceSum> noSums_{device_, 0};
    Buffer<PackedRow> packedRows_{device_, 0};
    Buffer<UInt> packedEntries_{device_, 0};
    Buffer<Int64> packedSize_{device_, 1};
    Buffer<int> never_{device_, 1};
    TeamProgram prune_;
    Program collect_{device_, "nbnxm/kernels/force_sums.h"};
    Program halo_{device_, "nbnxm/kernels/force_sums.h", {}, {.isLight = true}};
    std::array<std::optional<TeamProgram>, 4> forces_;
};

} // namespace

Defines pruneDefines(const DeviceTraits& device, bool narrows, int rowCount)
{
    Defines defines = teamDefines(device);
    defines["NARROWS"] = narrows;
    // A watched list's pruning is launched at every step, and a GPU takes time to start even idle groups.
    if (device.reproducible && rowCount >= manyRows && defines["TEAMS"] > 1) defines["TEAMS"] = 8;
    return defines;
}

Defines pairForceDefines(const DeviceTraits& device, PairVariant variant, PairOutputs outputs,
                         int teamsPerRow)
{
    constexpr int mostKeptTypes = 64;
    const bool keepsTable = variant.ljRule == ljTabulated && variant.typeCount <= mostKeptTypes;
    const bool checks = variant.checksDistances(outputs != PairOutputs::Forces);
    Defines defines = teamDefines(device);
    defines.insert({{"HAS_CHARGES", variant.hasCharges},
                    {"TWIN_CUTOFFS", variant.twinCutoffs},
                    {"LJ_ENDING", variant.ljEnding},
                    {"LJ_RULE", variant.ljRule},
                    {"COULOMB_TERMS", variant.coulombTerms},
                    {"DISPERSION_TERMS", variant.dispersionTerms},
                    {"SPLIT_TERMS", variant.splitTerms},
                    {"KEPT_TYPES", keepsTable ? (variant.typeCount + 3) / 4 * 4 : 0},
                    {"CHECKS_DISTANCES", checks},
                    {"ALWAYS_CHECKS", checks && variant.alwaysChecks},
                    {"TEAMS_PER_ROW", teamsPerRow},
                    {"WANT_ENERGIES", outputs != PairOutputs::Forces},
                    {"WANT_SHIFT_FORCES", outputs == PairOutputs::ShiftForces}});
    if (outputs == PairOutputs::Potentials) defines["WANT_POTENTIALS"] = 1;
    return defines;
}

std::unique_ptr<PairKernels> makeGpuKernels(Device& device, const PairModel& model, int deviceCount)
{
    return std::make_unique<GpuKernels>(device, model, deviceCount);
}

} // namespace quadrille

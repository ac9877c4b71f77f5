// The two hot loops, which each kind of device has its own version of, and the data that they work on.
#pragma once

#include "forces/provider.h"
#include "gpu_utils/particles.h"
#include "gpu_utils/totals.h"
#include "nbnxm/halo/halo_end.h"
#include "nbnxm/potential/pair_model.h"

namespace quadrille {

/// Each of the last two includes the first two.
enum class PairOutputs { Forces, EnergiesAndVirial, ShiftForces, Potentials };

/// The rows of the pair list whose own clusters are at home, or in the halo. Only a GPU whose messages
/// go through MPI takes the halves.
enum class Rows { Home, FirstHalfOfHome, SecondHalfOfHome, Halo };

/// The active atoms, in the order of the last search.
struct Clusters {
    Device& device;
    int clusterSize = device.traits().clusterSize;
    int capacity = 0; ///< the clusters that there is room for; those beyond the ones in use have empty rows
    int firstHaloCluster = 0; ///< both are multiples of 32, and equal if there has never been a halo
    /// Nothing will be repeated if a search finds no room, so they and their lists keep much to spare.
    bool keepsReserve = false;

    // By slot. One more cluster follows `capacity`, at -FAR_AWAY, to fill up the lanes at the end of a row.
    Buffer<Float4> positionsAndCharges{device, 0};
    Buffer<Float2> ljParameters{device, 0};
    Buffer<int> types{device, 0};
    Buffer<int> atomInSlot{device, 0}; ///< -1 if unused

    Buffer<int> slotOfAtom{device, 0};         ///< -1 for an atom that is not active
    Buffer<Float4> shifts{device, shiftCount}; ///< nm

    /// On a reproducible device, the positions and the shifts as kernels/fixed_coordinates.h has them.
    bool isFixed = device.traits().reproducible;
    Buffer<Float4> fixedPositions{device, 0}, fixedShifts{device, shiftCount};

    [[nodiscard]] Buffer<Float4>& positionsForForces()
    {
        return isFixed ? fixedPositions : positionsAndCharges;
    }
    [[nodiscard]] const Buffer<Float4>& positionsForForces() const
    {
        return isFixed ? fixedPositions : positionsAndCharges;
    }
    [[nodiscard]] const Buffer<Float4>& shiftsForForces() const { return isFixed ? fixedShifts : shifts; }

    [[nodiscard]] Items range(Rows rows) const
    {
        const int middle = firstHaloCluster / 64 * 32; // GPUs launch whole groups of rows
        switch (rows) {
        case Rows::Home: return {0, firstHaloCluster};
        case Rows::FirstHalfOfHome: return {0, middle};
        case Rows::SecondHalfOfHome: return {middle, firstHaloCluster};
        default: return {firstHaloCluster, capacity};
        }
    }
    [[nodiscard]] int firstHaloSlot() const { return firstHaloCluster * clusterSize; }
    [[nodiscard]] int fillerSlot() const { return capacity * clusterSize; }
    [[nodiscard]] int slotCount() const { return fillerSlot() + clusterSize; }
    [[nodiscard]] Int64 withReserve(Int64 listSize) const
    {
        return keepsReserve ? listSize + listSize / 2 : listSize;
    }
    /// The size to give a list, so that a liquid's fluctuations seldom ask for more. A reproducible run
    /// varies its radius too, and a small system on a GPU would be slowed by recording all its steps anew.
    [[nodiscard]] Int64 withHeadroom(Int64 listSize) const
    {
        const bool varies = isFixed && device.traits().backend != Backend::Host;
        return listSize + listSize / 16 + 4096 + (varies ? std::min<Int64>(listSize / 3, 1 << 23) : 0);
    }
};

/// See kernels/list_layout.h.
struct PairList {
    Buffer<Row> rows; ///< by cluster
    Buffer<ClusterPair> clusterPairs;
    Buffer<UInt> entries;
    float radius = 0;       ///< of the search, nm
    float prunedRadius = 0; ///< of the last pruning, nm
};

/// Whether a buffer will still do for the searches that can't grow it, which may need a little more.
inline bool isRoomy(size_t room, Int64 needed)
{
    return std::cmp_greater_equal(room, needed + needed / 40);
}

/// It does nothing unless `isDue`.
struct Pruning {
    const Buffer<Float4>& positions; ///< by slot
    PruningRadii radii;
    const Buffer<int>& isDue;
};

/// A search may change `Clusters::capacity`, and move any buffer.
class PairKernels {
public:
    virtual ~PairKernels() = default;

    /// Called after each search, to size whatever follows the clusters. See ForceWork::keepsRoom.
    virtual void prepare(const Clusters& clusters, PairList& list, bool keepsRoom,
                         Buffer<Status>& status) = 0;

    /// Fills the inner list with the j-atoms within their radius of any i-atom, in the outer list's order.
    virtual void prune(const Clusters& clusters, PairList& list, Rows rows, const Pruning& pruning) = 0;

    /// The inner list as `compute` sees it, row after row: masks | masked j-atoms | other j-atoms.
    [[nodiscard]] virtual std::vector<UInt> readInnerList(const PairList& list) const = 0;

    /// Adds to the sums of the forces, and the other outputs to `totals`. Home and halo rows may run at
    /// once.
    virtual void compute(const Clusters& clusters, PairList& list, Rows rows, PairOutputs outputs,
                         Particles& particles, Totals& totals) = 0;

    /// Both, for the home rows.
    virtual void pruneAndCompute(const Clusters& clusters, PairList& list, const Pruning& pruning,
                                 PairOutputs outputs, Particles& particles, Totals& totals)
    {
        prune(clusters, list, Rows::Home, pruning);
        compute(clusters, list, Rows::Home, outputs, particles, totals);
    }

    /// Whether `compute` can give PairOutputs::Potentials. If so, it will add them to these sums by slot.
    virtual bool sumsPotentialsIn(Buffer<Int64>& /*sums*/) { return false; }

    /// Moves the sums of the halo's slots to the exchange's messages.
    virtual void sendHaloForces(const Clusters& clusters, const PairList& list, HaloEnd& halo,
                                const DeviceExchange& exchange) = 0;

    /// Adds those that have arrived to the sums of the home clusters that they belong to.
    virtual void addReturnedForces(const Clusters& clusters, HaloEnd& home, const DeviceExchange& exchange,
                                   Particles& particles) = 0;

    /// Overwrites every atom's force with its sum, and clears that. A GPU adds any forces that are `beside`,
    /// and clears the flag of a pruning that `wasDue`, unless that is null.
    virtual void collect(const Clusters& clusters, Particles& particles, ForcesBeside beside,
                         Buffer<int>* wasDue) = 0;
};

std::unique_ptr<PairKernels> makeSimdKernels(Device& host, const PairModel& model);
std::unique_ptr<PairKernels> makeGpuKernels(Device& device, const PairModel& model, int deviceCount);

} // namespace quadrille

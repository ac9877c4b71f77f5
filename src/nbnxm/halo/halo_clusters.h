#pragma once

#include "gpu_utils/particles.h"
#include "gpu_utils/program.h"
#include "nbnxm/kernels/grid.h"
#include "nbnxm/kernels/halo_atom.h"
#include "nbnxm/kernels/list_layout.h"

namespace quadrille {

class ClusterGrid;
class PairKernels;
struct PairAtoms;

/// Clusters that meet the atoms of another Nonbonded, and clusters of others that meet this one's. The caller
/// decides which, and carries the buffers between them. Each buffer has an element for every slot, cluster
/// after cluster. The calls stand in the order of their use.
class HaloClusters {
public:
    HaloClusters(Device& device, ClusterGrid& grid, PairKernels& kernels);
    ~HaloClusters();

    void adopt(const PairAtoms& atoms, const Topology& share);

    // Between Nonbonded's `sort` and `listPairs`.

    /// Of the home clusters. Waits for the device.
    [[nodiscard]] std::vector<ClusterBounds> homeBounds() const;
    /// `leaving` are home clusters, and may repeat. `arriving` has, for each halo cluster, the shifts of the
    /// home atoms that it is to meet.
    void arrange(const Particles& particles, std::span<const int> leaving,
                 std::span<const ShiftSet> arriving);
    [[nodiscard]] const Buffer<HaloAtom>& packDescriptions();
    [[nodiscard]] Buffer<HaloAtom>& descriptions() { return arrivals_; }
    void unpackDescriptions();

    // At every step.

    [[nodiscard]] const Buffer<Float4>& packPositions();
    /// The halo's go in it from `firstSlot` on.
    [[nodiscard]] Buffer<Float4>& positionsBySlot();
    [[nodiscard]] int firstSlot() const;
    /// After the halo's rows have been computed.
    [[nodiscard]] const Buffer<FixedForce>& takeForces();
    [[nodiscard]] Buffer<FixedForce>& returnedForces() { return returnedForces_; }
    void addReturnedForces(Particles& particles);

private:
    Program program_;
    ClusterGrid& grid_;
    PairKernels& kernels_;
    int firstRemotePartner_ = 0, remotePartnerCount_ = 0, leavingSlots_ = 0, arrivingSlots_ = 0;
    Buffer<int> globalNumbers_, remotePartners_, leaving_;
    Buffer<HaloAtom> departures_, arrivals_;
    Buffer<Float4> packedPositions_;
    Buffer<FixedForce> takenForces_, returnedForces_;
};

} // namespace quadrille

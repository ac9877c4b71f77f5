#pragma once

#include "gpu_utils/particles.h"
#include "gpu_utils/program.h"
#include "nbnxm/kernels/grid.h"
#include "nbnxm/kernels/guest_atom.h"
#include "nbnxm/kernels/list_layout.h"

namespace quadrille {

class ClusterGrid;
class PairKernels;
struct PairAtoms;

/// Clusters that meet the atoms of another Nonbonded, and clusters of others that meet this one's. The caller
/// decides which, and carries the buffers between them. Each buffer has an element for every slot, cluster
/// after cluster. The calls stand in the order of their use.
class Guests {
public:
    Guests(Device& device, ClusterGrid& grid, PairKernels& kernels);
    ~Guests();

    void adopt(const PairAtoms& atoms, const Topology& share);

    // Between Nonbonded's `sort` and `listPairs`.

    /// Of the home clusters. Waits for the device.
    [[nodiscard]] std::vector<ClusterBounds> homeBounds() const;
    /// `leaving` are home clusters, and may repeat. `arriving` has, for each guest, the shifts of the home
    /// atoms that it is to meet.
    void arrange(const Particles& particles, std::span<const int> leaving,
                 std::span<const ShiftSet> arriving);
    [[nodiscard]] const Buffer<GuestAtom>& packDescriptions();
    [[nodiscard]] Buffer<GuestAtom>& descriptions() { return arrivals_; }
    void seat();

    // At every step.

    [[nodiscard]] const Buffer<Float4>& packPositions();
    /// The guests' go in it from `firstSlot` on.
    [[nodiscard]] Buffer<Float4>& positionsBySlot();
    [[nodiscard]] int firstSlot() const;
    /// After the guests' rows have been computed.
    [[nodiscard]] const Buffer<FixedForce>& takeForces();
    [[nodiscard]] Buffer<FixedForce>& returnedForces() { return returnedForces_; }
    void addReturnedForces(Particles& particles);

private:
    Program program_;
    ClusterGrid& grid_;
    PairKernels& kernels_;
    int firstStranger_ = 0, strangerCount_ = 0, leavingSlots_ = 0, arrivingSlots_ = 0;
    Buffer<int> globalNumbers_, strangers_, leaving_;
    Buffer<GuestAtom> departures_, arrivals_;
    Buffer<Float4> packedPositions_;
    Buffer<FixedForce> takenForces_, returnedForces_;
};

} // namespace quadrille

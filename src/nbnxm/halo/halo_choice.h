#pragma once

#include "comm/device_exchange.h"
#include "domdec/domain.h"
#include "nbnxm/kernels/halo_scope.h"
#include "nbnxm/list/cluster_grid.h"

namespace quadrille {

/// Which clusters of the pair list go to which other ranks: those that may be within the list's radius of
/// that rank's atoms. Of two domains in two given images, only one sends to the other.
class HaloChoice {
public:
    HaloChoice(Device& device, const Domain& domain, const ClusterGrid& grid);

    /// How far the home clusters reach out of the domain along any axis, in nm. Waits for the device.
    [[nodiscard]] double measureStray(const Particles& particles);

    /// Finds the neighbours, given that no atom of any rank is further than `stray` out of its domain.
    /// Returns the places for each one's clusters. If it `sparesRoom`, they will do for later searches too,
    /// as long as that holds. Waits for the device.
    [[nodiscard]] std::vector<Route> plan(Particles& particles, double radius, double stray, bool sparesRoom);

    /// Fills some of those places, and `shiftSets` with the images that each is to meet. It raises
    /// `fullListFault` if the plan no longer holds, and may be replayed.
    void choose(Particles& particles, Buffer<int>& clusters);
    [[nodiscard]] const Buffer<ShiftSet>& shiftSets() const { return shiftSets_; }

    /// Of the home atoms while the plan holds, if each moves by up to `move` nm: see AtomOrder::extent.
    [[nodiscard]] Region extent(double move) const;

private:
    void launch(bool onlyCounts, Particles& particles, Buffer<int>& clusters);

    const Domain& domain_;
    const ClusterGrid& grid_;
    Program program_;
    Box box_;          ///< of the plan
    double stray_ = 0; ///< nm
    Buffer<HaloScope> scope_;
    Buffer<Neighbour> neighbours_;
    Buffer<DomainImage> images_;
    Buffer<int> strayBits_, counts_;
    Buffer<ShiftSet> shiftSets_;
};

} // namespace quadrille

// Which clusters of the pair list go to which other ranks.
#pragma once

#include "comm/communicator.h"
#include "domdec/domain_grid.h"
#include "nbnxm/kernels/grid.h"
#include "nbnxm/kernels/list_layout.h"

namespace quadrille {

/// The box round them all. Its `high.w` is zero if they have no atoms.
ClusterBounds hullOf(std::span<const ClusterBounds> clusters);

/// How far a hull reaches out of its domain along any axis, in nm.
double strayOf(const ClusterBounds& hull, const Region& domain, const Box& box);

/// The points within `margin` nm of a hull, as a range of fractions of each box vector.
Region extentOf(const ClusterBounds& hull, const Box& box, double margin);

struct HaloPlan {
    ByRank<int> clusters;
    ByRank<ShiftSet> shifts; ///< for each of those, the images of that rank's atoms that it is to meet
};

/// The clusters of `rank` that may be within `radius` of another rank's atoms, none of which is further than
/// `stray` out of its domain. Of two domains in two given images, only one sends to the other.
HaloPlan planHalo(std::span<const ClusterBounds> clusters, const DomainGrid& grid, int rank, const Box& box,
                  double radius, double stray);

} // namespace quadrille

// Which clusters of the pair list go to which other ranks.
#pragma once

#include "comm/communicator.h"
#include "domdec/domain_grid.h"
#include "nbnxm/kernels/grid.h"
#include "nbnxm/kernels/list_layout.h"

namespace quadrille {

/// How far these clusters reach out of their domain along any axis, in nm.
double strayOf(std::span<const ClusterBounds> clusters, const Region& domain, const Box& box);

struct HaloPlan {
    ByRank<int> clusters;
    ByRank<ShiftSet> shifts; ///< for each of those, the images of that rank's atoms that it is to meet
};

/// The clusters of `rank` that may be within `radius` of another rank's atoms, none of which is further than
/// `stray` out of its domain. Of two domains in two given images, only one sends to the other.
HaloPlan planHalo(std::span<const ClusterBounds> clusters, const DomainGrid& grid, int rank, const Box& box,
                  double radius, double stray);

} // namespace quadrille

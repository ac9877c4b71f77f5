// What the histograms say of how well the grid has been sampled.
#pragma once

#include "awh/grid.h"
#include "awh/walkers.h"

namespace quadrille::awh {

/// Whether, since the last covering, some walker has covered each index of each axis. A walker covers an
/// index if it has visited all within half the cover diameter, bar those that are outside the target or whose
/// free energy is above `level`. All walkers call it together.
bool isCovered(const Grid& grid, const AwhHistory& history, double level, const Sharing& sharing);

/// Whether the weights are within the relative `tolerance` of the target, over four fifths of it.
bool isEquilibrated(const AwhHistory& history, double tolerance);

/// A point, away from all edges, that the coordinates have visited less than half as often as its umbrella
/// has been weighed. The umbrellas are then too soft to hold them there.
std::optional<int> findShunnedPoint(const Grid& grid, const AwhHistory& history);

} // namespace quadrille::awh

#pragma once

#include "core/box.h"

#include <span>

namespace quadrille {

struct PairCount {
    double pairs = 0;
    int sampledAtoms = 0; ///< those whose neighbours were counted: if all, `pairs` is exact
};

/// The pairs within the cut-off in a rectangular box, from the neighbours of at most `sampleSize` atoms.
/// It shares nothing with the pair list, whose efficiency it is there to measure.
PairCount countPairsInRange(std::span<const Vec3> positions, const Box& box, double cutoff, int sampleSize);

} // namespace quadrille

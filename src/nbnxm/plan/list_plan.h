// From a tolerance to the radii and intervals of the pair list.
#pragma once

#include "core/run_state.h"
#include "gpu_utils/device.h"

namespace quadrille {

/// A list made from the positions of step n serves steps n to n + interval - 1.
struct ListPlan {
    int searchInterval = 1; ///< steps; a divisor of 1000 and a multiple of `pruneInterval`
    double outerRadius = 0; ///< nm; below the box's smallest height
    int pruneInterval = 1;  ///< steps
    double innerRadius = 0; ///< nm; from the cut-off to `outerRadius`
    int waitInterval = 1;   ///< steps between the searches at which the host waits for a GPU that runs ahead

    /// The lists are watched, and made again whenever they might miss a pair. The plan then decides only the
    /// speed, and leaves pruning to the watch.
    bool missesNoPair = false;

    // Otherwise the plan holds only as long as the atoms and the box keep to these.
    double temperature = 0;              ///< K
    double outerMove = 0, innerMove = 0; ///< nm, of any atom since that list was made
    double shrinkage = 0;                ///< of any height of the box since the search, as a share of it

    /// The input lets the lists miss so much that a run might blow up.
    bool isCoarse = false;

    /// Whether there is a list that can grow old, and may then miss pairs.
    [[nodiscard]] bool needsGuard() const { return !missesNoPair && searchInterval > 1; }
};

/// For frames that have nothing to do with each other, and so are each searched.
inline ListPlan planForOneUse(const NonbondedSettings& settings, const Box& box)
{
    const double radius = std::min(1.001 * settings.cutoff(), box.smallestHeight());
    return {1, radius, 1, radius};
}

/// What a system is shared out among. Several ranks may take turns on one GPU.
struct Workers {
    int rankCount = 1, deviceCount = 1;
};

/// The cheapest plan for this kind of device that is as accurate as the input asks, given what the run has
/// `seen` of its atoms. On a reproducible device it misses no pair. No clock is read.
ListPlan planPairList(const RunInput& input, const DeviceTraits& device, Workers workers = {},
                      const SeenMotion& seen = {});

} // namespace quadrille

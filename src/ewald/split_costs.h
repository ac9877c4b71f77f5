// A table of the times that the choice of a split weighs against each other.
#pragma once

#include "comm/communicator.h"
#include "core/box.h"
#include "gpu_utils/device.h"

#include <functional>

namespace quadrille {

/// In ns, for an H100 or for one Zen 5 core. Only their ratios matter.
struct SplitCosts {
    /// On a reproducible device, neither the kind of device nor the number of ranks counts.
    static SplitCosts on(const DeviceTraits& device, const Communicator& ranks, double volume);

    [[nodiscard]] double ofPair(int termCount) const { return pair + termCount * term; }
    [[nodiscard]] double ofAtom(int order) const;
    [[nodiscard]] double ofMesh(const std::array<int, 3>& size) const
    {
        return ofSharedMesh ? ofSharedMesh(size) : point * size[0] * size[1] * size[2];
    }

    double pair;                ///< without LJ, and without the terms of its polynomial
    double term;                ///< of that polynomial
    double point;               ///< of the mesh: its transforms
    std::array<double, 3> atom; ///< spreading and gathering, by order
    double clusterReach; ///< nm, by which a list of water's clusters is in effect longer than its cut-off
    /// On several ranks it takes the place of `point`, and is the time of all their devices together.
    std::function<double(const std::array<int, 3>&)> ofSharedMesh;
};

} // namespace quadrille

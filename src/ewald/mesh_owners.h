// Which ranks transform the mesh. It follows from a model of the costs, and no clock is read.
#pragma once

#include "comm/device_path.h"
#include "gpu_utils/kernels/dialect.h"

namespace quadrille {

/// Each owner has a slab of planes along x in real space, and of rows along y in the spectrum.
struct MeshOwners {
    int rankCount = 1;
    int slabCount = 1;
    bool isReplicated = false; ///< every rank owns the one slab, which is the whole mesh

    /// Owners are spread evenly over the ranks, and so lie near the domains that reach their planes.
    [[nodiscard]] int rankOf(int slab) const { return static_cast<int>(Int64{slab} * rankCount / slabCount); }
    /// A rank's part of `count` planes or rows, which is empty unless it is an owner.
    [[nodiscard]] Items partOf(int rank, int count) const;
    /// The rank that has one of them.
    [[nodiscard]] int ownerOf(int index, int count) const;
};

/// What the choice depends on.
struct MeshTask {
    std::array<int, 3> mesh;
    int order;     ///< of the splines
    double volume; ///< nm^3, of the box
    DeviceTraits device;
    int rankCount;
    PathCosts path;
};

/// The time from the ranks' sums to their potentials, in us.
double costOf(const MeshOwners& owners, const MeshTask& task);

/// The cheapest. On a reproducible device the mesh is never cut, and so is transformed as on one rank.
MeshOwners chooseOwners(const MeshTask& task);

} // namespace quadrille

#pragma once

#include "gpu_utils/program.h"
#include "nbnxm/kernels/grid.h"
#include "nbnxm/pair_kernels.h"

namespace quadrille {

struct SortedAtom;

/// Sorts the active atoms into compact clusters, and keeps the clusters' positions up to date.
class ClusterGrid {
public:
    ClusterGrid(Device& device, const PairModel& model, const Frame& start, double cutoff);
    ~ClusterGrid();

    /// Waits for the device, to learn how many clusters there are.
    void sort(Particles& particles);
    void follow(const Particles& particles);

    [[nodiscard]] const Clusters& clusters() const { return clusters_; }

    // For the search. kernels/grid.h describes them.
    [[nodiscard]] Grid grid() const { return grid_; }
    [[nodiscard]] const Buffer<int>& columnStarts() const { return columnStarts_; }
    [[nodiscard]] const Buffer<int>& cellStarts() const { return cellStarts_; }
    [[nodiscard]] const Buffer<ClusterBounds>& bounds() const { return bounds_; }

private:
    void makeRoomFor(int clusterCount);

    Program program_;
    Grid grid_;
    Buffer<int> activeAtoms_, typeOfAtom_;
    Buffer<float> chargeOfAtom_;
    Buffer<Float2> ljOfType_;

    Buffer<int> cellStarts_, columnStarts_, clustersAtX_, byHeight_;
    Buffer<SortedAtom> unsorted_, byCell_;

    Clusters clusters_;
    Buffer<Float4> imagesAndCharges_; ///< by slot: the box vectors that brought the atom into the brick
    Buffer<ClusterBounds> bounds_;
};

} // namespace quadrille

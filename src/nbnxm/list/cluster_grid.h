#pragma once

#include "gpu_utils/program.h"
#include "nbnxm/kernels/grid.h"
#include "nbnxm/list/pair_atoms.h"
#include "nbnxm/pair_kernels.h"

namespace quadrille {

struct MoveGuard;
struct SortedAtom;

/// Sorts the active atoms into compact clusters, and keeps the clusters' positions up to date.
class ClusterGrid {
public:
    /// `density` is the `localDensity` in this box.
    ClusterGrid(Device& device, const PairModel& model, const Box& box, double density);
    ~ClusterGrid();

    void adopt(const PairAtoms& atoms);
    /// By home atom. The clusters have them from the next `follow` on.
    void recharge(std::span<const float> charges);
    /// Likewise, times `scale`. All atoms must be active.
    void takeCharges(const Buffer<float>& charges, float scale);
    void followBox(const Box& box);

    /// Unless it `keepsRoom`, it waits for the device, to learn how many clusters there are. `radius` is that
    /// of the search to come.
    void sort(Particles& particles, const Region& region, float radius, bool keepsRoom);
    /// Makes room for halo clusters. Once they are in their slots, with their `haloShifts`, `bound` must
    /// follow.
    void expectHalo(Particles& particles, int clusterCount);
    void bound();
    void unwrap(const Particles& particles);
    void follow(const Particles& particles);
    void follow(Particles& particles, const MoveGuard& guard);
    /// Before the halo's rows are pruned.
    void followHalo();

    [[nodiscard]] const Clusters& clusters() const { return clusters_; }
    [[nodiscard]] Clusters& clusters() { return clusters_; }
    [[nodiscard]] int homeClusterCount() const { return homeClusterCount_; }

    [[nodiscard]] const Buffer<Float4>& imagesAndCharges() const { return imagesAndCharges_; }
    /// Of the fixed coordinates, in nm.
    [[nodiscard]] float leastUnit() const { return leastUnit_; }

    // For the search. kernels/grid.h describes them.
    [[nodiscard]] Grid grid() const { return grid_; }
    [[nodiscard]] const Buffer<int>& columnStarts() const { return columnStarts_; }
    [[nodiscard]] const Buffer<int>& cellStarts() const { return cellStarts_; }
    [[nodiscard]] const Buffer<ClusterBounds>& bounds() const { return bounds_; }
    [[nodiscard]] const Buffer<ShiftSet>& haloShifts() const { return haloShifts_; }
    [[nodiscard]] Buffer<ShiftSet>& haloShifts() { return haloShifts_; }

private:
    void layOut(const Region& region);
    void resize(int homeRoom, int haloRoom);
    void fillClusters(Particles& particles);

    Device& device_;
    Program program_{device_, "nbnxm/kernels/clustering.h"};
    Vec3 heights_;       ///< nm, of the box
    double clusterSide_; ///< nm, of a cubic cluster where the atoms are
    double sideOverBox_; ///< that, over the cube root of the box's volume
    float leastUnit_;
    Grid grid_{};
    float radius_ = 0;
    int activeCount_ = 0, homeClusterCount_ = 0;
    Buffer<int> activeAtoms_{device_, 0}, typeOfAtom_{device_, 0};
    Buffer<float> chargeOfAtom_{device_, 0};
    Buffer<Float2> ljOfType_;

    Buffer<int> cellStarts_{device_, 0}, columnStarts_{device_, 0}, clustersAtX_{device_, 0},
        byHeight_{device_, 0};
    Buffer<SortedAtom> unsorted_, byCell_;

    Clusters clusters_{device_};
    /// By slot: the box vectors that brought the atom into the window.
    Buffer<Float4> imagesAndCharges_{device_, 0};
    Buffer<ClusterBounds> bounds_{device_, 0};
    Buffer<ShiftSet> haloShifts_{device_, 0};
    Buffer<Float4> atSearch_{device_, 0}, atPruning_{device_, 0}; ///< by slot, for kernels/move_guard.h
};

} // namespace quadrille

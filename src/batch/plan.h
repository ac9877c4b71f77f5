// The split, the images and the waves of each structure's Ewald sum, from its box and its number of atoms.
#pragma once

#include "batch/kernels/batch_arrays.h"

#include <array>
#include <span>
#include <vector>

namespace quadrille {

class BatchPlan {
public:
    /// For a root-mean-square error of the forces of `tolerance` times their own.
    explicit BatchPlan(double tolerance);

    /// `boxes` has 9 numbers for each structure, or none at all. A vector of zeros is an axis that is not
    /// periodic. Throws InputError or UnsupportedError, which name the structure.
    void make(std::span<const int> atomCounts, std::span<const double> boxes);

    [[nodiscard]] std::span<const Structure> structures() const { return structures_; }
    [[nodiscard]] std::span<const DualBasis> duals() const { return duals_; }
    [[nodiscard]] int structureCount() const { return static_cast<int>(structures_.size()); }
    /// `kind` is atomItems, waveItems or shareItems.
    [[nodiscard]] int count(int kind) const { return counts_[kind]; }

private:
    void planCell(std::span<const double> box);

    double depth_; ///< both sums end where their Gaussians have fallen to exp(-depth^2)
    std::vector<Structure> structures_;
    std::vector<DualBasis> duals_;
    std::array<int, itemKinds> counts_{};
};

} // namespace quadrille

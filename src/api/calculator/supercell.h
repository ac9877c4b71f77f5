// Copies of a cell that is too small for the cut-off.
#pragma once

#include "core/lattice.h"
#include "core/topology.h"

namespace quadrille::api {

/// Along the vectors of a lattice's reduced basis.
using Copies = std::array<int, 3>;

/// Its atoms are those of the first copy, then those of the second, and so on.
class Supercell {
public:
    /// One copy of a box that a Cell has accepted.
    Supercell(std::span<const double, 9> box, int periodicAxes);

    /// Takes as few copies as hold the cut-off. Both throw UnsupportedError if they are too many.
    void hold(double cutoff, int atomsInCell);
    void setCopies(Copies copies, int atomsInCell);

    [[nodiscard]] Copies copies() const { return copies_; }
    [[nodiscard]] int count() const { return copies_[0] * copies_[1] * copies_[2]; }
    [[nodiscard]] std::array<double, 9> box() const;
    /// Of a copy, from the first.
    [[nodiscard]] Vec3 shiftOf(int copy) const;

    /// Moves each of a cell's atoms to an image near where it was, so that a caller who wraps it changes
    /// neither the hops nor the pair list.
    void follow(std::span<Vec3> positions, std::span<const Vec3> last) const;

    /// An excluded or scaled pair joins an atom to the nearest image of its partner. For each such pair of a
    /// cell, this is the copy that has that image, if the atom is in the first.
    [[nodiscard]] std::vector<int> hopsOf(const Topology& cell, std::span<const Vec3> positions) const;
    /// Of a calculator's topology, whose interactions are all pairs.
    [[nodiscard]] Topology repeat(const Topology& cell, std::span<const int> hops) const;

private:
    /// A vector of the lattice, by its multiples of the basis.
    [[nodiscard]] Vec3 vectorOf(Vec3 steps) const;
    [[nodiscard]] Vec3 stepsNear(Vec3 vector) const;
    [[nodiscard]] Vec3 stepsNearest(Vec3 vector) const;
    [[nodiscard]] Vec3 stepsOf(int copy) const;
    [[nodiscard]] int copyAt(Vec3 steps) const;
    void requireFeasible(Vec3 copies, int atomsInCell) const;

    int periodicAxes_;
    Basis basis_, dual_; ///< a slab's third vectors are zero
    double shortest_;    ///< nm, of the lattice's vectors
    Copies copies_{1, 1, 1};
};

} // namespace quadrille::api

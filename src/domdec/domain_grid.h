// How space is shared out among ranks.
//
// Domains are Cartesian boxes that tile the brick [0, a.x) x [0, b.y) x [0, c.z), which holds one image of
// every point whatever the box's shape. It is cut into slabs along x, each slab into its own strips along y,
// and each strip into its own cells along z. Everything is in fractions of the brick, and so follows a
// changing box.
#pragma once

#include "core/box.h"

#include <span>
#include <vector>

namespace quadrille {

/// The number of domains along each axis.
using GridShape = std::array<int, 3>;

/// The shape with the least volume within `range` of a domain and outside it.
GridShape chooseShape(int rankCount, const Box& box, double range);

/// The image of a position that lies in the brick, as fractions of it.
Vec3 fractionsOf(Vec3 position, const Box& box);

/// How a domain's work is spread along each axis, in even bins.
struct WorkProfile {
    static constexpr int binCount = 32;
    std::array<std::array<float, binCount>, 3> bins{};

    void add(const Region& domain, Vec3 fractions, float work);
};

class DomainGrid {
public:
    /// With domains of equal size.
    explicit DomainGrid(GridShape shape);

    [[nodiscard]] GridShape shape() const { return shape_; }
    [[nodiscard]] Region regionOf(int rank) const;
    [[nodiscard]] int ownerOf(Vec3 fractions) const;

    /// The ranks whose domains meet a region, which may reach outside the brick.
    [[nodiscard]] std::vector<int> ranksMeeting(const Region& region) const;

    /// Moves the boundaries to where they would share out this work, which is by rank, evenly.
    void balance(std::span<const WorkProfile> profiles);

private:
    /// Among the parts of one slab or strip, or of the brick.
    [[nodiscard]] int partAt(int axis, int parent, double fraction) const;

    GridShape shape_;
    /// For each axis and each of its parents, the boundaries from 0 to 1.
    std::array<std::vector<std::vector<double>>, 3> cuts_;
};

} // namespace quadrille

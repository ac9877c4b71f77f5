#pragma once

#include "core/vectors.h"

#include <cstdint>
#include <vector>

namespace quadrille {

/// A smooth, random loop in the xy plane that passes once through each unit square of a rectangle: the
/// outline of a maze whose rooms are 2 x 2 squares. It crosses a square straight, or by a quarter circle.
class MazePath {
public:
    /// The mean length in a square: about half of them hold a turn.
    static constexpr double lengthPerSquare = 0.893;

    /// The rectangle is `2 * roomsInX` by `2 * roomsInY`.
    MazePath(int roomsInX, int roomsInY);

    [[nodiscard]] double length() const;

    /// The first `count` points at this distance from each other along the path, all within one round.
    [[nodiscard]] std::vector<Vec3> points(int count, double distance) const;

private:
    /// In quarter turns from the x axis: the direction in which the path leaves each square, in its order.
    std::vector<std::uint8_t> headings_;
};

} // namespace quadrille

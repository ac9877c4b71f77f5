#include "systems/maze_path.h"

#include <numbers>
#include <random>
#include <utility>

namespace quadrille {
namespace {

enum Heading : std::uint8_t { East, North, West, South };

constexpr std::array<Vec3, 4> directions = {{{1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}}};
constexpr double quarterCircle = std::numbers::pi / 4; // of radius 1/2

} // namespace

MazePath::MazePath(int roomsInX, int roomsInY)
{
    // Every room but the first has a door to its west or its south, which makes the maze a spanning tree.
    std::mt19937 random(3);
    std::vector<bool> opensWest(size_t(roomsInX) * roomsInY);
    for (auto&& west : opensWest)
        west = random() % 2 == 0;
    const auto hasDoor = [&](int i, int j, Heading side) {
        if (i >= roomsInX || j >= roomsInY || (i == 0 && j == 0)) return false;
        return (side == West) == (j == 0 || (i > 0 && opensWest[size_t(j) * roomsInX + i]));
    };

    // Go round each room anticlockwise, and through every door on the way.
    int x = 0, y = 0;
    do {
        const int i = x / 2, j = y / 2;
        const Heading inLowerHalf =
            x % 2 == 0 ? (hasDoor(i, j, South) ? South : East) : (hasDoor(i + 1, j, West) ? East : North);
        const Heading inUpperHalf =
            x % 2 == 0 ? (hasDoor(i, j, West) ? West : South) : (hasDoor(i, j + 1, South) ? North : West);
        const Heading heading = y % 2 == 0 ? inLowerHalf : inUpperHalf;
        headings_.push_back(heading);
        x += static_cast<int>(directions[heading].x);
        y += static_cast<int>(directions[heading].y);
    } while (x != 0 || y != 0);
}

double MazePath::length() const
{
    double length = 0;
    int before = headings_.back();
    for (const int heading : headings_)
        length += std::exchange(before, heading) == heading ? 1 : quarterCircle;
    return length;
}

std::vector<Vec3> MazePath::points(int count, double distance) const
{
    std::vector<Vec3> points;
    points.reserve(count);
    Vec3 centre{0.5, 0.5, 0}, in = directions[headings_.back()];
    double along = 0; // from where the path enters the square
    for (const int heading : headings_) {
        const Vec3 out = directions[heading], entry = centre - 0.5 * in;
        const double length = in == out ? 1 : quarterCircle;
        while (along < length && std::ssize(points) < count) {
            const Vec3 onArc = 0.5 * (std::sin(2 * along) * in + (1 - std::cos(2 * along)) * out);
            points.push_back(entry + (in == out ? along * in : onArc));
            along += distance;
        }
        along -= length;
        centre += out;
        in = out;
    }
    return points;
}

} // namespace quadrille

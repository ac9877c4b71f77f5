#include "nbnxm/halo/halo_plan.h"

#include "gpu_utils/conversions.h"

namespace quadrille {
namespace {

/// Corners in nm.
struct Block {
    Vec3 low, high;

    Block(const Region& region, const Box& box)
    {
        for (int axis = 0; axis < 3; ++axis) {
            low[axis] = region.low[axis] * box.heights()[axis];
            high[axis] = region.high[axis] * box.heights()[axis];
        }
    }

    [[nodiscard]] Vec3 centre() const { return 0.5 * (low + high); }
};

/// Where the atoms of one image of a domain may be.
struct Neighbour {
    int shift;
    Float4 low, high;
};

float squaredGap(const ClusterBounds& cluster, const Neighbour& other)
{
    const Float3 apart = gapBetween(xyz(cluster.low), xyz(cluster.high), xyz(other.low), xyz(other.high));
    return dot(apart, apart);
}

Float4 lowerCorner(Float4 a, Float4 b)
{
    return {lesser(a.x, b.x), lesser(a.y, b.y), lesser(a.z, b.z), lesser(a.w, b.w)};
}

Float4 upperCorner(Float4 a, Float4 b)
{
    return {greater(a.x, b.x), greater(a.y, b.y), greater(a.z, b.z), greater(a.w, b.w)};
}

/// The box round all the images, which rules out most clusters at once.
Neighbour hullOf(std::span<const Neighbour> images)
{
    Neighbour hull = images.front();
    for (const auto& [shift, low, high] : images)
        hull = {shift, lowerCorner(hull.low, low), upperCorner(hull.high, high)};
    return hull;
}

/// A domain sends to those whose centres come before its own, by x, then y, then z. From the other side the
/// difference has exactly the opposite sign.
bool sendsTo(const Block& own, const Block& other, Vec3 offset)
{
    const Vec3 lead = (own.centre() - other.centre()) - offset;
    return std::array{lead.x, lead.y, lead.z} > std::array{0.0, 0.0, 0.0};
}

ByRank<Neighbour> findNeighbours(const DomainGrid& grid, int rank, const Box& box, double reach, double stray)
{
    const Block own(grid.regionOf(rank), box);
    const Vec3 margin{stray, stray, stray};
    ByRank<Neighbour> neighbours;
    for (int shift = 0; shift < shiftCount; ++shift) {
        const Float3 images = imagesOfShift(shift);
        const Vec3 offset = images.x * box.a + images.y * box.b + images.z * box.c;
        Region near;
        for (int axis = 0; axis < 3; ++axis) {
            near.low[axis] = (own.low[axis] - offset[axis] - reach - 2 * stray) / box.heights()[axis];
            near.high[axis] = (own.high[axis] - offset[axis] + reach + 2 * stray) / box.heights()[axis];
        }
        for (const int other : grid.ranksMeeting(near)) {
            const Block block(grid.regionOf(other), box);
            if (other != rank && sendsTo(own, block, offset))
                neighbours[other].push_back(
                    {shift, toFloat4(block.low + offset - margin), toFloat4(block.high + offset + margin)});
        }
    }
    return neighbours;
}

} // namespace

ClusterBounds hullOf(std::span<const ClusterBounds> clusters)
{
    ClusterBounds hull = clusters.empty() ? ClusterBounds{} : clusters.front();
    for (const auto& [low, high] : clusters)
        hull = {lowerCorner(hull.low, low), upperCorner(hull.high, high)};
    return hull;
}

double strayOf(const ClusterBounds& hull, const Region& domain, const Box& box)
{
    if (hull.high.w == 0) return 0;
    const Block block(domain, box);
    const Float3 low = xyz(toFloat4(block.low)), high = xyz(toFloat4(block.high));
    return greater(outside(xyz(hull.low), low, high), outside(xyz(hull.high), low, high));
}

Region extentOf(const ClusterBounds& hull, const Box& box, double margin)
{
    if (hull.high.w == 0) return {.high{}};
    const Vec3 centre = 0.5 * (toVec3(hull.low) + toVec3(hull.high)), half = toVec3(hull.high) - centre;
    const std::array faces{cross(box.b, box.c), cross(box.c, box.a), cross(box.a, box.b)};
    Region extent;
    for (int axis = 0; axis < 3; ++axis) {
        const Vec3 slope = 1 / box.volume() * faces[axis];
        const double reach = std::abs(slope.x) * half.x + std::abs(slope.y) * half.y +
                             std::abs(slope.z) * half.z + margin * norm(slope);
        extent.low[axis] = dot(slope, centre) - reach;
        extent.high[axis] = dot(slope, centre) + reach;
    }
    return extent;
}

HaloPlan planHalo(std::span<const ClusterBounds> clusters, const DomainGrid& grid, int rank, const Box& box,
                  double radius, double stray)
{
    // Twice what the search allows for rounding.
    const auto reach = static_cast<float>(radius + 2e-5 * (box.a.x + box.b.y + box.c.z));
    HaloPlan plan;
    for (const auto& [other, images] : findNeighbours(grid, rank, box, reach, stray)) {
        const Neighbour hull = hullOf(images);
        for (int cluster = 0; cluster < std::ssize(clusters); ++cluster) {
            if (!(squaredGap(clusters[cluster], hull) < reach * reach)) continue;
            ShiftSet shifts{};
            bool isInRange = false;
            for (const Neighbour& image : images) {
                if (!(squaredGap(clusters[cluster], image) < reach * reach)) continue;
                shifts.words[image.shift / 32] |= 1U << image.shift % 32;
                isInRange = true;
            }
            if (!isInRange) continue;
            plan.clusters[other].push_back(cluster);
            plan.shifts[other].push_back(shifts);
        }
    }
    return plan;
}

} // namespace quadrille

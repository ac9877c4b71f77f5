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

/// The box round all the images, which rules out most clusters at once.
Neighbour hullOf(std::span<const Neighbour> images)
{
    Neighbour hull = images.front();
    for (const auto& [shift, low, high] : images) {
        hull.low = {lesser(hull.low.x, low.x), lesser(hull.low.y, low.y), lesser(hull.low.z, low.z), 0};
        hull.high = {greater(hull.high.x, high.x), greater(hull.high.y, high.y), greater(hull.high.z, high.z),
                     0};
    }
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

double strayOf(std::span<const ClusterBounds> clusters, const Region& domain, const Box& box)
{
    const Block block(domain, box);
    const Float4 low = toFloat4(block.low), high = toFloat4(block.high);
    float stray = 0;
    for (const ClusterBounds& cluster : clusters)
        stray = greater(greater(outside(xyz(cluster.low), xyz(low), xyz(high)),
                                outside(xyz(cluster.high), xyz(low), xyz(high))),
                        stray);
    return stray;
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

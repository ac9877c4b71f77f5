#include "nbnxm/halo/halo_choice.h"

#include "nbnxm/kernels/halo_choice.h"

namespace quadrille {
namespace {

/// A plan holds until a height of the box has shrunk to this share.
constexpr double leastShare = 0.97;

Vec3 centreOf(const Region& region, const Box& box)
{
    const Vec3 centre = 0.5 * (region.low + region.high);
    return {centre.x * box.a.x, centre.y * box.b.y, centre.z * box.c.z};
}

/// A domain sends to those whose centres come before its own, by x, then y, then z. From the other side the
/// difference has exactly the opposite sign.
bool sendsTo(const Region& own, const Region& other, Vec3 offset, const Box& box)
{
    const Vec3 lead = (centreOf(own, box) - centreOf(other, box)) - offset;
    return std::array{lead.x, lead.y, lead.z} > std::array{0.0, 0.0, 0.0};
}

ByRank<DomainImage> findNeighbours(const DomainGrid& grid, int rank, const Box& box, double distance)
{
    const Region own = grid.regionOf(rank);
    ByRank<DomainImage> neighbours;
    for (int shift = 0; shift < shiftCount; ++shift) {
        const Float3 images = imagesOfShift(shift);
        const Vec3 offset = images.x * box.a + images.y * box.b + images.z * box.c;
        Region near;
        for (int axis = 0; axis < 3; ++axis) {
            near.low[axis] = own.low[axis] - (offset[axis] + distance) / box.heights()[axis];
            near.high[axis] = own.high[axis] - (offset[axis] - distance) / box.heights()[axis];
        }
        for (const int other : grid.ranksMeeting(near))
            if (const Region theirs = grid.regionOf(other);
                other != rank && sendsTo(own, theirs, offset, box))
                neighbours[other].push_back({toFloat4(theirs.low, shift), toFloat4(theirs.high)});
    }
    return neighbours;
}

} // namespace

HaloChoice::HaloChoice(Device& device, const Domain& domain, const ClusterGrid& grid)
    : domain_(domain), grid_(grid), program_(device, "nbnxm/kernels/halo_choice.h"), scope_(device, 1),
      neighbours_(device, 0), images_(device, 0), strayBits_(device, 1), counts_(device, 0),
      shiftSets_(device, 0)
{
}

double HaloChoice::measureStray(const Particles& particles)
{
    const Region own = domain_.region();
    strayBits_.zero();
    program_.launch(NAMED(measureStrays), grid_.clusters().firstHaloCluster, toFloat4(own.low),
                    toFloat4(own.high), particles.box, grid_.bounds(), strayBits_);
    return std::bit_cast<float>(strayBits_.read().front());
}

std::vector<Route> HaloChoice::plan(Particles& particles, double radius, double stray, bool sparesRoom)
{
    box_ = particles.readBox();
    // Twice what the search allows for rounding.
    const double slack = 2e-5 * (box_.a.x + box_.b.y + box_.c.z), reach = radius + slack;
    stray_ = stray + slack;

    std::vector<Route> routes;
    std::vector<Neighbour> neighbours;
    std::vector<DomainImage> images;
    for (const auto& [rank, ofRank] :
         findNeighbours(domain_.grid(), domain_.ranks().rank(), box_, (reach + 2 * stray_) / leastShare)) {
        routes.push_back({rank});
        neighbours.push_back(
            {static_cast<int>(images.size()), static_cast<int>(images.size() + ofRank.size())});
        images.insert(images.end(), ofRank.begin(), ofRank.end());
    }
    const Region own = domain_.region();
    scope_.write(std::array{HaloScope{toFloat4(own.low), toFloat4(own.high),
                                      toFloat4(leastShare * box_.heights()), static_cast<float>(reach),
                                      static_cast<float>(stray_), static_cast<int>(neighbours.size())}});
    images_.makeAmpleRoom(images.size());
    neighbours_.makeAmpleRoom(neighbours.size());
    counts_.makeAmpleRoom(neighbours.size());
    images_.write(images);
    neighbours_.write(neighbours);

    launch(/*onlyCounts=*/true, particles, strayBits_);
    int placeCount = 0;
    const std::vector<int> counts = counts_.read(neighbours.size());
    for (size_t n = 0; n < neighbours.size(); ++n) {
        const int room = counts[n] + (sparesRoom ? counts[n] / 16 + 32 : 0);
        routes[n].count = room;
        neighbours[n].firstPlace = placeCount;
        neighbours[n].endPlace = placeCount += room;
    }
    neighbours_.write(neighbours);
    shiftSets_.makeAmpleRoom(placeCount);
    return routes;
}

void HaloChoice::choose(Particles& particles, Buffer<int>& clusters)
{
    launch(/*onlyCounts=*/false, particles, clusters);
}

void HaloChoice::launch(bool onlyCounts, Particles& particles, Buffer<int>& clusters)
{
    const Clusters& c = grid_.clusters();
    counts_.zero();
    program_.launch(NAMED(chooseHalo), c.firstHaloCluster, onlyCounts, scope_, neighbours_, images_,
                    particles.box, c.shifts, grid_.bounds(), counts_, clusters, shiftSets_, particles.status);
}

Region HaloChoice::extent(double move) const
{
    const Region own = domain_.region();
    const std::array faces{cross(box_.b, box_.c), cross(box_.c, box_.a), cross(box_.a, box_.b)};
    Region extent;
    for (int vector = 0; vector < 3; ++vector) {
        const Vec3 slope = 1 / box_.volume() * faces[vector];
        double half = move / leastShare * norm(slope);
        for (int axis = 0; axis < 3; ++axis)
            half += std::abs(slope[axis]) *
                    ((own.high[axis] - own.low[axis]) * box_.heights()[axis] / 2 + stray_ / leastShare);
        extent.low[vector] = dot(slope, centreOf(own, box_)) - half;
        extent.high[vector] = dot(slope, centreOf(own, box_)) + half;
    }
    return extent;
}

} // namespace quadrille

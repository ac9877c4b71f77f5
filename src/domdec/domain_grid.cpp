#include "domdec/domain_grid.h"

#include <algorithm>
#include <limits>

namespace quadrille {
namespace {

/// The work of these domains below a plane.
double workBelow(double plane, int axis, std::span<const Region> domains,
                 std::span<const WorkProfile> profiles)
{
    double work = 0;
    for (size_t n = 0; n < domains.size(); ++n) {
        const double low = domains[n].low[axis], high = domains[n].high[axis];
        const double binsBelow = WorkProfile::binCount * (plane - low) / (high - low);
        for (int bin = 0; bin < WorkProfile::binCount && bin < binsBelow; ++bin)
            work += profiles[n].bins[axis][bin] * std::min(binsBelow - bin, 1.0);
    }
    return work;
}

void shareOutEvenly(std::vector<double>& cuts, int axis, std::span<const Region> domains,
                    std::span<const WorkProfile> profiles)
{
    const double total = workBelow(1, axis, domains, profiles);
    const auto partCount = static_cast<double>(cuts.size() - 1);
    const double thinnest = 0.01 / partCount;
    for (size_t cut = 1; total > 0 && cut + 1 < cuts.size(); ++cut) {
        const auto partsBelow = static_cast<double>(cut);
        double low = cuts[cut - 1] + thinnest, high = 1 - (partCount - partsBelow) * thinnest;
        while (high - low > 1e-6) {
            const double middle = (low + high) / 2;
            (workBelow(middle, axis, domains, profiles) < total * partsBelow / partCount ? low : high) =
                middle;
        }
        cuts[cut] = low;
    }
}

} // namespace

GridShape chooseShape(int rankCount, const Box& box, double range)
{
    const Vec3 heights = box.heights();
    GridShape best{};
    double leastVolume = std::numeric_limits<double>::infinity();
    // Ties go to cuts along x, the axis along which clusters are numbered last.
    for (int x = rankCount; x >= 1; --x)
        for (int y = rankCount / x; y >= 1; --y) {
            if (rankCount % (x * y) != 0) continue;
            const GridShape shape{x, y, rankCount / (x * y)};
            double volume = 1;
            for (int axis = 0; axis < 3; ++axis)
                volume *= heights[axis] / shape[axis] + (shape[axis] > 1 ? 2 * range : 0);
            if (volume < (1 - 1e-9) * leastVolume) {
                leastVolume = volume;
                best = shape;
            }
        }
    return best;
}

Vec3 fractionsOf(Vec3 position, const Box& box)
{
    // Most positions are in the brick already, and then no division need wait for another.
    const Vec3 plain{position.x / box.a.x, position.y / box.b.y, position.z / box.c.z};
    if (plain.x >= 0 && plain.x < 1 && plain.y >= 0 && plain.y < 1 && plain.z >= 0 && plain.z < 1)
        return plain;
    position -= std::floor(position.z / box.c.z) * box.c;
    position -= std::floor(position.y / box.b.y) * box.b;
    const double x = position.x / box.a.x;
    return {x - std::floor(x), position.y / box.b.y, position.z / box.c.z};
}

void WorkProfile::add(const Region& domain, Vec3 fractions, float work)
{
    for (int axis = 0; axis < 3; ++axis) {
        const double width = domain.high[axis] - domain.low[axis];
        // An atom that has strayed counts at the nearer face, which may lie across the brick's edge.
        double offset = fractions[axis] - domain.low[axis];
        if (offset < 0 || offset > width) offset -= std::rint(offset - width / 2);
        const double bin = binCount * offset / width;
        bins[axis][bin > 0 ? static_cast<int>(std::min<double>(bin, binCount - 1)) : 0] += work;
    }
}

DomainGrid::DomainGrid(GridShape shape) : shape_(shape)
{
    for (int axis = 0, parentCount = 1; axis < 3; parentCount *= shape[axis++]) {
        std::vector<double> even;
        for (int cut = 0; cut <= shape[axis]; ++cut)
            even.push_back(static_cast<double>(cut) / shape[axis]);
        cuts_[axis].assign(parentCount, even);
    }
}

Region DomainGrid::regionOf(int rank) const
{
    Region region;
    for (int axis = 2; axis >= 0; --axis) {
        const int part = rank % shape_[axis];
        rank /= shape_[axis];
        region.low[axis] = cuts_[axis][rank][part];
        region.high[axis] = cuts_[axis][rank][part + 1];
    }
    return region;
}

int DomainGrid::partAt(int axis, int parent, double fraction) const
{
    const std::vector<double>& cuts = cuts_[axis][parent];
    return static_cast<int>(std::upper_bound(cuts.begin() + 1, cuts.end() - 1, fraction) - cuts.begin()) - 1;
}

int DomainGrid::ownerOf(Vec3 fractions) const
{
    int owner = 0;
    for (int axis = 0; axis < 3; ++axis)
        owner = owner * shape_[axis] + partAt(axis, owner, fractions[axis]);
    return owner;
}

std::vector<int> DomainGrid::ranksMeeting(const Region& region) const
{
    std::vector<int> met{0};
    for (int axis = 0; axis < 3; ++axis) {
        if (region.high[axis] < 0 || region.low[axis] > 1) return {};
        std::vector<int> parts;
        for (const int parent : met)
            for (int part = partAt(axis, parent, region.low[axis]);
                 part <= partAt(axis, parent, region.high[axis]); ++part)
                parts.push_back(parent * shape_[axis] + part);
        met = std::move(parts);
    }
    return met;
}

void DomainGrid::balance(std::span<const WorkProfile> profiles)
{
    std::vector<Region> domains(profiles.size());
    for (int rank = 0; rank < std::ssize(domains); ++rank)
        domains[rank] = regionOf(rank);
    for (int axis = 0; axis < 3; ++axis) {
        const size_t members = domains.size() / cuts_[axis].size();
        for (size_t parent = 0; parent < cuts_[axis].size(); ++parent)
            shareOutEvenly(cuts_[axis][parent], axis, std::span(domains).subspan(parent * members, members),
                           profiles.subspan(parent * members, members));
    }
}

} // namespace quadrille

#include "nbnxm/halo/halo_end.h"

namespace quadrille {

void HaloEnd::layOut(std::vector<Route> routes)
{
    routes_ = std::move(routes);
    if (std::cmp_less_equal(placeCount(), clusters.size())) return;
    clusters.reset(placeCount() + placeCount() / 3); // The halo grows as atoms stray.
    uses.reset(clusters.size());
}

void HaloEnd::narrow()
{
    const std::vector<int> allClusters = clusters.read(placeCount()), allUses = uses.read(placeCount());
    std::vector<int> keptClusters, keptUses;
    size_t place = 0;
    for (Route& route : routes_)
        for (const size_t end = place + std::exchange(route.count, 0); place < end; ++place) {
            if (allUses[place] == inNoList) continue;
            keptClusters.push_back(allClusters[place]);
            keptUses.push_back(allUses[place]);
            ++route.count;
        }
    clusters.write(keptClusters);
    uses.write(keptUses);
}

int HaloEnd::placeCount() const
{
    size_t count = 0;
    for (const Route& route : routes_)
        count += route.count;
    return static_cast<int>(count);
}

std::vector<Route> HaloEnd::routes(int elementsPerPlace) const
{
    std::vector<Route> routes = routes_;
    for (Route& route : routes)
        route.count *= elementsPerPlace;
    return routes;
}

std::int64_t HaloEnd::usedCount() const
{
    return std::ranges::count(uses.read(placeCount()), inInnerList);
}

} // namespace quadrille

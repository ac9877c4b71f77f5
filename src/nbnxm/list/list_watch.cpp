#include "nbnxm/list/list_watch.h"

#include "nbnxm/kernels/list_renewal.h"
#include "nbnxm/list/cluster_grid.h"

namespace quadrille {

ListWatch::ListWatch(Device& device, double cutoff)
    : program_(device, "nbnxm/kernels/list_watch.h"),
      cutoff_(static_cast<float>(cutoff)), search_{{device, 1}, {device, 0}}, pruning_{{device, 1},
                                                                                       {device, 0}},
      moves_(device, 0), ahead_(device, 0), always_(device, std::vector{1}), needs_(device, listNeedCount),
      mostUsed_(device, 1), searchCount_(device, 1)
{
}

ListWatch::~ListWatch() = default;

void ListWatch::noteSearch(const Clusters& clusters, float radius)
{
    for (Buffer<Float4>* bySlot : {&search_.positions, &pruning_.positions, &moves_, &ahead_})
        if (bySlot->size() != clusters.positionsAndCharges.size()) bySlot->reset(clusters.slotCount());
    moves_.zero();
    ahead_.copyFrom(clusters.positionsAndCharges);
    program_.launch(NAMED(noteListOrigin), clusters.firstHaloSlot(), radius, always_, clusters.shifts, ahead_,
                    search_.origin, search_.positions);
}

void ListWatch::notePruning(const Clusters& clusters, const Buffer<Float4>& positions, float radius,
                            const Buffer<int>& isDue)
{
    program_.launch(NAMED(noteListOrigin), clusters.firstHaloSlot(), radius, isDue, clusters.shifts,
                    positions, pruning_.origin, pruning_.positions);
}

void ListWatch::follow(ClusterGrid& grid, Particles& particles, float nextRadius, bool raisesFault)
{
    Clusters& c = grid.clusters();
    const int slots = c.firstHaloSlot();
    program_.launch(NAMED(followAndWatchAtoms), slots + shiftCount, slots, cutoff_, nextRadius,
                    c.isFixed ? grid.leastUnit() : 0.0F, static_cast<int>(raisesFault), particles.box,
                    particles.positions, c.atomInSlot, grid.imagesAndCharges(), c.positionsAndCharges,
                    c.shifts, c.fixedPositions, c.fixedShifts, search_.origin, search_.positions,
                    pruning_.origin, pruning_.positions, moves_, ahead_, needs_, mostUsed_, particles.status);
}

double ListWatch::takeUsedLeeway()
{
    const auto square = std::bit_cast<float>(mostUsed_.read().front());
    mostUsed_.zero();
    return std::max(std::sqrt(double{square}), 0.5);
}

WatchedAtoms ListWatch::watchedAtoms(ClusterGrid& grid, const Particles& particles, float nextRadius)
{
    Clusters& c = grid.clusters();
    return {cutoff_,
            nextRadius,
            particles.box.handle(),
            c.slotOfAtom.handle(),
            grid.imagesAndCharges().handle(),
            search_.origin.handle(),
            pruning_.origin.handle(),
            search_.positions.handle(),
            pruning_.positions.handle(),
            c.positionsAndCharges.handle(),
            moves_.handle(),
            ahead_.handle(),
            c.shifts.handle(),
            needs_.handle()};
}

void ListWatch::renew(Particles& particles, bool isSlab, const std::function<void()>& search,
                      const std::function<void()>& prune)
{
    Device& device = needs_.device();
    device.when(needs_.handle(), needsPruning, [&] {
        device.when(needs_.handle(), needsSearch, [&] {
            Program(device, "nbnxm/kernels/list_renewal.h")
                .launch(NAMED(wrapForSearch), particles.count(), isSlab, particles.box, particles.positions,
                        searchCount_);
            search();
        });
        prune();
    });
}

int ListWatch::takeSearchCount()
{
    const int count = searchCount_.read().front();
    searchCount_.zero();
    return count;
}

ListNeed ListWatch::need() const
{
    const std::vector<int> needs = needs_.read();
    if (needs[needsSearch] != 0) return ListNeed::Search;
    return needs[needsPruning] != 0 ? ListNeed::Pruning : ListNeed::Nothing;
}

} // namespace quadrille

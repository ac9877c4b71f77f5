#include "nbnxm/list/list_watch.h"

#include "nbnxm/kernels/list_renewal.h"
#include "nbnxm/list/cluster_grid.h"

namespace quadrille {

ListWatch::ListWatch(Device& device, double cutoff)
    : program_(device, "nbnxm/kernels/list_watch.h"),
      cutoff_(static_cast<float>(cutoff)), search_{{device, 1}, {device, 0}}, pruning_{{device, 1},
                                                                                       {device, 0}},
      lastPositions_(device, 0), needs_(device, listNeedCount), searchCount_(device, 1)
{
}

ListWatch::~ListWatch() = default;

void ListWatch::noteSearch(const Clusters& clusters, float radius)
{
    for (Buffer<Float4>* positions : {&search_.positions, &pruning_.positions, &lastPositions_})
        if (positions->size() != clusters.positionsAndCharges.size()) positions->reset(clusters.slotCount());
    lastPositions_.copyFrom(clusters.positionsAndCharges);
    note(search_, clusters, radius);
}

void ListWatch::note(Memory& memory, const Clusters& clusters, float radius)
{
    program_.launch(NAMED(noteListOrigin), clusters.firstHaloSlot(), radius, clusters.shifts,
                    clusters.positionsAndCharges, memory.origin, memory.positions);
}

Buffer<Float4>& ListWatch::anticipate(const Clusters& clusters, float radius)
{
    program_.launch(NAMED(anticipateAtoms), clusters.slotCount(), radius, cutoff_, needs_, clusters.shifts,
                    clusters.positionsAndCharges, lastPositions_, pruning_.origin, pruning_.positions);
    return pruning_.positions;
}

void ListWatch::measure(const Clusters& clusters, Particles& particles, bool raisesFault)
{
    needs_.zero();
    program_.launch(NAMED(watchLists), clusters.firstHaloSlot(), cutoff_, static_cast<int>(raisesFault),
                    clusters.shifts, clusters.atomInSlot, clusters.positionsAndCharges, search_.origin,
                    search_.positions, pruning_.origin, pruning_.positions, needs_, particles.status);
}

WatchedAtoms ListWatch::watchedAtoms(ClusterGrid& grid, const Particles& particles)
{
    Clusters& c = grid.clusters();
    return {cutoff_,
            particles.box.handle(),
            c.slotOfAtom.handle(),
            grid.imagesAndCharges().handle(),
            search_.origin.handle(),
            pruning_.origin.handle(),
            search_.positions.handle(),
            pruning_.positions.handle(),
            c.positionsAndCharges.handle(),
            lastPositions_.handle(),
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

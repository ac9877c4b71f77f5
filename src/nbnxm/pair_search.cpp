#include "nbnxm/pair_search.h"

#include "nbnxm/kernels/search.h"

namespace quadrille {
namespace {

constexpr Int64 spareEntries = 64;

Exclusions amongActiveAtoms(const Exclusions& all, const PairModel& model)
{
    std::vector<bool> active(model.types.size());
    for (const int atom : model.activeAtoms)
        active[atom] = true;
    Exclusions kept;
    for (size_t atom = 0; atom < active.size(); ++atom) {
        for (const int partner : all.of(static_cast<int>(atom)))
            if (active[atom] && active[partner]) kept.partners.push_back(partner);
        kept.starts.push_back(static_cast<int>(kept.partners.size()));
    }
    return kept;
}

} // namespace

PairSearch::PairSearch(Device& device, const Exclusions& exclusions, const PairModel& model)
    : PairSearch(device, amongActiveAtoms(exclusions, model))
{
}

PairSearch::PairSearch(Device& device, const Exclusions& amongActive)
    : program_(device, "nbnxm/kernels/search.h"), exclusionStarts_(device, amongActive.starts),
      excluded_(device, amongActive.partners), needed_(device, 1)
{
}

PairSearch::~PairSearch() = default;

void PairSearch::run(const ClusterGrid& grid, const Buffer<PeriodicBox>& box, float radius, PairList& list)
{
    const Clusters& clusters = grid.clusters();
    if (std::cmp_not_equal(list.rows.size(), clusters.capacity)) list.rows.reset(clusters.capacity);
    list.radius = radius;
    while (true) {
        const ListSizes room{static_cast<Int64>(list.clusterPairs.size()),
                             static_cast<Int64>(list.entries.size()) - spareEntries};
        needed_.zero();
        program_.launch(NAMED(findClusterPairs), clusters.capacity, radius, grid.grid(), room, box,
                        clusters.shifts, grid.columnStarts(), grid.cellStarts(), grid.bounds(), needed_,
                        list.rows, list.clusterPairs);
        program_.launch(NAMED(markExclusions), clusters.fillerSlot(), clusters.clusterSize,
                        clusters.atomInSlot, clusters.slotOfAtom, exclusionStarts_, excluded_, list.rows,
                        list.clusterPairs);
        program_.launch(NAMED(listMaskedAtoms), clusters.capacity, room, needed_, list.rows,
                        list.clusterPairs, list.entries);
        const ListSizes needed = needed_.read().front();
        if (needed.clusterPairs > room.clusterPairs)
            list.clusterPairs.reset(withHeadroom(needed.clusterPairs));
        else if (needed.entries > room.entries)
            list.entries.reset(withHeadroom(needed.entries) + spareEntries);
        else
            break;
    }
    program_.launch(NAMED(writeMasks), clusters.fillerSlot(), clusters.clusterSize, clusters.atomInSlot,
                    clusters.slotOfAtom, exclusionStarts_, excluded_, list.rows, list.entries);
}

} // namespace quadrille

#include "nbnxm/list/pair_search.h"

#include "generated/nbnxm_kernels.h"
#include "nbnxm/kernels/search.h"
#include "nbnxm/simd/row_search.h"

namespace quadrille {
namespace {

ListSizes roomOf(const PairList& list)
{
    return {static_cast<Int64>(list.clusterPairs.size()), static_cast<Int64>(list.entries.size())};
}

} // namespace

PairSearch::PairSearch(Device& device)
    : program_(device, "nbnxm/kernels/search.h"), exclusionStarts_(device, 0), excluded_(device, 0),
      needed_(device, 1)
{
    if (device.traits().backend != Backend::Host)
        teams_.emplace(device, teamSearchFile, teamDefines(device.traits()));
}

PairSearch::~PairSearch() = default;

void PairSearch::adopt(const PairAtoms& atoms)
{
    exclusionStarts_.store(atoms.exclusions.starts);
    excluded_.store(atoms.exclusions.partners);
}

Int64 PairSearch::run(const ClusterGrid& grid, const Buffer<PeriodicBox>& box, float radius, float stray,
                      PairList& list)
{
    const Clusters& clusters = grid.clusters();
    if (std::cmp_not_equal(list.rows.size(), clusters.capacity)) list.rows.reset(clusters.capacity);
    list.radius = radius;
    const Scope scope{radius, stray, clusters.firstHaloCluster};
    while (true) {
        const ListSizes needed =
            teams_ ? searchOnGpu(grid, box, scope, list)
                   : simd::searchRows(
                         {grid, scope, *box.handle(), exclusionStarts_.handle(), excluded_.handle()}, list);
        const Int64 pairs = clusters.withReserve(needed.clusterPairs),
                    entries = clusters.withReserve(needed.entries);
        if (!isRoomy(list.clusterPairs.size(), pairs))
            list.clusterPairs.reset(clusters.withHeadroom(pairs));
        else if (!isRoomy(list.entries.size(), entries))
            list.entries.reset(clusters.withHeadroom(entries));
        else
            return needed.clusterPairs * clusters.clusterSize;
    }
}

void PairSearch::runInRoom(const ClusterGrid& grid, Particles& particles, float radius, float stray,
                           PairList& list)
{
    const Clusters& clusters = grid.clusters();
    list.radius = radius;
    findPairs(grid, particles.box, {radius, stray, clusters.firstHaloCluster}, list);
    program_.launch(NAMED(checkRoom), clusters.capacity, roomOf(list), needed_, list.rows, particles.status);
    fillMasks(clusters, list);
}

ListSizes PairSearch::searchOnGpu(const ClusterGrid& grid, const Buffer<PeriodicBox>& box, const Scope& scope,
                                  PairList& list)
{
    findPairs(grid, box, scope, list);
    const ListSizes needed = needed_.read().front(), room = roomOf(list);
    if (needed.clusterPairs <= room.clusterPairs && needed.entries <= room.entries)
        fillMasks(grid.clusters(), list);
    return needed;
}

void PairSearch::findPairs(const ClusterGrid& grid, const Buffer<PeriodicBox>& box, const Scope& scope,
                           PairList& list)
{
    const Clusters& clusters = grid.clusters();
    const Items rows{0, clusters.capacity};
    const ListSizes room = roomOf(list);
    needed_.zero();
    teams_->launch(findClusterPairs, rows, scope, grid.grid(), room, box, clusters.shifts, grid.haloShifts(),
                   grid.columnStarts(), grid.cellStarts(), grid.bounds(), needed_, list.rows,
                   list.clusterPairs);
    // A small system would leave the GPU idle while its atom with the most exclusions works through them.
    constexpr int itemsThatFillAGpu = 1 << 19, mostShares = 16;
    const int slotCount = clusters.fillerSlot();
    const int shareCount = std::clamp(itemsThatFillAGpu / (slotCount + 1), 1, mostShares);
    program_.launch(NAMED(markExclusions), shareCount * slotCount, slotCount, shareCount,
                    clusters.clusterSize, clusters.atomInSlot, clusters.slotOfAtom, exclusionStarts_,
                    excluded_, list.rows, list.clusterPairs);
    teams_->launch(listMaskedAtoms, rows, room, needed_, list.rows, list.clusterPairs, list.entries);
}

void PairSearch::fillMasks(const Clusters& clusters, PairList& list)
{
    program_.launch(NAMED(writeMasks), clusters.fillerSlot(), clusters.clusterSize, clusters.atomInSlot,
                    clusters.slotOfAtom, exclusionStarts_, excluded_, list.rows, list.entries);
}

} // namespace quadrille

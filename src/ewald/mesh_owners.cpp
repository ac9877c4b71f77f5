#include "ewald/mesh_owners.h"

#include "gpu_utils/host_device.h"

namespace quadrille {

Items MeshOwners::partOf(int rank, int count) const
{
    if (isReplicated) return {0, count};
    const auto slab = static_cast<int>((Int64{rank} * slabCount + rankCount - 1) / rankCount);
    return slab < slabCount && rankOf(slab) == rank ? shareOf(count, slab, slabCount) : Items{count, count};
}

int MeshOwners::ownerOf(int index, int count) const
{
    return rankOf(static_cast<int>((Int64{index + 1} * slabCount - 1) / count));
}

double costOf(const MeshOwners& owners, const MeshTask& task)
{
    const PathCosts& path = task.path;
    const double perPoint = task.device.backend == Backend::Host ? 5e-3 : 3.5e-5; // of the transforms
    const double points = 1.0 * task.mesh[0] * task.mesh[1] * task.mesh[2], ranks = task.rankCount,
                 slabs = owners.slabCount;
    constexpr double room = 3.5; // nm, for atoms that stray and move, on both sides together
    const double spacing = std::cbrt(task.volume / task.mesh[0] / task.mesh[1] / task.mesh[2]);
    const double margin = room / spacing + task.order; // the points by which a window exceeds its domain
    // Domains are taken to be cubes.
    const double side = std::cbrt(points), width = std::min(side / std::cbrt(ranks) + margin, side);
    const double senders = ranks * std::min(1 / slabs + width / side, 1.0);
    const double pieceBytes = sizeof(float) * ranks * std::pow(width, 3) / slabs;

    // Owners that share a card take turns.
    const double sharers = std::min<double>(path.ranksOnCard, owners.isReplicated ? ranks : slabs);
    const auto exchange = [&](double messages, double bytes) {
        return path.perExchange + messages * path.perMessage + sharers * bytes * path.perByte;
    };
    return sharers * perPoint * points / slabs +
           (owners.isReplicated ? 1 : 2) * exchange(senders, pieceBytes) +
           (slabs > 1 ? 2 * exchange(slabs, sizeof(float) * points / slabs) : 0);
}

MeshOwners chooseOwners(const MeshTask& task)
{
    MeshOwners best{task.rankCount};
    const auto consider = [&](const MeshOwners& owners) {
        if (costOf(owners, task) < costOf(best, task)) best = owners;
    };
    if (task.rankCount == 1) return best;
    consider({task.rankCount, 1, /*isReplicated=*/true});
    const int mostSlabs =
        task.device.reproducible ? 1 : std::min({task.rankCount, task.mesh[0], task.mesh[1]});
    for (int slabs = 2; slabs <= mostSlabs; ++slabs)
        consider({task.rankCount, slabs});
    return best;
}

} // namespace quadrille

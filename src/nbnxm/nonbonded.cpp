#include "nbnxm/nonbonded.h"

#include "core/errors.h"
#include "nbnxm/group_energies.h"
#include "nbnxm/halo/halo_clusters.h"
#include "nbnxm/list/list_export.h"
#include "nbnxm/list/list_watch.h"
#include "nbnxm/list/pair_search.h"

#include <optional>

namespace quadrille {

struct Nonbonded::Parts {
    Parts(Device& device, const Topology& topology, const NonbondedSettings& settings, const Frame& start)
        : whole(topology), model(topology, settings), longestRadius(start.box.smallestHeight()),
          grid(device, model, start, settings.cutoff()),
          search(device), list{{device, 0}, {device, 0}, {device, 0}},
          kernels(device.traits().backend == Backend::Host ? makeSimdKernels(device, model)
                                                           : makeGpuKernels(device, model)),
          totals(device, shiftForceSlot, "the nonbonded energy"), cutoff(settings.cutoff()),
          always(device, std::vector{1})
    {
    }

    /// Watched lists reach this much further, in nm, which outweighs all rounding of positions.
    [[nodiscard]] float slack() const { return watch ? 1e-5F * static_cast<float>(boxSize) : 0; }

    const Topology& whole;
    PairModel model;
    double longestRadius; ///< that the shifts cover
    ClusterGrid grid;
    PairSearch search;
    PairList list;
    std::unique_ptr<PairKernels> kernels;
    Totals totals; ///< it gains the many slots of the shift forces when they are first asked for
    bool hasShiftSlots = false;
    double cutoff, boxSize = 0; ///< nm; the second is the sum of the heights
    float innerRadius = 0;
    Buffer<int> always;
    std::optional<ListWatch> watch;
    std::optional<HaloClusters> halo;    ///< unless the atoms are the whole system
    std::optional<GroupEnergies> groups; ///< if there are energy groups
    std::int64_t searchedPairCount = 0;
};

Nonbonded::Nonbonded(Device& device, const Topology& topology, const NonbondedSettings& settings,
                     const Frame& start, const Topology& share)
{
    start.box.check(settings.cutoff());
    parts_ = std::make_unique<Parts>(device, topology, settings, start);
    if (&share != &topology) parts_->halo.emplace(device, parts_->grid, *parts_->kernels);
    if (!topology.energyGroups.empty()) parts_->groups.emplace(device, parts_->model, topology);
    if (device.traits().reproducible) watchLists();
    followBox(start.box);
    adopt(share);
}

Nonbonded::~Nonbonded() = default;

void Nonbonded::adopt(const Topology& share)
{
    Parts& p = *parts_;
    const PairAtoms atoms(p.model, p.whole, share);
    p.grid.adopt(atoms);
    p.search.adopt(atoms);
    if (p.halo) p.halo->adopt(atoms, share);
    if (p.groups) p.groups->adopt(share);
}

bool Nonbonded::recharge(const Topology& share)
{
    Parts& p = *parts_;
    if (p.model.setCharges(p.whole)) {
        adopt(share);
        return false;
    }
    std::vector<float> charges(share.homeCount());
    for (int atom = 0; atom < share.homeCount(); ++atom)
        charges[atom] = p.model.charges[share.globalNumber(atom)];
    p.grid.recharge(charges);
    return true;
}

void Nonbonded::followBox(const Box& box)
{
    parts_->longestRadius = box.smallestHeight();
    parts_->boxSize = box.a.x + box.b.y + box.c.z;
    parts_->grid.followBox(box);
}

void Nonbonded::search(Particles& particles, double radius)
{
    sort(particles, {}, radius);
    listPairs(particles, radius, 0);
}

void Nonbonded::sort(Particles& particles, const Region& region, double radius)
{
    Parts& p = *parts_;
    if (!(radius <= p.longestRadius))
        throw InputError("A pair list of radius {:g} nm does not fit a box {:g} nm high.", radius,
                         p.longestRadius);
    p.grid.sort(particles, region, static_cast<float>(radius));
}

HaloClusters& Nonbonded::halo()
{
    return *parts_->halo;
}

void Nonbonded::listPairs(const Particles& particles, double radius, double stray)
{
    Parts& p = *parts_;
    p.searchedPairCount =
        p.grid.clusters().clusterSize *
        p.search.run(p.grid, particles.box, static_cast<float>(radius), static_cast<float>(stray), p.list);
    p.list.radius += p.slack();
    p.kernels->prepare(p.grid.clusters(), p.list);
    if (p.watch) p.watch->noteSearch(p.grid.clusters(), static_cast<float>(radius));
}

AtomOrder Nonbonded::atomOrder() const
{
    const Clusters& clusters = parts_->grid.clusters();
    return {clusters.atomInSlot, clusters.firstHaloSlot()};
}

std::int64_t Nonbonded::searchedPairCount() const
{
    return parts_->searchedPairCount;
}

void Nonbonded::unwrap(const Particles& particles)
{
    parts_->grid.unwrap(particles);
}

void Nonbonded::follow(const Particles& particles)
{
    parts_->grid.follow(particles);
}

void Nonbonded::follow(Particles& particles, const MoveGuard& guard)
{
    parts_->grid.follow(particles, guard);
}

void Nonbonded::prune(double radius, Rows rows)
{
    parts_->list.prunedRadius = static_cast<float>(radius);
    Parts& p = *parts_;
    p.innerRadius = static_cast<float>(radius);
    if (rows == Rows::Halo) p.grid.followHalo();
    p.kernels->prune(p.grid.clusters(), p.list, rows, p.innerRadius + p.slack(), p.always);
    if (p.watch && rows != Rows::Halo) p.watch->notePruning(p.grid.clusters(), p.innerRadius);
}

void Nonbonded::watchLists(bool isOn)
{
    if (!isOn)
        parts_->watch.reset();
    else if (!parts_->watch)
        parts_->watch.emplace(parts_->always.device(), parts_->cutoff);
}

ListNeed Nonbonded::listNeed(Particles& particles)
{
    parts_->watch->measure(parts_->grid.clusters(), particles, /*raisesFault=*/false);
    return parts_->watch->need();
}

void Nonbonded::upholdLists(Particles& particles)
{
    Parts& p = *parts_;
    Clusters& clusters = p.grid.clusters();
    p.watch->measure(clusters, particles, /*raisesFault=*/true);
    Buffer<Float4>& ahead = p.watch->anticipate(clusters, p.innerRadius);
    std::swap(clusters.positionsAndCharges, ahead);
    p.kernels->prune(clusters, p.list, Rows::Home, p.innerRadius + p.slack(), p.watch->pruningIsDue());
    std::swap(clusters.positionsAndCharges, ahead);
}

void Nonbonded::compute(Particles& particles, PairOutputs outputs)
{
    beginForces(outputs);
    addForces(particles, outputs, Rows::Home);
    collectForces(particles);
}

void Nonbonded::beginForces(PairOutputs outputs)
{
    Parts& p = *parts_;
    if (outputs == PairOutputs::ShiftForces && !std::exchange(p.hasShiftSlots, true))
        p.totals = Totals(p.always.device(), pairSlotCount, "the nonbonded energy");
    if (outputs != PairOutputs::Forces) p.totals.zero();
}

void Nonbonded::addForces(Particles& particles, PairOutputs outputs, Rows rows)
{
    Parts& p = *parts_;
    p.kernels->compute(p.grid.clusters(), p.list, rows, outputs, particles, p.totals);
}

void Nonbonded::collectForces(Particles& particles)
{
    parts_->kernels->collect(parts_->grid.clusters(), particles);
}

PairEnergies Nonbonded::energies(const Totals::Pooling& pool) const
{
    Parts& p = *parts_;
    const TotalValues totals = p.totals.read(pool);
    PairEnergies energies{totals[ljEnergySlot] + parts_->model.ljSelfEnergy,
                          totals[coulombEnergySlot] + p.model.selfEnergy,
                          -0.5 * totals.tensor(pairVirialSlot)};
    if (p.groups)
        energies.byGroup = p.groups->split(energies, p.grid.clusters(), p.list,
                                           p.halo ? &p.halo->descriptions() : nullptr, pool);
    return energies;
}

VirialPart Nonbonded::virialPart() const
{
    return {&parts_->totals, pairVirialSlot, -1};
}

std::vector<ShiftForce> Nonbonded::shiftForces() const
{
    const TotalValues totals = parts_->totals.read();
    std::vector<ShiftForce> forces;
    int slot = shiftForceSlot;
    for (const Vec3 shift : toVec3s(parts_->grid.clusters().shifts.read())) {
        forces.push_back({shift, {totals[slot], totals[slot + 1], totals[slot + 2]}});
        slot += 3;
    }
    return forces;
}

AtomLists Nonbonded::lists() const
{
    const Parts& p = *parts_;
    return exportLists(p.grid, p.list, *p.kernels, p.whole.atomCount());
}

std::int64_t Nonbonded::listedPairCount() const
{
    std::int64_t jAtoms = 0;
    for (const Row& row : parts_->list.rows.read())
        jAtoms += row.maskedCount + row.withLjCount + row.withoutLjCount;
    return jAtoms * parts_->grid.clusters().clusterSize;
}

} // namespace quadrille

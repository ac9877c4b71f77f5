#include "nbnxm/nonbonded.h"

#include "core/errors.h"
#include "nbnxm/pair_search.h"

namespace quadrille {

struct Nonbonded::Parts {
    Parts(Device& device, const Topology& topology, const PairModel& model, const Frame& start, double cutoff)
        : selfEnergy(model.selfEnergy), longestRadius(start.box.smallestHeight()),
          grid(device, model, start, cutoff),
          search(device, topology.exclusions, model), list{{device, 0}, {device, 0}, {device, 0}},
          kernels(device.traits().backend == Backend::Host ? makeSimdKernels(device, model)
                                                           : makeGpuKernels(device, model)),
          totals(device, pairSlotCount, "the nonbonded energy")
    {
    }

    double selfEnergy;
    double longestRadius; ///< that the shifts cover
    ClusterGrid grid;
    PairSearch search;
    PairList list;
    std::unique_ptr<PairKernels> kernels;
    Totals totals;
};

Nonbonded::Nonbonded(Device& device, const Topology& topology, const NonbondedSettings& settings,
                     const Frame& start)
{
    start.box.check(settings.cutoff());
    parts_ =
        std::make_unique<Parts>(device, topology, PairModel(topology, settings), start, settings.cutoff());
}

Nonbonded::~Nonbonded() = default;

void Nonbonded::search(Particles& particles, double radius)
{
    Parts& p = *parts_;
    if (!(radius <= p.longestRadius))
        throw InputError("A pair list of radius {:g} nm does not fit a box {:g} nm high.", radius,
                         p.longestRadius);
    p.grid.sort(particles);
    p.search.run(p.grid, particles.box, static_cast<float>(radius), p.list);
    p.kernels->prepare(p.grid.clusters(), p.list);
}

void Nonbonded::follow(const Particles& particles)
{
    parts_->grid.follow(particles);
}

void Nonbonded::prune(double radius)
{
    parts_->kernels->prune(parts_->grid.clusters(), parts_->list, static_cast<float>(radius));
}

void Nonbonded::compute(Particles& particles, PairOutputs outputs)
{
    Parts& p = *parts_;
    if (outputs != PairOutputs::Forces) p.totals.zero();
    p.kernels->compute(p.grid.clusters(), p.list, outputs, particles, p.totals);
}

PairEnergies Nonbonded::energies() const
{
    const TotalValues totals = parts_->totals.read();
    return {totals[ljEnergySlot], totals[coulombEnergySlot] + parts_->selfEnergy,
            -0.5 * totals.tensor(pairVirialSlot)};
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

std::int64_t Nonbonded::listedPairCount() const
{
    std::int64_t jAtoms = 0;
    for (const Row& row : parts_->list.rows.read())
        jAtoms += row.maskedCount + row.withLjCount + row.withoutLjCount;
    return jAtoms * parts_->grid.clusters().clusterSize;
}

} // namespace quadrille

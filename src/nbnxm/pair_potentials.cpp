#include "nbnxm/pair_potentials.h"

#include "nbnxm/kernels/pair_potentials.h"

namespace quadrille {

PairPotentials::PairPotentials(Device& device, const PairModel& model, PairKernels& kernels)
    : model_(model), program_(device, "nbnxm/kernels/pair_potentials.h", {}, {.fewestShared = 32}),
      bySlot_(device, 0), noHalo_(device, 0), comesWithForces_(kernels.sumsPotentialsIn(bySlot_))
{
}

PairPotentials::~PairPotentials() = default;

void PairPotentials::add(const Clusters& clusters, const PairList& list, const Buffer<HaloAtom>* halo,
                         const PotentialSums& potentials)
{
    const PairVariant& v = model_.variant;
    if (!comesWithForces_ && v.hasCharges) {
        const int shareCount = clusters.device.traits().backend == Backend::Host ? 1 : 32;
        const PotentialTask task{model_.constants,
                                 {1, v.twinCutoffs, 0, ljCutOff, v.coulombTerms, 0, v.splitTerms},
                                 static_cast<float>(model_.chargeScale),
                                 clusters.isFixed,
                                 clusters.clusterSize,
                                 shareCount};
        program_.launch(NAMED(sumPairPotentials), shareCount * clusters.capacity, task, list.rows,
                        list.clusterPairs, list.entries, clusters.atomInSlot, clusters.positionsForForces(),
                        clusters.shiftsForForces(), bySlot_);
    }
    const double selfPotential = 2 * model_.chargeScale * model_.chargeScale *
                                 (model_.selfEnergyOfUnitCharge + model_.selfExcessOfUnitCharge);
    program_.launch(NAMED(collectPairPotentials), clusters.fillerSlot(), clusters.firstHaloSlot(),
                    static_cast<float>(selfPotential), clusters.atomInSlot, halo != nullptr ? *halo : noHalo_,
                    potentials.charges, potentials.numbers, bySlot_, potentials.sums);
}

void PairPotentials::addSelfEnergies(const Clusters& clusters, Totals& totals)
{
    const double plain = model_.selfEnergyOfUnitCharge;
    const double split = model_.variant.splitTerms > 0 ? plain + model_.selfExcessOfUnitCharge : 0;
    program_.launch(NAMED(sumSelfEnergies), clusters.firstHaloSlot() / slotsInSelfChunk,
                    Float2{static_cast<float>(plain), static_cast<float>(split)},
                    clusters.positionsAndCharges, totals.buffer());
}

} // namespace quadrille

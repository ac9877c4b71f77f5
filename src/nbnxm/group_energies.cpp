#include "nbnxm/group_energies.h"

#include "domdec/first_rank.h"
#include "domdec/local_topology.h"
#include "nbnxm/kernels/group_energies.h"

namespace quadrille {

GroupEnergies::GroupEnergies(Device& device, const PairModel& model, const Topology& whole,
                             const Domain& domain)
    : model_(model), groupCount_(static_cast<int>(whole.energyGroups.size())),
      census_(fromFirst(domain.ranks(), [&] { return censusOf(whole); })),
      program_(device, "nbnxm/kernels/group_energies.h"), ljTable_(device, model.ljTable),
      groupOfAtom_(device, 0), blocks_(device, 0), groupOfEntry_(device, 0), noHalo_(device, 0),
      totals_(device, grossSlot(groupCount_) + 2, "the energies of the energy groups")
{
    if (domain.local() == nullptr) return;

    const AtomPatterns& patterns = domain.local()->links();
    std::vector<Int4> blocks;
    for (const Repeats::Block& block : patterns.repeats().blocks())
        blocks.push_back({block.firstAtom, block.period, block.firstEntry, 0});
    blocks_.store(blocks);
    std::vector<int> groups;
    for (const Repeats::Entry entry : patterns.repeats().entries())
        groups.push_back(patterns[entry.pattern].atom.energyGroup);
    groupOfEntry_.store(groups);
    blockCount_ = static_cast<int>(blocks.size());
}

GroupEnergies::Census GroupEnergies::censusOf(const Topology& whole) const
{
    std::vector<GroupPairEnergy> selfEnergies(groupPairCount(groupCount_));
    std::vector<int> sizes(groupCount_);
    std::vector<double> squaredCharges(groupCount_);
    for (const int atom : model_.activeAtoms) {
        const int group = whole.atoms[atom].energyGroup;
        const double charge = model_.charges[atom];
        ++sizes[group];
        squaredCharges[group] += charge * charge;
        GroupPairEnergy& self = selfEnergies[groupPairIndex(group, group, groupCount_)];
        self.coulomb += charge * charge * model_.selfEnergyOfUnitCharge;
        self.lennardJones += model_.ljSelfEnergies[model_.types[atom]];
    }

    const auto largest = static_cast<int>(std::ranges::max_element(sizes) - sizes.begin());
    return {largest, squaredCharges[largest] > 0, std::move(selfEnergies)};
}

void GroupEnergies::adopt(const Topology& share)
{
    std::vector<int> groups(share.atoms.size());
    std::ranges::transform(share.atoms, groups.begin(), &Atom::energyGroup);
    groupOfAtom_.store(groups);
}

std::vector<GroupPairEnergy> GroupEnergies::split(GroupPairEnergy total, const Clusters& clusters,
                                                  const PairList& list, const Buffer<HaloAtom>* halo,
                                                  const Totals::Pooling& pool)
{
    constexpr int itemsThatFillAGpu = 1 << 18, mostShares = 16;
    const int slotCount = clusters.fillerSlot();
    const bool isOnHost = ljTable_.device().traits().backend == Backend::Host;
    const int shareCount = isOnHost ? 1 : std::clamp(itemsThatFillAGpu / (slotCount + 1), 1, mostShares);
    const PairVariant& v = model_.variant;
    GroupTask task{model_.constants,
                   {v.hasCharges, v.twinCutoffs, 1, v.ljEnding, v.coulombTerms, v.dispersionTerms},
                   model_.variant.typeCount,
                   clusters.isFixed,
                   clusters.clusterSize,
                   clusters.firstHaloSlot(),
                   groupCount_,
                   census_.bulkGroup,
                   slotCount,
                   shareCount,
                   blockCount_};
    const auto pass = [&](bool sumsBulk) {
        task.sumsBulk = sumsBulk ? 1 : 0;
        totals_.zero();
        program_.launch(NAMED(sumGroupEnergies), shareCount * slotCount, task, list.rows, list.clusterPairs,
                        list.entries, clusters.positionsForForces(), clusters.shiftsForForces(),
                        clusters.types, clusters.ljParameters, ljTable_, clusters.atomInSlot,
                        halo != nullptr ? *halo : noHalo_, groupOfAtom_, blocks_, groupOfEntry_,
                        totals_.buffer());
        return totals_.read(pool);
    };
    const TotalValues sums = pass(false);

    std::vector<GroupPairEnergy> energies = census_.selfEnergies;
    for (int one = 0; one < groupCount_; ++one)
        for (int other = one; other < groupCount_; ++other) {
            const int slot = groupSlot(one, other, groupCount_);
            energies[groupPairIndex(one, other, groupCount_)] += {sums[slot], sums[slot + 1]};
        }

    GroupPairEnergy left = total;
    const int bulkPair = groupPairIndex(census_.bulkGroup, census_.bulkGroup, groupCount_);
    GroupPairEnergy& bulk = energies[bulkPair] = {};
    for (const GroupPairEnergy& pair : energies)
        left = {left.coulomb - pair.coulomb, left.lennardJones - pair.lennardJones};
    bulk = {census_.bulkIsCharged ? left.coulomb : 0, left.lennardJones};

    // The totals are sums of floats, so what is left is off by about 1e-7 of the other pairs' magnitudes.
    constexpr double greatestRatio = 16;
    const int gross = grossSlot(groupCount_),
              slot = groupSlot(census_.bulkGroup, census_.bulkGroup, groupCount_);
    if ((census_.bulkIsCharged && sums[gross] > greatestRatio * std::abs(bulk.coulomb)) ||
        sums[gross + 1] > greatestRatio * std::abs(bulk.lennardJones)) {
        const TotalValues own = pass(true);
        bulk = {census_.selfEnergies[bulkPair].coulomb + own[slot],
                census_.selfEnergies[bulkPair].lennardJones + own[slot + 1]};
    }
    return energies;
}

} // namespace quadrille

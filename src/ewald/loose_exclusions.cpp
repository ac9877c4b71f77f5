#include "ewald/loose_exclusions.h"

#include "ewald/kernels/loose_exclusions.h"
#include "nbnxm/potential/ewald_split.h"
#include "nbnxm/potential/pair_model.h"

namespace quadrille {

LooseExclusions::LooseExclusions(Device& device, const Topology& share, const NonbondedSettings& settings)
    : program_(device, "ewald/kernels/loose_exclusions.h"),
      groupCount_(std::max(static_cast<int>(share.energyGroups.size()), 1)),
      cutoff2_{static_cast<float>(settings.coulombCutoff * settings.coulombCutoff),
               static_cast<float>(settings.vdwCutoff * settings.vdwCutoff)},
      coulombFactor_(settings.hasCoulombMesh() ? coulombFactor(settings) : 0), atoms_(device, 0),
      starts_(device, 0), partners_(device, 0), noSums_(device, 0),
      totals_(device, looseEnergySlot(groupPairCount(groupCount_)), "the energy of excluded pairs")
{
    if (settings.hasCoulombMesh()) beta_.x = static_cast<float>(EwaldSplit::ofCoulomb(settings).beta);
    if (settings.hasDispersionMesh()) beta_.y = static_cast<float>(EwaldSplit::ofDispersion(settings).beta);
    const auto onMesh = [&](const Atom& atom) {
        return MeshDispersion(share.lennardJones(atom.type, atom.type), settings.mesh.dispersion);
    };

    const InteractionList& list = *share.find(Interaction::LooseExclusion);
    std::map<int, std::vector<LoosePartner>> byAtom;
    for (int n = 0; n < list.size(); ++n) {
        const int i = list.atomsOf(n)[0], j = list.atomsOf(n)[1];
        const auto qq = static_cast<float>(coulombFactor_ * (share.atoms[i].charge * share.atoms[j].charge));
        const auto c6 = static_cast<float>(onMesh(share.atoms[i]).c6With(onMesh(share.atoms[j])));
        const int slot = looseEnergySlot(
            groupPairIndex(share.atoms[i].energyGroup, share.atoms[j].energyGroup, groupCount_));
        byAtom[i].push_back({j, slot, qq, c6});
        byAtom[j].push_back({i, uncountedEnd, qq, c6});
    }
    std::vector<int> atoms, starts{0};
    for (const auto& [atom, own] : byAtom) {
        atoms.push_back(atom);
        partnersOnHost_.insert(partnersOnHost_.end(), own.begin(), own.end());
        atomOfPartner_.resize(partnersOnHost_.size(), atom);
        starts.push_back(static_cast<int>(partnersOnHost_.size()));
    }
    atoms_ = Buffer<int>(device, atoms);
    starts_.store(starts);
    partners_.store(partnersOnHost_);
}

LooseExclusions::~LooseExclusions() = default;

void LooseExclusions::recharge(const Topology& whole, const Topology& share)
{
    const auto chargeOf = [&](int atom) { return whole.atoms[share.globalNumber(atom)].charge; };
    for (size_t n = 0; n < partnersOnHost_.size(); ++n) {
        LoosePartner& partner = partnersOnHost_[n];
        partner.qq =
            static_cast<float>(coulombFactor_ * (chargeOf(atomOfPartner_[n]) * chargeOf(partner.atom)));
    }
    partners_.write(partnersOnHost_);
}

void LooseExclusions::addForces(Particles& particles, Buffer<ForceSum>* sums, bool energies)
{
    if (energies) totals_.zero();
    program_.launch(NAMED(correctLooseExclusions), static_cast<int>(atoms_.size()), beta_, cutoff2_, energies,
                    particles.box, atoms_, starts_, partners_, particles.positions, particles.forces,
                    sums != nullptr, sums != nullptr ? *sums : noSums_, totals_.buffer(), particles.status);
}

PairEnergies LooseExclusions::energies(const Totals::Pooling& pool) const
{
    const TotalValues totals = totals_.read(pool);
    PairEnergies energies{.virial = -0.5 * totals.tensor(looseVirialSlot)};
    for (int pair = 0; pair < groupPairCount(groupCount_); ++pair) {
        energies.byGroup.push_back({totals[looseEnergySlot(pair)], totals[looseEnergySlot(pair) + 1]});
        energies.coulomb += energies.byGroup.back().coulomb;
        energies.lennardJones += energies.byGroup.back().lennardJones;
    }
    return energies;
}

VirialPart LooseExclusions::virialPart() const
{
    return {&totals_, looseVirialSlot, -1};
}

} // namespace quadrille

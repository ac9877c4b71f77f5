#include "listed/bonded.h"

#include "listed/bonded_chains.h"
#include "listed/kernels/bonded.h"

namespace quadrille {

struct Bonded::Parts {
    struct Work {
        Program program;
        ChainBatches chains;
    };

    std::vector<std::string> energyNames;
    Totals totals;
    std::optional<Work> work;
};

Bonded::Bonded(Device& device, const Topology& topology, const NonbondedSettings& settings)
{
    const auto [chains, energyNames] = chainBondedTerms(topology, settings);
    const int slotCount = firstBondedEnergySlot + static_cast<int>(energyNames.size());
    parts_ = std::make_unique<Parts>(Parts{energyNames, Totals(device, slotCount, "the bonded energy")});
    if (!chains.empty())
        parts_->work = Parts::Work{Program(device, "listed/kernels/bonded.h"), ChainBatches(device, chains)};
}

Bonded::~Bonded() = default;

void Bonded::compute(const Particles& particles, bool wantEnergies)
{
    if (!parts_->work) return;
    if (wantEnergies) parts_->totals.zero();
    auto& [program, chains] = *parts_->work;
    program.launch(NAMED(bondedForces), chains.itemCount(), chains.batches, chains.terms, chains.parameters,
                   chains.atoms, particles.positions, particles.box, chains.forces.places(),
                   chains.forces.slots(), wantEnergies, parts_->totals.buffer());
}

void Bonded::addForces(Particles& particles)
{
    if (parts_->work) parts_->work->chains.forces.addTo(particles.forces);
}

BondedEnergies Bonded::energies(const Totals::Pooling& pool) const
{
    if (parts_->energyNames.empty()) return {}; // which is the same on every rank
    const TotalValues totals = parts_->totals.read(pool);
    BondedEnergies energies{.virial = totals.tensor(chainVirialSlot)};
    int slot = firstBondedEnergySlot;
    for (const std::string& name : parts_->energyNames)
        energies.terms.push_back({name, totals[slot++]});
    return energies;
}

} // namespace quadrille

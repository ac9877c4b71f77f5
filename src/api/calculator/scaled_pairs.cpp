#include "api/calculator/scaled_pairs.h"

#include "api/calculator/calculator_forces.h"
#include "api/kernels/scaled_pairs.h"
#include "gpu_utils/program.h"
#include "nbnxm/potential/pair_model.h"

namespace quadrille::api {
namespace {

void addPairTerms(PotentialEnergy& energy, double lj, double coulomb)
{
    energy.add(TermPlace::Bonded, "LJ-14", lj);
    energy.add(TermPlace::Bonded, "Coulomb-14", coulomb);
}

class ScaledPairs final : public ForceProvider {
public:
    using ForceProvider::ForceProvider;

    void adopt() override
    {
        const Topology& share = domain_.topology();
        const double factor = coulombFactor(input_.settings.nonbonded);
        std::vector<std::vector<ScaledPartner>> byAtom(share.atomCount());
        for (const ScaledPair& pair : scaledPairsOf(share)) {
            const auto [i, j] = pair.atoms;
            const LennardJones& usual = share.lennardJones(share.atoms[i].type, share.atoms[j].type);
            const LjPair lj{static_cast<float>(6 * (pair.own.c6 + pair.ljScale * usual.c6)),
                            static_cast<float>(12 * (pair.own.c12 + pair.ljScale * usual.c12))};
            const auto coupling = static_cast<float>(factor * pair.coulombScale),
                       fixedProduct = static_cast<float>(factor * pair.chargeProduct);
            byAtom[i].push_back({j, 1, coupling, fixedProduct, lj});
            byAtom[j].push_back({i, 0, coupling, fixedProduct, lj});
        }
        std::vector<int> atoms, starts{0};
        std::vector<ScaledPartner> partners;
        for (int atom = 0; atom < share.atomCount(); ++atom) {
            if (byAtom[atom].empty()) continue;
            atoms.push_back(atom);
            partners.insert(partners.end(), byAtom[atom].begin(), byAtom[atom].end());
            starts.push_back(static_cast<int>(partners.size()));
        }
        atoms_.assign(atoms);
        starts_.store(starts);
        partners_.store(partners);
        charges_.assign(chargesOf(share));
    }

    void recharge(const Box& /*box*/) override { charges_.write(chargesOf(domain_.topology())); }
    void takeCharges(const Buffer<float>& charges) override { charges_.copyFrom(charges); }

    void add(const ForceCall& call) override
    {
        Particles& particles = call.particles;
        if (call.work.energies) totals_.zero();
        program_.launch(NAMED(addScaledPairs), static_cast<int>(atoms_.size()), call.work.energies,
                        particles.box, atoms_, starts_, partners_, charges_, particles.positions,
                        particles.forces, call.sums != nullptr, call.sums != nullptr ? *call.sums : noSums_,
                        totals_.buffer(), particles.status);
        if (call.sums != nullptr) domain_.returnForces(particles);
    }

    void addPotentials(const Particles& particles, const PotentialSums& potentials) override
    {
        program_.launch(NAMED(addScaledPotentials), static_cast<int>(atoms_.size()), particles.box, atoms_,
                        starts_, partners_, charges_, particles.positions, potentials.numbers,
                        potentials.sums);
    }

    [[nodiscard]] std::optional<VirialPart> sums() const override
    {
        return VirialPart{&totals_, scaledVirialSlot, -1};
    }

    [[nodiscard]] std::vector<int> energySlots() const override { return {scaledLjSlot, scaledCoulombSlot}; }

    void report(const TotalValues& sums, const Box& /*box*/, PotentialEnergy& energy) override
    {
        addPairTerms(energy, sums[scaledLjSlot], sums[scaledCoulombSlot]);
    }

private:
    Program program_{device_, "api/kernels/scaled_pairs.h"};
    Buffer<int> atoms_{device_, 0}, starts_{device_, 0};
    Buffer<ScaledPartner> partners_{device_, 0};
    Buffer<float> charges_{device_, 0}; ///< e, of the home atoms and the copies
    Buffer<ForceSum> noSums_{device_, 0};
    Totals totals_{device_, scaledSlotCount, "the energy of the scaled pairs"};
};

} // namespace

void assignScaledPairs(Topology& topology, std::span<const ScaledPair> pairs)
{
    InteractionList list{.kind = Interaction::ChargedPair14};
    std::map<InteractionParameters, int> numberOfSet;
    for (const ScaledPair& pair : pairs) {
        const InteractionParameters set{pair.own.c6, pair.own.c12, pair.chargeProduct, pair.coulombScale,
                                        pair.ljScale};
        const auto [entry, isNew] = numberOfSet.try_emplace(set, numberOfSet.size());
        if (isNew) list.parameterSets.push_back(set);
        list.parameterSet.push_back(entry->second);
        list.atoms.insert(list.atoms.end(), pair.atoms.begin(), pair.atoms.end());
    }
    topology.interactions.clear();
    if (!pairs.empty()) topology.interactions.push_back(std::move(list));
}

std::vector<ScaledPair> scaledPairsOf(const Topology& topology)
{
    std::vector<ScaledPair> pairs;
    for (const InteractionList& list : topology.interactions)
        for (int n = 0; isPair(list.kind) && n < list.size(); ++n) {
            const InteractionParameters& p = list.parametersOf(n);
            const std::array atoms{list.atomsOf(n)[0], list.atomsOf(n)[1]};
            if (list.kind == Interaction::Pair14)
                pairs.push_back(
                    {.atoms = atoms, .own = {p[0], p[1]}, .coulombScale = topology.coulomb14Scale});
            else
                pairs.push_back({atoms, {p[0], p[1]}, p[2], p[3], p[4]});
        }
    return pairs;
}

const ForceKind scaledPairForces{
    .isIn = [](const RunInput& input) { return input.topology.has(isPair); },
    .make = makeProvider<ScaledPairs>,
    .nameTerms = [](const RunInput&, PotentialEnergy& energy) { addPairTerms(energy, 0, 0); }};

} // namespace quadrille::api

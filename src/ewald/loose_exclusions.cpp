#include "ewald/kernels/loose_exclusions.h"
#include "forces/kinds.h"
#include "gpu_utils/program.h"
#include "nbnxm/potential/ewald_split.h"
#include "nbnxm/potential/pair_model.h"

namespace quadrille {
namespace {

class LooseExclusions final : public ForceProvider {
public:
    using ForceProvider::ForceProvider;

    void adopt() override
    {
        const Topology& share = domain_.topology();
        const auto onMesh = [&](const Atom& atom) {
            return MeshDispersion(share.lennardJones(atom.type, atom.type), settings_.mesh.dispersion);
        };

        const InteractionList& list = *share.find(Interaction::LooseExclusion);
        std::map<int, std::vector<LoosePartner>> byAtom;
        for (int n = 0; n < list.size(); ++n) {
            const int i = list.atomsOf(n)[0], j = list.atomsOf(n)[1];
            const float qq = chargeProduct(i, j);
            const auto c6 = static_cast<float>(onMesh(share.atoms[i]).c6With(onMesh(share.atoms[j])));
            const int slot = looseEnergySlot(
                groupPairIndex(share.atoms[i].energyGroup, share.atoms[j].energyGroup, groupCount_));
            byAtom[i].push_back({j, slot, qq, c6});
            byAtom[j].push_back({i, uncountedEnd, qq, c6});
        }
        partnersOnHost_.clear();
        atomOfPartner_.clear();
        std::vector<int> atoms, starts{0};
        for (const auto& [atom, own] : byAtom) {
            atoms.push_back(atom);
            partnersOnHost_.insert(partnersOnHost_.end(), own.begin(), own.end());
            atomOfPartner_.resize(partnersOnHost_.size(), atom);
            starts.push_back(static_cast<int>(partnersOnHost_.size()));
        }
        atoms_ = Buffer<int>(device_, atoms);
        starts_.store(starts);
        partners_.store(partnersOnHost_);
    }

    void recharge(const Box& /*box*/) override
    {
        for (size_t n = 0; n < partnersOnHost_.size(); ++n)
            partnersOnHost_[n].qq = chargeProduct(atomOfPartner_[n], partnersOnHost_[n].atom);
        partners_.write(partnersOnHost_);
    }

    void takeCharges(const Buffer<float>& charges) override
    {
        program_.launch(NAMED(rechargeLooseExclusions), static_cast<int>(atoms_.size()),
                        static_cast<float>(coulombFactor_), atoms_, starts_, charges, partners_);
    }

    void add(const ForceCall& call) override
    {
        Particles& particles = call.particles;
        if (call.work.energies) totals_.zero();
        program_.launch(NAMED(correctLooseExclusions), static_cast<int>(atoms_.size()), beta_, cutoff2_,
                        settings_.split.has_value(), call.work.energies, particles.box, atoms_, starts_,
                        partners_, particles.positions, particles.forces, device_.traits().reproducible,
                        call.sums != nullptr, call.sums != nullptr ? *call.sums : noSums_, totals_.buffer(),
                        particles.status);
        if (call.sums != nullptr) domain_.returnForces(particles);
    }

    void addPotentials(const Particles& particles, const PotentialSums& potentials) override
    {
        program_.launch(NAMED(correctLoosePotentials), static_cast<int>(atoms_.size()), beta_, cutoff2_,
                        settings_.split.has_value(), static_cast<float>(coulombFactor_), particles.box,
                        atoms_, starts_, partners_, particles.positions, potentials.charges,
                        potentials.numbers, potentials.sums);
    }

    /// A calculator has no energy groups.
    [[nodiscard]] std::vector<int> energySlots() const override
    {
        return {looseExcessSlot, looseEnergySlot(0), looseEnergySlot(0) + 1};
    }

    [[nodiscard]] std::optional<VirialPart> sums() const override
    {
        return VirialPart{&totals_, looseVirialSlot, -1};
    }

    /// These energies belong with those of the excluded pairs within the cut-off.
    void report(const TotalValues& sums, const Box& /*box*/, PotentialEnergy& energy) override
    {
        GroupPairEnergy whole;
        std::vector<GroupPairEnergy> byGroup(groupPairCount(groupCount_));
        for (int pair = 0; pair < std::ssize(byGroup); ++pair)
            whole += byGroup[pair] = {sums[looseEnergySlot(pair)], sums[looseEnergySlot(pair) + 1]};
        energy.addShortRange(whole, byGroup);
        if (settings_.split) energy.addCoulombMesh(sums[looseExcessSlot]);
    }

private:
    /// Of two atoms of the share, in kJ/mol nm.
    [[nodiscard]] float chargeProduct(int i, int j) const
    {
        const std::vector<Atom>& atoms = domain_.topology().atoms;
        return static_cast<float>(coulombFactor_ * (atoms[i].charge * atoms[j].charge));
    }

    const NonbondedSettings& settings_ = input_.settings.nonbonded;
    Program program_{device_, "ewald/kernels/loose_exclusions.h"};
    int groupCount_ = std::max(static_cast<int>(input_.topology.energyGroups.size()), 1);
    Float2 beta_{settings_.hasCoulombMesh() ? float(EwaldSplit::ofCoulomb(settings_).beta) : 0,
                 settings_.hasDispersionMesh() ? float(EwaldSplit::ofDispersion(settings_).beta) : 0};
    Float2 cutoff2_{static_cast<float>(settings_.coulombCutoff * settings_.coulombCutoff),
                    static_cast<float>(settings_.vdwCutoff* settings_.vdwCutoff)};
    double coulombFactor_ = settings_.hasCoulombMesh() ? coulombFactor(settings_) : 0;
    std::vector<int> atomOfPartner_;
    std::vector<LoosePartner> partnersOnHost_;
    Buffer<int> atoms_{device_, 0}, starts_{device_, 0};
    Buffer<LoosePartner> partners_{device_, 0};
    Buffer<ForceSum> noSums_{device_, 0};
    Totals totals_{device_, looseEnergySlot(groupPairCount(groupCount_)), "the energy of excluded pairs"};
};

} // namespace

const ForceKind looseExclusionForces{
    .isIn =
        [](const RunInput& input) {
            return input.settings.nonbonded.hasMesh() &&
                   input.topology.find(Interaction::LooseExclusion) != nullptr;
        },
    .make = makeProvider<LooseExclusions>,
    .nameTerms = [](const RunInput&, PotentialEnergy& energy) { energy.addShortRange({}); }};

} // namespace quadrille

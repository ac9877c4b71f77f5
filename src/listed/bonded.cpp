#include "listed/kernels/bonded.h"
#include "domdec/atom_copies.h"
#include "forces/kinds.h"
#include "listed/bonded_chains.h"
#include "listed/kernel_forms.h"

namespace quadrille {
namespace {

/// `sums` has the energy of each slot from `firstBondedEnergySlot` on.
void addBondedTerms(const BondedSlots& slots, const TotalValues& sums, PotentialEnergy& energy)
{
    int slot = firstBondedEnergySlot;
    for (const std::string& name : slots.potentials)
        energy.add(TermPlace::Bonded, name, sums[slot++]);
    energy.pairs14.resize(slots.groupPairCount);
    for (GroupPairEnergy& pair : energy.pairs14) {
        energy.add(TermPlace::Bonded, "LJ-14", pair.lennardJones = sums[slot++]);
        energy.add(TermPlace::Bonded, "Coulomb-14", pair.coulomb = sums[slot++]);
    }
    for (int n = 0; const std::string& name : slots.restraints)
        energy.add(n++ < slots.positionRestraintCount ? TermPlace::PositionRestraint : TermPlace::Restraint,
                   name, sums[slot++]);
    if (slots.shortRangePairCount == 0) return;
    GroupPairEnergy whole;
    std::vector<GroupPairEnergy> byGroup(slots.shortRangePairCount);
    for (GroupPairEnergy& pair : byGroup) {
        pair.lennardJones = sums[slot++];
        pair.coulomb = sums[slot++];
        whole += pair;
    }
    energy.addShortRange(whole, byGroup);
}

void nameBondedTerms(const RunInput& input, PotentialEnergy& energy)
{
    const BondedSlots slots = bondedSlotsOf(input.topology);
    addBondedTerms(slots, {std::vector<double>(firstBondedEnergySlot + slots.count())}, energy);
}

class Bonded final : public ForceProvider {
public:
    using ForceProvider::ForceProvider;

    void adopt() override
    {
        work_.reset();
        totals_.zero();
        const BondedChains own =
            chainBondedTerms(domain_.topology(), input_.settings.nonbonded, device_.traits().reproducible);
        if (!own.chains.empty())
            work_ = {Program(device_, "listed/kernels/bonded.h", defines_), ChainBatches(device_, own.chains),
                     Buffer<Float4>(device_, own.mapPoints)};
        if (copies_ != nullptr)
            byAtom_.reset(domain_.topology().atomCount());
        else if (work_ && device_.traits().backend != Backend::Host)
            byAtom_.reset(work_->chains.forces.atomLimit());
    }

    void arrange(ForceCall& call) override
    {
        if (work_ && call.offersToAdd && call.beside.byAtom == nullptr) call.beside.byAtom = &byAtom_;
        if (copies_ == nullptr) return;
        device_.fork(Stream::Bonded);
        device_.onStream(Stream::Bonded,
                         [&] { copies_->startUpdate(std::array{&call.particles.positions}); });
    }

    void start(const ForceCall& call) override
    {
        if (!work_ || copies_ != nullptr) return;
        device_.fork(Stream::Bonded);
        device_.onStream(Stream::Bonded, [&] { compute(call); });
    }

    void proceed(const ForceCall& call) override
    {
        if (copies_ == nullptr) return;
        device_.onStream(Stream::Bonded, [&] {
            copies_->finishUpdate(std::array{&call.particles.positions});
            if (work_) compute(call);
            copies_->startReturn(byAtom_);
        });
    }

    void add(const ForceCall& call) override
    {
        if (work_ && call.beside.byAtom != &byAtom_) {
            const auto addSlots = [&] { work_->chains.forces.addTo(call.particles, call.sums); };
            // Sums need not wait for the pairs, which overwrite the forces.
            if (call.sums != nullptr) device_.onStream(Stream::Bonded, addSlots);
            device_.join(Stream::Bonded);
            if (call.sums == nullptr) addSlots();
        }
        if (call.sums != nullptr) domain_.returnForces(call.particles);
        if (copies_ == nullptr) return;
        device_.onStream(Stream::Bonded, [&] { copies_->finishReturn(); });
        device_.join(Stream::Bonded);
        copies_->addReturned(call.particles.forces);
    }

    [[nodiscard]] std::optional<VirialPart> sums() const override
    {
        return VirialPart{&totals_, chainVirialSlot};
    }

    void report(const TotalValues& sums, const Box& /*box*/, PotentialEnergy& energy) override
    {
        addBondedTerms(slots_, sums, energy);
        if (hasTorque_) completeVirial(energy.virial, sums, asymmetrySlot_);
    }

private:
    struct Work {
        Program program;
        ChainBatches chains;
        Buffer<Float4> mapPoints;
    };

    void compute(const ForceCall& call)
    {
        if (call.work.energies) totals_.zero();
        auto& [program, chains, mapPoints] = work_.value();
        program.launch(NAMED(bondedForces), chains.itemCount(), chains.batches, chains.terms,
                       chains.parameters, mapPoints, chains.atoms, call.particles.positions,
                       call.particles.box, chains.forces.places(), chains.forces.slots(), call.work.energies,
                       totals_.buffer(), splinePieces_, asymmetrySlot_, call.particles.status);
        if (call.beside.byAtom == &byAtom_ || copies_ != nullptr)
            chains.forces.writeTo(byAtom_, call.particles.status);
    }

    AtomCopies* copies_ = domain_.copiesOfBonds();
    BondedSlots slots_ = bondedSlotsOf(input_.topology); ///< every share has the same
    Defines defines_ = {{"HAS_RARE_FORMS", hasRareForms(input_.topology) ? 1 : 0}};
    Buffer<Float4> splinePieces_{device_, splinePiecesOf(input_.topology)};
    bool hasTorque_ = input_.topology.find(Interaction::AngleRestraintZ) != nullptr;
    int asymmetrySlot_ = firstBondedEnergySlot + slots_.count();
    Totals totals_{device_, asymmetrySlot_ + (hasTorque_ ? asymmetrySlots : 0), "the bonded energy"};
    std::optional<Work> work_;          ///< unless this rank has no terms
    Buffer<Float4> byAtom_{device_, 0}; ///< the forces, if the pairs take them along
};

} // namespace

const ForceKind listedForces{
    .isIn = [](const RunInput& input) { return bondedSlotsOf(input.topology).count() > 0; },
    .make = makeProvider<Bonded>,
    .nameTerms = nameBondedTerms,
    .addToSample = sampleListedForces};

} // namespace quadrille

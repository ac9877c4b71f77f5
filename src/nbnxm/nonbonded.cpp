#include "nbnxm/nonbonded.h"

#include "core/errors.h"
#include "domdec/first_rank.h"
#include "gpu_utils/timeline.h"
#include "nbnxm/kernels/list_renewal.h"
#include "nbnxm/list/list_export.h"
#include "nbnxm/plan/density.h"
#include "nbnxm/reference/sampling.h"

namespace quadrille {
namespace {

void samplePairs(const RunInput& input, ForceSample& sample)
{
    const ReferenceSums pairs = sumPairsOf(sample.atoms, input.topology, input.settings.nonbonded,
                                           sample.frame, singlePrecisionRounding(sample.frame));
    for (size_t n = 0; n < sample.atoms.size(); ++n) {
        sample.forces[n] += pairs.forces[n];
        sample.tolerances[n] += pairs.uncertainty.forces[n];
    }
}

/// Ranks that all have the whole topology each make their own, whose arrays by atom let it take on new
/// charges.
PairModel modelOf(const RunInput& input, const Communicator& ranks, bool alwaysChecks)
{
    const auto make = [&] {
        PairModel model(input.topology, input.settings.nonbonded);
        model.variant.alwaysChecks = alwaysChecks;
        return model;
    };
    return ranks.sumOf(input.topology.isOutline() ? 1 : 0) == 0 ? make() : fromFirst(ranks, make);
}

} // namespace

const ForceKind shortRangeForces{
    .isIn = [](const RunInput&) { return true; },
    .make = makeProvider<Nonbonded>,
    .nameTerms = [](const RunInput&, PotentialEnergy& energy) { energy.addShortRange({}); },
    .addToSample = samplePairs};

const ForceKind checkedShortRangeForces{
    .isIn = shortRangeForces.isIn,
    .make = [](const ForceSetup& setup) -> std::unique_ptr<ForceProvider> {
        return std::make_unique<Nonbonded>(setup, /*alwaysChecks=*/true);
    },
    .nameTerms = shortRangeForces.nameTerms};

Nonbonded::Nonbonded(const ForceSetup& setup, bool alwaysChecks)
    : ForceProvider(setup), model_(modelOf(input_, domain_.ranks(), alwaysChecks)),
      grid_(
          device_, model_, input_.start.box,
          fromFirst(domain_.ranks(),
                    [&] { return localDensity(model_, input_.start, input_.settings.nonbonded.cutoff()); })),
      search_(device_), list_{{device_, 0}, {device_, 0}, {device_, 0}},
      kernels_(device_.traits().backend == Backend::Host
                   ? makeSimdKernels(device_, model_)
                   : makeGpuKernels(device_, model_, domain_.ranks().deviceCount())),
      totals_(device_, shiftForceSlot, "the nonbonded energy"), always_(device_, std::vector{1}),
      vote_(device_, domain_.ranks())
{
    if (!domain_.ranks().isAlone()) halo_.emplace(device_, domain_, grid_, *kernels_, input_);
    if (!input_.topology.energyGroups.empty()) groups_.emplace(device_, model_, input_.topology, domain_);
    if (input_.settings.nonbonded.listsAllAtoms) potentials_.emplace(device_, model_, *kernels_);
    setPlan(planForOneUse(input_.settings.nonbonded, input_.start.box));
    followBox(input_.start.box);
}

void Nonbonded::adopt()
{
    const PairAtoms atoms(model_, domain_);
    grid_.adopt(atoms);
    search_.adopt(atoms);
    if (halo_) halo_->adopt(atoms);
    if (groups_) groups_->adopt(domain_.topology());
    isListed_ = false;
}

void Nonbonded::recharge(const Box& /*box*/)
{
    const Topology& share = domain_.topology();
    if (model_.setCharges(input_.topology)) return adopt(); // an atom that the lists lack has become active
    std::vector<float> charges(share.homeCount());
    for (int atom = 0; atom < share.homeCount(); ++atom)
        charges[atom] = model_.charges[share.globalNumber(atom)];
    grid_.recharge(charges);
}

void Nonbonded::takeCharges(const Buffer<float>& charges)
{
    grid_.takeCharges(charges, static_cast<float>(model_.chargeScale));
}

void Nonbonded::setPlan(const ListPlan& plan)
{
    const auto outerPartOf = [](const ListPlan& p) {
        return std::tuple(p.outerRadius, p.missesNoPair, p.needsGuard());
    };
    isListed_ &= outerPartOf(plan) == outerPartOf(plan_);
    plan_ = plan;
}

void Nonbonded::followBox(const Box& box)
{
    box_ = box;
    grid_.followBox(box);
    isListed_ = false;
}

float Nonbonded::slack() const
{
    return watch_ ? 1e-5F * static_cast<float>(box_.a.x + box_.b.y + box_.c.z) : 0;
}

ListNeed Nonbonded::need(Particles& particles)
{
    ListNeed own = ListNeed::Search;
    if (isListed_ && watch_) {
        watch_->clearNeeds();
        watch_->follow(grid_, particles, innerRadius(), /*raisesFault=*/false);
        own = watch_->need();
    }
    return static_cast<ListNeed>(domain_.ranks().maximumOf(static_cast<int>(own)));
}

void Nonbonded::arrange(ForceCall& call)
{
    ListNeed& lists = call.work.lists;
    if (!isListed_) lists = ListNeed::Search;
    grid_.clusters().keepsReserve |= call.work.searchesIfDue;
    const bool renews = call.work.searchesIfDue && lists != ListNeed::Search;
    if (renews) {
        const auto searchInRoom = [&] { search(call.particles, {.keepsRoom = true}); };
        watch_->renew(call.particles, input_.settings.nonbonded.mesh.correctsSlab, searchInRoom, [&] {
            kernels_->prune(grid_.clusters(), list_, Rows::Home, pruningAhead({}, always_));
            watch_->notePruning(grid_.clusters(), watch_->ahead(), innerRadius(), always_);
        });
        call.work.isNeedKnown = true;
    }
    if (lists != ListNeed::Search && watch_ && !call.work.isNeedKnown && !isLoneGpu())
        lists = std::max(lists, need(call.particles));
    if (widensFor(call.work)) lists = std::max(lists, ListNeed::Pruning);
    if (lists == ListNeed::Search) search(call.particles, call.work);
    call.order = {&grid_.clusters().atomInSlot, grid_.clusters().firstHaloSlot()};
    call.listRadius = list_.radius;
    call.offersToAdd = device_.traits().backend != Backend::Host && call.sums == nullptr;
    if (halo_ && lists == ListNeed::Search && !call.work.keepsRoom)
        call.order.extent = halo_->extent(longestMove());
    if (!followsFirst(call)) return;

    if (!renews) follow(call.particles, call.work);
    if (halo_) halo_->sendPositions(call.work);
    if (takesVote()) vote_.start(call.particles);
    // The copy is rounded anew, which would not be reproducible.
    if (device_.traits().backend == Backend::Host || device_.traits().reproducible) return;
    call.order.positionsAndCharges = &grid_.clusters().positionsAndCharges;
    call.order.chargeScale = model_.chargeScale;
}

double Nonbonded::takeUsedLeeway()
{
    return domain_.ranks().maximumOf(watch_ ? watch_->takeUsedLeeway() : 0.0);
}

WatchedAtoms Nonbonded::watchedAtoms(const Particles& particles)
{
    return watch_->watchedAtoms(grid_, particles, innerRadius());
}

/// Other ranks wait for the clusters' positions. In a large system, so would the pairs if the other streams
/// had started.
bool Nonbonded::followsFirst(const ForceCall& call) const
{
    return halo_ || call.work.searchesIfDue || (call.particles.count() >= manyAtoms && isLoneGpu());
}

/// It is rounded up, so that searches seldom have to be recorded anew.
float Nonbonded::stray() const
{
    constexpr double grain = 0.5; // nm
    return halo_ ? static_cast<float>(grain * std::floor(halo_->stray() / grain + 1.1)) : 0;
}

double Nonbonded::longestMove() const
{
    if (plan_.needsGuard()) return plan_.outerMove / (1 - plan_.shrinkage);
    return (plan_.outerRadius - input_.settings.nonbonded.cutoff()) / 2;
}

/// Forms clusters, and lists the pairs of them within the outer radius. Unless it `keepsRoom`, it waits for
/// the device, and grows the list as needed.
void Nonbonded::search(Particles& particles, const ForceWork& work)
{
    const bool keepsRoom = work.keepsRoom;
    const Phase phase(device_, "search");
    if (!(plan_.outerRadius <= box_.smallestHeight()))
        throw InputError("A pair list of radius {:g} nm does not fit a box {:g} nm high.", plan_.outerRadius,
                         box_.smallestHeight());
    if (!plan_.missesNoPair && !device_.traits().reproducible)
        watch_.reset();
    else if (!watch_)
        watch_.emplace(device_, input_.settings.nonbonded.cutoff());

    const auto radius = static_cast<float>(plan_.outerRadius);
    grid_.sort(particles, halo_ ? domain_.region() : Region{}, radius, keepsRoom);
    if (halo_ && !keepsRoom) halo_->plan(particles, plan_.outerRadius, work.sparesRoom);
    if (halo_) halo_->exchangeClusters(particles);
    std::int64_t rowPairs = 0;
    if (keepsRoom)
        search_.runInRoom(grid_, particles, radius, stray(), list_);
    else
        rowPairs = search_.run(grid_, particles.box, radius, stray(), list_);
    list_.radius += slack();
    kernels_->prepare(grid_.clusters(), list_, keepsRoom, particles.status);
    if (potentials_) potentials_->prepare(grid_.clusters());
    if (watch_) watch_->noteSearch(grid_.clusters(), radius);
    if (halo_ && !keepsRoom) halo_->countWork(grid_.clusters().clusterSize * rowPairs, particles.count());
    isListed_ = true;
}

/// Copies the positions to the clusters, unless a search or `need` has just done so for watched lists. A
/// guard or the watch raises `staleListFault` if they have outrun the plan.
void Nonbonded::follow(Particles& particles, const ForceWork& work)
{
    const bool searches = work.lists == ListNeed::Search;
    if (plan_.needsGuard())
        grid_.follow(particles,
                     {static_cast<float>(plan_.outerMove), static_cast<float>(plan_.innerMove),
                      static_cast<float>(plan_.shrinkage), searches, work.lists != ListNeed::Nothing});
    else if (!watch_ || work.isNeedKnown)
        grid_.follow(particles);
    else if (isLoneGpu() && !searches)
        watch_->follow(grid_, particles, innerRadius(), /*raisesFault=*/true);
}

PruningRadii Nonbonded::pruningRadii(bool isWide) const
{
    const float radius = list_.prunedRadius + slack();
    return {radius, isWide ? radius : radius - model_.narrowing};
}

/// Keeps, of the pairs that the search found, those now within the inner radius.
void Nonbonded::prune(Rows rows, const ForceWork& work)
{
    list_.prunedRadius = innerRadius();
    if (rows == Rows::Halo) grid_.followHalo();
    const Clusters& clusters = grid_.clusters();
    kernels_->prune(clusters, list_, rows,
                    {clusters.positionsAndCharges, pruningRadii(widensFor(work)), always_});
    if (watch_ && rows != Rows::Halo)
        watch_->notePruning(clusters, clusters.positionsAndCharges, innerRadius(), always_);
}

/// A pruning at the positions that the atoms are heading for.
Pruning Nonbonded::pruningAhead(const ForceWork& work, const Buffer<int>& isDue)
{
    list_.prunedRadius = innerRadius();
    return {watch_->ahead(), pruningRadii(widensFor(work)), isDue};
}

/// Without a halo its stream is free, so the watch catches up there beside the forces.
void Nonbonded::computeAhead(const ForceCall& call, PairOutputs outputs)
{
    const Buffer<int>& isDue = call.work.lists != ListNeed::Nothing ? always_ : watch_->pruningIsDue();
    device_.fork(Stream::Halo);
    kernels_->pruneAndCompute(grid_.clusters(), list_, pruningAhead(call.work, isDue), outputs,
                              call.particles, totals_);
    device_.onStream(Stream::Halo,
                     [&] { watch_->notePruning(grid_.clusters(), watch_->ahead(), innerRadius(), isDue); });
}

void Nonbonded::start(const ForceCall& call)
{
    Particles& particles = call.particles;
    const bool prunes = call.work.lists != ListNeed::Nothing;
    if (!followsFirst(call)) {
        follow(particles, call.work);
        if (takesVote()) vote_.start(particles);
    }
    if (call.work.energies) totals_.zero();
    // Peers learn of full lists with the positions, and other providers may have searched since those were
    // sent.
    if (halo_ && (call.work.energies || call.work.keepsRoom)) device_.fork(Stream::Halo);
    if (call.work.energies && hasChargesOnDevice()) potentials_->addSelfEnergies(grid_.clusters(), totals_);

    const PairOutputs outputs = call.work.potentials ? potentials_->outputs()
                                : call.work.energies ? withEnergies_
                                                     : PairOutputs::Forces;
    if (anticipates(call.work)) return computeAhead(call, outputs);
    if (prunes) prune(Rows::Home, call.work);
    const auto addRows = [&](Rows rows) {
        if (rows == Rows::Halo && prunes) prune(rows, call.work);
        kernels_->compute(grid_.clusters(), list_, rows, outputs, particles, totals_);
    };
    // A GPU whose host waits for the positions keeps half of its own pairs for while the forces return.
    const bool splits = halo_ && device_.traits().backend != Backend::Host && needsHostToExchange_;
    addRows(splits ? Rows::FirstHalfOfHome : Rows::Home);
    if (!halo_) return;
    halo_->receivePositions(particles);
    device_.onStream(Stream::Halo, [&] { addRows(Rows::Halo); });
    halo_->sendForces(list_);
    if (splits) addRows(Rows::SecondHalfOfHome);
}

void Nonbonded::add(const ForceCall& call)
{
    if (halo_) halo_->receiveForces(call.particles);
    if (anticipates(call.work)) device_.join(Stream::Halo);
    if (call.beside.byAtom != nullptr) device_.join(Stream::Bonded);
    if (call.beside.bySlot != nullptr) device_.join(Stream::Mesh);
    if (call.beside.sums != nullptr) device_.join(Stream::Perturbed);
    kernels_->collect(grid_.clusters(), call.particles, call.beside,
                      anticipates(call.work) ? &watch_->pruningIsDue() : nullptr);
}

void Nonbonded::addPotentials(const Particles& /*particles*/, const PotentialSums& potentials)
{
    potentials_->add(grid_.clusters(), list_, halo_ ? &halo_->atoms() : nullptr, potentials);
}

std::vector<int> Nonbonded::energySlots() const
{
    return {ljEnergySlot, input_.settings.nonbonded.split ? splitEnergySlot : coulombEnergySlot};
}

std::optional<VirialPart> Nonbonded::sums() const
{
    return VirialPart{&totals_, pairVirialSlot, -1};
}

/// The Coulomb energy has the terms of excluded pairs, and of each charge with itself.
void Nonbonded::report(const TotalValues& sums, const Box& /*box*/, PotentialEnergy& energy)
{
    const auto [self, excess] =
        hasChargesOnDevice() ? std::pair(0.0, 0.0) : std::pair(model_.selfEnergy, model_.selfEnergyExcess);
    const GroupPairEnergy whole{sums[coulombEnergySlot] + self, sums[ljEnergySlot] + model_.ljSelfEnergy};
    if (input_.settings.nonbonded.split)
        energy.addCoulombMesh(sums[splitEnergySlot] - sums[coulombEnergySlot] + excess);
    if (!groups_) return energy.addShortRange(whole);
    energy.addShortRange(whole, groups_->split(whole, grid_.clusters(), list_,
                                               halo_ ? &halo_->atoms() : nullptr, domain_.ranks().pooling()));
}

void Nonbonded::keepShiftForces(bool isOn)
{
    withEnergies_ = isOn ? PairOutputs::ShiftForces : PairOutputs::EnergiesAndVirial;
    totals_ = Totals(device_, isOn ? pairSlotCount : shiftForceSlot, "the nonbonded energy");
}

std::vector<ShiftForce> Nonbonded::shiftForces() const
{
    const TotalValues totals = totals_.read();
    std::vector<ShiftForce> forces;
    int slot = shiftForceSlot;
    for (const Vec3 shift : toVec3s(grid_.clusters().shifts.read())) {
        forces.push_back({shift, {totals[slot], totals[slot + 1], totals[slot + 2]}});
        slot += 3;
    }
    return forces;
}

AtomLists Nonbonded::lists() const
{
    return exportLists(grid_, list_, *kernels_, input_.topology.atomCount());
}

std::int64_t Nonbonded::listedPairCount() const
{
    std::int64_t jAtoms = 0;
    for (const Row& row : list_.rows.read())
        jAtoms += row.maskedCount + row.withLjCount + row.withoutLjCount;
    return jAtoms * grid_.clusters().clusterSize;
}

} // namespace quadrille

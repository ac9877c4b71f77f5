#include "forces/force_set.h"

#include "core/slab_cell.h"
#include "forces/kernels/slow_forces.h"
#include "gpu_utils/host_device.h"

namespace quadrille {
namespace {

/// In a reproducible run the forces are added in the order of their providers. So once one has passed up the
/// offer of the pairs, it is closed to those that follow.
void arrange(ForceProvider& provider, ForceCall& call)
{
    const auto claims = [&] { return std::tuple(call.beside.byAtom, call.beside.bySlot, call.beside.sums); };
    const auto before = claims();
    const bool mustClaim = call.offersToAdd && call.particles.forces.device().traits().reproducible;
    provider.arrange(call);
    if (mustClaim && claims() == before) call.offersToAdd = false;
}

} // namespace

ForceSet::ForceSet(const ForceSetup& setup, const ForceKinds& kinds)
    : settings_(setup.input.settings), domain_(setup.domain), blank_(blankEnergy(setup.input, kinds))
{
    for (const ForceKind* kind : kinds) {
        if (!kind->isIn(setup.input)) continue;
        ForceProvider* provider = providers_.emplace_back(kind->make(setup)).get();
        if ((kind->slowAs & settings_.multipleTimeSteps.slowForces) == 0) continue;
        if (!slow_)
            slow_ = {.program = {setup.device, "forces/kernels/slow_forces.h"},
                     .forces = {setup.device, 0},
                     .hasSites = setup.input.topology.has(isVirtualSite)};
        slow_->providers.push_back(provider);
        // The others follow the atoms from step to step.
        if (kind->slowAs == SlowMesh) slow_->skipped.push_back(provider);
    }
    adopt();
}

void ForceSet::adopt()
{
    forEach(&ForceProvider::adopt);
    if (slow_) slow_->forces.reset(domain_.topology().atomCount());
}

void ForceSet::prepare(Steps steps)
{
    for (const auto& provider : providers_)
        if (!steps.lambdaState) steps.lambdaState = provider->lambdaState();
    preparedStep_ = steps.first;
    preparedState_ = steps.lambdaState;
    forEach(&ForceProvider::prepare, steps);
}

ForceHistory ForceSet::save() const
{
    ForceHistory history;
    forEach(&ForceProvider::save, history);
    return history;
}

void ForceSet::compute(Particles& particles, const ForceWork& work)
{
    place(particles, work.keepsSites);
    add(particles, work);
    spread(particles, work.energies);
}

void ForceSet::place(Particles& particles, bool keepsSites)
{
    domain_.updateCopies(particles);
    if (!keepsSites) forEach(&ForceProvider::place, particles);
}

void ForceSet::add(Particles& particles, const ForceWork& work)
{
    ForceCall call{particles, work, domain_.forceSums()};
    const auto isSlow = [&](const auto& provider) {
        return slow_ && work.slow != SlowWork::AsOthers &&
               std::ranges::count(slow_->providers, provider.get()) > 0;
    };
    const auto isSkipped = [&](const auto& provider) {
        return slow_ && work.slow == SlowWork::Skipped &&
               std::ranges::count(slow_->skipped, provider.get()) > 0;
    };
    for (const auto& provider : providers_) {
        // The pairs must not take slow forces along.
        const bool withholdsOffer = isSlow(provider) && std::exchange(call.offersToAdd, false);
        arrange(*provider, call);
        call.offersToAdd |= withholdsOffer;
    }
    // Those that take longest are added last, and so are started first.
    for (size_t n = providers_.size(); n-- > 0;)
        if (!isSkipped(providers_[n])) providers_[n]->start(call);
    for (const auto& provider : providers_)
        if (!isSkipped(provider)) provider->proceed(call);
    if (hasSlowForces(work.slow)) slow_->forces.zero();
    for (const auto& provider : providers_) {
        if (isSkipped(provider)) continue;
        if (isSlow(provider)) std::swap(particles.forces, slow_->forces);
        provider->add(call);
        if (isSlow(provider)) std::swap(particles.forces, slow_->forces);
    }
    if (hasSlowForces(work.slow)) addSlow(particles, 1);
}

bool ForceSet::hasSlowForces(SlowWork work) const
{
    return slow_ && work != SlowWork::AsOthers &&
           (work != SlowWork::Skipped || slow_->skipped != slow_->providers);
}

void ForceSet::addSlow(Particles& particles, double weight)
{
    slow_->program.launch(NAMED(addSlowForces), domain_.topology().homeCount(), static_cast<float>(weight),
                          slow_->forces, particles.forces);
}

void ForceSet::weighSlowForces(Particles& particles, SlowWork work)
{
    if (!hasSlowForces(work)) return;
    if (slow_->hasSites) {
        std::swap(particles.forces, slow_->forces);
        spread(particles, /*wantsVirial=*/false);
        std::swap(particles.forces, slow_->forces);
    }
    addSlow(particles, (work == SlowWork::Impulse ? settings_.multipleTimeSteps.factor : 0) - 1);
}

void ForceSet::spread(Particles& particles, bool wantsVirial)
{
    const ForceCall call{particles, {.energies = wantsVirial}, domain_.forceSums()};
    forEach(&ForceProvider::spread, call);
    if (call.sums == nullptr) domain_.returnForces(particles);
}

std::int64_t ForceSet::nextDigest(std::int64_t step) const
{
    std::int64_t first = never;
    for (const auto& provider : providers_)
        first = std::min(first, provider->nextDigest(step));
    return first;
}

BiasReport ForceSet::digest(const Steps& steps, const std::optional<Energies>& last)
{
    BiasReport report{.lambdaState = preparedState_};
    for (const auto& provider : providers_)
        provider->digest(steps, last ? &*last : nullptr, report);
    return report;
}

VirialSources ForceSet::virial() const
{
    VirialSources sources;
    for (const auto& provider : providers_) {
        if (const std::optional<VirialPart> part = provider->sums()) sources.parts.push_back(*part);
        sources.uniform += provider->uniformVirial();
    }
    return sources;
}

PotentialEnergy ForceSet::energy(const Box& cell, const Readings& readings, std::optional<std::int64_t> step)
{
    const Box box = boxOfCell(cell, settings_);
    PotentialEnergy energy = blank_;
    if (energy.alchemy) {
        energy.alchemy->lambdas = settings_.lambdasAt(step.value_or(preparedStep_), preparedState_);
        energy.alchemy->state = preparedState_;
    }
    for (const auto& provider : providers_) {
        const std::optional<VirialPart> part = provider->sums();
        const TotalValues sums = part ? readings.of(*part->totals, domain_.ranks().pooling()) : TotalValues();
        if (part) energy.virial += 0.5 * part->halves * sums.tensor(part->firstSlot);
        provider->report(sums, box, energy);
    }
    energy.virial += isotropic(virial().uniform / box.volume());
    if (energy.terms().size() != blank_.terms().size())
        throw std::logic_error("A force reports an energy term that its kind has not named.");
    return energy;
}

std::vector<std::pair<VirialPart, std::vector<int>>> ForceSet::energySlots() const
{
    std::vector<std::pair<VirialPart, std::vector<int>>> slots;
    for (const auto& provider : providers_)
        if (const std::optional<VirialPart> part = provider->sums())
            slots.emplace_back(*part, provider->energySlots());
    return slots;
}

PotentialEnergy ForceSet::energyBeyondSums(const Box& cell)
{
    const Box box = boxOfCell(cell, settings_);
    PotentialEnergy energy = blank_;
    for (const auto& provider : providers_) {
        const std::optional<VirialPart> part = provider->sums();
        provider->report({std::vector<double>(part ? part->totals->slotCount() : 0)}, box, energy);
        energy.virial += isotropic(provider->uniformVirial() / box.volume());
    }
    return energy;
}

void ForceSet::listSources(LedgerSources& sources) const
{
    for (const VirialPart& part : virial().parts)
        sources.add(*part.totals);
}

PotentialEnergy blankEnergy(const RunInput& input, const ForceKinds& kinds)
{
    PotentialEnergy energy;
    energy.shortRange.resize(groupPairCount(static_cast<int>(input.topology.energyGroups.size())));
    if (const auto& alchemy = input.settings.alchemy)
        energy.alchemy = {.differences = std::vector<double>(alchemy->states.size()),
                          .slopes =
                              std::vector<double>(input.settings.lambdasJump() ? alchemy->states.size() : 0)};
    for (const ForceKind* kind : kinds)
        if (kind->nameTerms != nullptr && kind->isIn(input)) kind->nameTerms(input, energy);
    return energy;
}

std::vector<Vec3> forcesOnHost(const RunInput& input, const ForceKinds& kinds, const Frame& frame)
{
    const std::unique_ptr<Device> host = makeHostDevice(1);
    Domain domain(*host, input);
    Particles particles(*host, frame);
    ForceSet forces({*host, input, domain}, kinds);
    forces.jump(particles);
    forces.prepare({frame.step, frame.step + 1, frame.time});
    forces.add(particles, {});
    return toVec3s(particles.forces.read());
}

} // namespace quadrille

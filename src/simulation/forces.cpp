#include "simulation/forces.h"

#include "nbnxm/kernels/move_guard.h"
#include "simulation/first_forces.h"
#include "simulation/health.h"

namespace quadrille {

Forces::Forces(Device& device, const RunInput& input, Domain& domain, const ListPlan& plan)
    : device_(device), input_(input), domain_(domain), plan_(plan),
      nonbonded_(device, input.topology, input.settings.nonbonded, input.start, domain.topology()),
      pairs_(device, domain, nonbonded_, input.settings.firstStep), vote_(device, domain.ranks())
{
    if (input.settings.nonbonded.hasMesh())
        mesh_.emplace(device, input.topology, input.settings.nonbonded, input.start.box, domain.ranks());
    buildListed();
}

void Forces::adopt(std::int64_t step)
{
    buildListed();
    pairs_.adopt(step);
}

void Forces::buildListed()
{
    virtualSites_.emplace(device_, domain_.topology());
    if (domain_.forceSums() != nullptr)
        siteLevelCount_ = static_cast<int>(domain_.ranks().maximumOf(virtualSites_->levelCount()));
    bonded_.emplace(device_, domain_.topology(), input_.settings.nonbonded);
    if (mesh_) mesh_->adopt(domain_.topology());
}

void Forces::compute(Particles& particles, const StepWork& work)
{
    if (work.keepSites)
        domain_.updateCopies(particles);
    else
        placeCopiesAndSites(particles);
    computeTerms(particles, work);
    spread(particles, work.energies);
}

void Forces::spread(Particles& particles, bool wantVirial)
{
    if (Buffer<ForceSum>* sums = domain_.forceSums()) {
        // Parts of a force would be rounded apart, so each site waits for the whole of its own.
        for (int level = siteLevelCount_ - 1; level >= 0; --level) {
            virtualSites_->spreadLevel(level, particles, sums, wantVirial);
            domain_.returnForces(particles);
        }
        return;
    }
    virtualSites_->spread(particles, wantVirial);
    domain_.returnForces(particles);
}

void Forces::placeCopiesAndSites(Particles& particles)
{
    domain_.updateCopies(particles);
    virtualSites_->construct(particles);
}

/// A GPU that is alone is given many steps at once, so the host can't ask it at each.
bool Forces::isLoneGpu() const
{
    return device_.traits().backend != Backend::Host && domain_.ranks().isAlone();
}

bool Forces::areVoid(Particles& particles)
{
    return takesVote() && vote_.finish(particles);
}

void Forces::followAtoms(Particles& particles, ListNeed need)
{
    const MoveGuard guard{static_cast<float>(plan_.outerMove), static_cast<float>(plan_.innerMove),
                          static_cast<float>(plan_.shrinkage), need == ListNeed::Search,
                          need != ListNeed::Nothing};
    pairs_.follow(particles, plan_.needsGuard() ? &guard : nullptr);
    if (takesVote()) vote_.start(particles);
}

ListNeed Forces::listNeed(Particles& particles, const StepWork& work)
{
    if (work.search) return ListNeed::Search;
    const ListNeed planned = work.prune ? ListNeed::Pruning : ListNeed::Nothing;
    if (!missesNoPair() || isLoneGpu()) return planned;
    nonbonded_.follow(particles);
    const ListNeed own = std::max(planned, nonbonded_.listNeed(particles));
    return static_cast<ListNeed>(domain_.ranks().maximumOf(static_cast<int>(own)));
}

void Forces::computeTerms(Particles& particles, const StepWork& work)
{
    const ListNeed need = listNeed(particles, work);
    if (need == ListNeed::Search) {
        nonbonded_.watchLists(missesNoPair());
        pairs_.search(particles, plan_.outerRadius);
    }
    if (mesh_) mesh_->spread(particles, nonbonded_.atomOrder());
    bonded_->compute(particles, work.energies);
    followAtoms(particles, need);
    if (need != ListNeed::Nothing)
        pairs_.prune(plan_.innerRadius);
    else if (missesNoPair() && isLoneGpu())
        nonbonded_.upholdLists(particles);
    pairs_.compute(particles, work.energies ? PairOutputs::EnergiesAndVirial : PairOutputs::Forces);
    Buffer<ForceSum>* sums = domain_.forceSums();
    bonded_->addForces(particles, sums);
    if (mesh_) mesh_->addForces(particles, nonbonded_.atomOrder(), work.energies, sums);
    if (sums != nullptr) domain_.returnForces(particles);
}

void Forces::prove(Particles& particles)
{
    placeCopiesAndSites(particles);
    const Frame frame{.box = input_.start.box, .positions = domain_.gather(particles.positions)};
    std::optional<ForceSample> sample;
    if (domain_.ranks().isFirst()) sample.emplace(input_, frame);
    // The kernels with and without energies are compiled apart, so both are tried.
    for (const bool energies : {false, true}) {
        computeTerms(particles, {.search = true, .prune = true, .energies = energies});
        checkHealth(particles.status.read()[0], input_.settings.firstStep, domain_.topology(),
                    domain_.ranks());
        const std::vector<Vec3> forces = domain_.gatherWithCopies(particles.forces);
        if (sample) sample->check(toFloat4s(forces), device_);
    }
}

std::vector<VirialPart> Forces::virialParts(const StepWork& work) const
{
    if (!work.integrator.samplePressure) return {};
    std::vector<VirialPart> parts = mesh_ ? mesh_->virialParts() : std::vector<VirialPart>();
    parts.push_back(nonbonded_.virialPart());
    for (const std::optional<VirialPart>& part : {bonded_->virialPart(), virtualSites_->virialPart()})
        if (part) parts.push_back(*part);
    return parts;
}

StepSums Forces::sums() const
{
    const Totals::Pooling pool = domain_.ranks().pooling();
    StepSums sums{nonbonded_.energies(pool), bonded_->energies(pool), virtualSites_->virial(pool)};
    if (mesh_) sums.mesh = mesh_->energies();
    return sums;
}

} // namespace quadrille

#include "simulation/forces.h"

#include "simulation/first_forces.h"
#include "simulation/health.h"

namespace quadrille {

Forces::Forces(Device& device, const RunInput& input, Domain& domain, const ListPlan& plan)
    : device_(device), input_(input), domain_(domain), plan_(plan),
      nonbonded_(device, input.topology, input.settings.nonbonded, input.start, domain.topology()),
      pairs_(device, domain, nonbonded_, input.settings.firstStep)
{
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
    bonded_.emplace(device_, domain_.topology(), input_.settings.nonbonded);
}

void Forces::compute(Particles& particles, const StepWork& work)
{
    placeCopiesAndSites(particles);
    computeTerms(particles, work);
    virtualSites_->spread(particles, work.energies);
    domain_.returnForces(particles);
}

void Forces::placeCopiesAndSites(Particles& particles)
{
    domain_.updateCopies(particles);
    virtualSites_->construct(particles);
}

void Forces::computeTerms(Particles& particles, const StepWork& work)
{
    if (work.search) pairs_.search(particles, plan_.outerRadius);
    pairs_.follow(particles);
    if (work.prune) pairs_.prune(plan_.innerRadius);
    bonded_->compute(particles, work.energies);
    pairs_.compute(particles, work.energies ? PairOutputs::EnergiesAndVirial : PairOutputs::Forces);
    bonded_->addForces(particles);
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

StepSums Forces::sums() const
{
    const Totals::Pooling pool = domain_.ranks().pooling();
    return {nonbonded_.energies(pool), bonded_->energies(pool), virtualSites_->virial(pool)};
}

} // namespace quadrille

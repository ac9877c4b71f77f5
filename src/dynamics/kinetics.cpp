#include "dynamics/kinetics.h"

#include "dynamics/kernels/kinetics.h"

namespace quadrille {
namespace {

std::vector<AtomRun> listRuns(const RunInput& input, const Topology& share)
{
    // Long enough to make atomic sums rare, and short enough to keep a GPU busy.
    constexpr int longestRun = 24;
    const std::vector<int>& groupOfAtom = input.settings.thermostat.groupOfAtom;
    std::vector<AtomRun> runs;
    for (int atom = 0; atom < share.homeCount(); ++atom) {
        const int group = groupOfAtom.empty() ? 0 : groupOfAtom[share.globalNumber(atom)];
        if (runs.empty() || runs.back().group != group || atom - runs.back().begin == longestRun)
            runs.push_back({atom, atom, group});
        ++runs.back().end;
    }
    return runs;
}

} // namespace

Kinetics::Kinetics(Device& device, const RunInput& input, const Domain& domain)
    : input_(input), domain_(domain), program_(device, "dynamics/kernels/kinetics.h"),
      groupCount_(static_cast<int>(input.settings.thermostat.groups.size())),
      runs_(device, listRuns(input, domain.topology())),
      totals_(device, kineticSlot(groupCount_), "the kinetic energy"),
      tallies_(device, kineticSlot(groupCount_))
{
    for (const Atom& atom : input.topology.atoms)
        totalMass_ += atom.mass;
}

void Kinetics::adopt()
{
    runs_ = Buffer<AtomRun>(runs_.device(), listRuns(input_, domain_.topology()));
}

void Kinetics::measure(Particles& particles, const Buffer<Float4>& velocities)
{
    program_.launch(NAMED(sumMotion), static_cast<int>(runs_.size()), runs_, velocities, totals_.buffer());
    program_.launch(NAMED(takeTallies), kineticSlot(groupCount_), totals_.buffer(), tallies_,
                    particles.status);
    if (!domain_.ranks().isAlone()) poolTallies();
}

void Kinetics::poolTallies()
{
    std::vector<Tally> tallies = tallies_.read();
    std::vector<Int64> sums(tallies.size());
    std::ranges::transform(tallies, sums.begin(), &Tally::latest);
    domain_.ranks().sum(sums);
    // Every rank works out the whole of the heat.
    for (size_t slot = 0; slot < sums.size(); ++slot)
        if (slot != heatSlot) tallies[slot].latest = sums[slot];
    tallies_.write(tallies);
}

void Kinetics::removeComMotion(const Particles& particles, Buffer<Float4>& velocities) const
{
    program_.launch(NAMED(stopCentreOfMass), particles.count(), static_cast<float>(1 / totalMass_), tallies_,
                    velocities, particles.status);
}

KineticEnergies Kinetics::read() const
{
    TotalValues latest, previous;
    for (const Tally& tally : tallies_.read()) {
        latest.values.push_back(static_cast<double>(tally.latest) / TOTAL_SCALE);
        previous.values.push_back(static_cast<double>(tally.previous) / TOTAL_SCALE);
    }
    KineticEnergies energies{.constraintVirial = latest.tensor(constraintVirialSlot),
                             .heat = latest[heatSlot]};
    for (int group = 0; group < groupCount_; ++group)
        energies.byGroup.push_back(0.5 *
                                   (latest.tensor(kineticSlot(group)) + previous.tensor(kineticSlot(group))));
    return energies;
}

} // namespace quadrille

#include "dynamics/coupling/kinetics.h"

#include "domdec/first_rank.h"
#include "dynamics/coupling/driving.h"
#include "dynamics/coupling/group_motion.h"
#include "dynamics/kernels/kinetics.h"

namespace quadrille {
namespace {

std::vector<float> inverseGroupMasses(const RunInput& input)
{
    std::vector<double> masses(input.settings.comGroupCount + 1);
    for (const Atom& atom : input.topology.atoms)
        masses[atom.comGroup] += atom.mass;
    masses.back() = 0;
    std::vector<float> inverses(masses.size());
    std::ranges::transform(masses, inverses.begin(), [](double mass) { return mass > 0 ? 1 / mass : 0; });
    return inverses;
}

TotalValues valuesOf(std::span<const Tally> tallies, Int64 Tally::*which)
{
    TotalValues totals;
    for (const Tally& tally : tallies)
        totals.values.push_back(static_cast<double>(tally.*which) / TOTAL_SCALE);
    return totals;
}

} // namespace

KineticEnergies constraintSumsOf(const TotalValues& totals)
{
    return {.constraintVirial = totals.tensor(constraintVirialSlot),
            .squaredDeviations = totals[deviationSlot] + totals[deviationSlot + 1] / TOTAL_SCALE,
            .byBondedLambda = totals[constraintSlopeSlot]};
}

Kinetics::Kinetics(Device& device, const RunInput& input, const Domain& domain)
    : input_(input), domain_(domain), program_(device, "dynamics/kernels/kinetics.h"),
      bathCount_(static_cast<int>(input.settings.thermostat.groups.size())),
      inverseGroupMasses_(device, fromFirst(domain.ranks(), [&] { return inverseGroupMasses(input); })),
      traits_(device, 0), runs_(device, 0),
      tallies_(device, momentumSlot(bathCount_, input.settings.comGroupCount + 1) +
                           (Driving::hasFlow(input.settings.driving) ? flowSlots : 0) +
                           GroupMotion::slotCount(input.settings)),
      totals_(device, static_cast<int>(tallies_.size()), "the kinetic energy")
{
    if (const Communicator& ranks = domain.ranks(); !ranks.isAlone() && !exchangesNeedHost(device, ranks)) {
        std::vector<Route> routes(ranks.size());
        for (int rank = 0; rank < ranks.size(); ++rank)
            routes[rank] = {rank, tallies_.size()};
        amongPeers_.emplace(device, ranks, sizeof(Int64)).setRoutes(routes, routes);
    }
    if (input.topology.hasPerturbedMasses()) masses_.emplace(device, input, domain);
    adopt();
}

void Kinetics::adopt()
{
    // Long enough to make atomic sums rare, and short enough to keep a GPU busy.
    const Topology& share = domain_.topology();
    const int longestRun =
        runs_.device().traits().backend == Backend::Host ? 24 : std::clamp(share.homeCount() / 2048, 2, 24);
    std::vector<int> traits(share.atomCount());
    std::vector<AtomRun> runs;
    for (int atom = 0; atom < share.atomCount(); ++atom) {
        const int bath = domain_.bathOf(atom);
        const int comGroup = share.atoms[atom].comGroup;
        traits[atom] = makeTraits(bath, comGroup, share.atoms[atom].frozenAxes);
        if (atom >= share.homeCount()) continue;
        if (runs.empty() || traits[atom] != traits[atom - 1] || atom - runs.back().begin == longestRun)
            runs.push_back({atom, atom, kineticSlot(bath), momentumSlot(bathCount_, comGroup)});
        ++runs.back().end;
    }
    traits_.store(traits);
    if (masses_) masses_->adopt();
    runs_ = Buffer<AtomRun>(runs_.device(), runs);
}

void Kinetics::addVirial(Particles& particles, std::span<const VirialPart> parts)
{
    for (const VirialPart& part : parts)
        program_.launch(NAMED(addVirialPart), symmetricTensorSlots, part.totals->buffer(), part.firstSlot,
                        part.halves, totals_.buffer(), particles.status);
}

void Kinetics::measure(Particles& particles, const Buffer<Float4>& velocities,
                       const std::function<void()>& addOthers)
{
    Device& device = runs_.device();
    device.fork(Stream::Kinetics);
    device.onStream(Stream::Kinetics, [&] {
        program_.launch(NAMED(sumMotion), static_cast<int>(runs_.size()), runs_, velocities,
                        totals_.buffer());
    });
    if (masses_) masses_->measure(velocities, totals_);
    addOthers();
    device.join(Stream::Kinetics);
    if (amongPeers_) return poolAmongPeers(particles);
    program_.launch(NAMED(takeTallies), static_cast<int>(tallies_.size()), totals_.buffer(), tallies_,
                    particles.status);
    if (!domain_.ranks().isAlone()) poolOnHost();
}

void Kinetics::restore(const Particles& particles)
{
    program_.launch(NAMED(restoreMotion), static_cast<int>(tallies_.size()), tallies_, particles.status);
}

void Kinetics::poolAmongPeers(Particles& particles)
{
    const auto count = static_cast<int>(tallies_.size());
    DeviceExchange& exchange = amongPeers_.value();
    program_.launch(NAMED(sendTallies), count, count, totals_.buffer(), exchange.routing(), exchange.mail(),
                    particles.status);
    exchange.run();
    program_.launch(NAMED(takePooledTallies), count, count, exchange.routing(), exchange.mail(), tallies_,
                    particles.status);
}

void Kinetics::poolOnHost()
{
    std::vector<Tally> tallies = tallies_.read();
    std::vector<Int64> sums(tallies.size());
    std::ranges::transform(tallies, sums.begin(), &Tally::latest);
    domain_.ranks().sum(sums);
    for (size_t slot = 0; slot < sums.size(); ++slot)
        tallies[slot].latest = sums[slot];
    tallies_.write(tallies);
}

void Kinetics::removeComMotion(const Particles& particles, Buffer<Float4>& velocities) const
{
    const int heldAxes = input_.settings.slab ? 1 << 2 : 0;
    program_.launch(NAMED(stopCentreOfMass), particles.count(), heldAxes, bathCount_, traits_,
                    inverseGroupMasses_, tallies_, velocities, particles.status);
}

KineticEnergies Kinetics::read(const Readings& readings) const
{
    const std::vector<Tally> tallies = readings.of(tallies_);
    const TotalValues latest = valuesOf(tallies, &Tally::latest),
                      previous = valuesOf(tallies, &Tally::previous);
    KineticEnergies energies = constraintSumsOf(latest);
    energies.byMassLambda = 0.5 * (latest[massSlopeSlot] + previous[massSlopeSlot]);
    for (int group = 0; group < bathCount_; ++group)
        energies.byGroup.push_back(0.5 *
                                   (latest.tensor(kineticSlot(group)) + previous.tensor(kineticSlot(group))));
    return energies;
}

void Kinetics::saveHalfStep(CouplingState& state) const
{
    const TotalValues latest = valuesOf(tallies_.read(), &Tally::latest);
    for (int group = 0; group < bathCount_; ++group)
        state.halfStepKinetic.push_back(latest.tensor(kineticSlot(group)));
    state.halfStepByMassLambda = latest[massSlopeSlot];
}

void Kinetics::resumeHalfStep(const CouplingState& state)
{
    if (state.halfStepKinetic.empty()) return;
    std::vector<Tally> tallies = tallies_.read();
    int slot = firstKineticSlot;
    tallies[massSlopeSlot].latest = std::llround(state.halfStepByMassLambda * TOTAL_SCALE);
    for (const Tensor& t : state.halfStepKinetic)
        for (const double component : {t[0].x, t[1].y, t[2].z, t[0].y, t[0].z, t[1].z})
            tallies.at(slot++).latest = std::llround(component * TOTAL_SCALE);
    tallies_.write(tallies);
}

} // namespace quadrille

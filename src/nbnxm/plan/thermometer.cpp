#include "nbnxm/plan/thermometer.h"

#include "core/units.h"
#include "nbnxm/kernels/thermometer.h"

#include <numeric>

namespace quadrille {
namespace {

/// A constraint counts where its first atom is at home, unless that is frozen.
std::int64_t degreesOfFreedomAtHome(const Topology& share)
{
    const auto freeAxes = [&](int atom) {
        const Atom& own = share.atoms[atom];
        return atom < share.homeCount() && own.mass > 0 ? 3 - std::popcount<unsigned>(own.frozenAxes) : 0;
    };
    std::int64_t count = 0;
    for (int atom = 0; atom < share.homeCount(); ++atom)
        count += freeAxes(atom);
    for (const InteractionList& list : share.interactions)
        for (int n = 0; isConstraint(list.kind) && n < list.size(); ++n)
            if (freeAxes(list.atomsOf(n)[0]) == 3) count -= list.kind == Interaction::Settle ? 3 : 1;
    return std::max<std::int64_t>(count, 0);
}

} // namespace

Thermometer::Thermometer(const Domain& domain, const Buffer<Float4>& velocities)
    : domain_(domain), velocities_(velocities), program_(velocities.device(), "nbnxm/kernels/thermometer.h"),
      sums_(velocities.device(), heatSlotCount, "the heat")
{
    adopt();
}

void Thermometer::adopt()
{
    degreesOfFreedom_ = degreesOfFreedomAtHome(domain_.topology());
}

void Thermometer::check(Particles& particles, double temperature)
{
    // The mean and the variance are for one degree of freedom of a free atom. One atom's share covers the
    // long tail of a sum over few.
    const auto count = static_cast<double>(degreesOfFreedom_);
    const auto limit = [&](double factor, double mean, double variance, double oneAtom) {
        constexpr double deviations = 6;
        return static_cast<float>(factor * (mean * count + deviations * std::sqrt(variance * count)) +
                                  oneAtom);
    };
    const Float2 limits{limit(tolerance, 1, 2, MOST_HEAT),
                        limit(tolerance * tolerance, 5, 240, MOST_HEAT * MOST_HEAT)};

    // On a GPU each item makes atomic adds, so there must not be too many.
    constexpr int leastAtomsInItem = 4, mostItems = 32768;
    const int atomCount = domain_.topology().homeCount();
    const int itemCount = std::min(atomCount / leastAtomsInItem + 1, mostItems);
    program_.launch(NAMED(sumHeat), itemCount, itemCount, atomCount,
                    static_cast<float>(1 / (boltzmann * temperature)), velocities_, sums_.buffer(),
                    particles.status);
    program_.launch(NAMED(judgeHeat), heatSlotCount, limits, sums_.buffer(), particles.status);
}

Thermometer::Reading Thermometer::read(double leastTemperature) const
{
    const Communicator& ranks = domain_.ranks();
    // Every rank adds the parts in the same order, and so makes the same plan.
    const auto total = [&](const double own) {
        const std::vector<double> parts = ranks.allGather(std::span(&own, 1));
        return std::accumulate(parts.begin(), parts.end(), 0.0);
    };
    const std::vector<Float4> velocities = velocities_.read(domain_.topology().homeCount());
    double sum = 0;
    for (const Float4 velocity : velocities)
        sum += twiceKineticEnergy(velocity);
    const double mean =
        total(sum) / (boltzmann * std::max(total(static_cast<double>(degreesOfFreedom_)), 1.0));

    // This limit is stricter than the check's, so that a system that passes here does not soon fail there.
    const double most = 0.75 * MOST_HEAT * std::max(mean, leastTemperature);
    double topSpeed = 0, heats = 0, squares = 0; // the heats are for 1 K
    for (const Float4 velocity : velocities) {
        if (const double heat = twiceKineticEnergy(velocity) / boltzmann; heat > most) {
            topSpeed = std::max(topSpeed, norm(toVec3(velocity)));
        } else {
            heats += heat;
            squares += heat * heat;
        }
    }
    heats = total(heats);
    squares = total(squares);
    return {std::max(mean, heats > 0 ? squares / (5 * heats) : 0), ranks.maximumOf(topSpeed)};
}

} // namespace quadrille

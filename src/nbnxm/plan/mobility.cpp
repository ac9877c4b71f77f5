#include "nbnxm/plan/mobility.h"

#include "core/units.h"

namespace quadrille {
namespace {

/// An atom flies with the heaviest one that it is constrained to, and turns about their centre of mass.
void applyConstraints(const Topology& topology, double kT, std::vector<Mobility>& mobility)
{
    const auto tie = [&](int atom, int partner, double length) {
        const double own = topology.atoms[atom].mass, other = topology.atoms[partner].mass;
        if (own <= 0 || kT / (own + other) >= mobility[atom].flight) return;
        const double share = other / (own + other);
        // A rotation moves the atom along two axes of the three.
        mobility[atom] = {kT / (own + other), 2.0 / 3 * share * kT / own, share * length};
    };
    for (const Interaction kind : {Interaction::Constraint, Interaction::Settle}) {
        const InteractionList* list = topology.find(kind);
        for (int n = 0; list != nullptr && n < list->size(); ++n) {
            const std::span<const int> atoms = list->atomsOf(n);
            for (const int other : atoms.subspan(1)) {
                tie(atoms[0], other, list->parametersOf(n)[0]);
                tie(other, atoms[0], list->parametersOf(n)[0]);
            }
        }
    }
}

/// How much a virtual site moves when each of the atoms that it is built from does.
std::array<double, 4> leverage(Interaction kind, const InteractionParameters& p, double firstBond)
{
    // A site held at a distance from the first atom swings on a lever, which the others move between them.
    const auto lever = [&](double distance) {
        const double ratio = firstBond > 0 ? std::abs(distance) / firstBond : 0;
        const double each = ratio / std::sqrt(atomsIn(kind) - 2);
        return std::array{1 + ratio, each, each, each};
    };
    using enum Interaction;
    static_assert(std::ranges::count_if(interactionKinds, isVirtualSite) == 10,
                  "A new kind of site needs a case here.");
    switch (kind) {
    case VirtualSite2: return {1 - p[0], p[0]};
    case VirtualSite3: return {1 - p[0] - p[1], p[0], p[1]};
    case VirtualSite3out: {
        const double out = p[2] * firstBond;
        return {std::hypot(1 - p[0] - p[1], out), std::hypot(p[0], out), std::hypot(p[1], out)};
    }
    case VirtualSite2fd: return lever(p[0]);
    case VirtualSite3fd: return lever(p[1]);
    case VirtualSite3fad: return lever(std::hypot(p[0], p[1]));
    case VirtualSite4fd:
    case VirtualSite4fdn: return lever(p[2]);
    case VirtualSiteN: return {p[0]};
    default: return {1}; // VirtualSite1
    }
}

void applyVirtualSites(const RunInput& input, std::vector<Mobility>& mobility)
{
    const std::vector<Vec3>& x = input.start.positions;
    // Sites may be built from other sites, in any order.
    constexpr int deepestNesting = 4;
    for (int pass = 0; pass < deepestNesting; ++pass)
        for (const InteractionList& list : input.topology.interactions)
            for (int n = 0; isVirtualSite(list.kind) && n < list.size(); ++n) {
                const std::span<const int> from = list.atomsOf(n).subspan(1);
                const Vec3 bond = from.size() > 1 ? x[from[1]] - x[from[0]] : Vec3{};
                const std::array weights =
                    leverage(list.kind, list.parametersOf(n), norm(input.start.box.minimumImage(bond)));
                // The entries of a mean add up, each for one of its atoms.
                const int site = list.atomsOf(n)[0];
                double flight = n > 0 && list.atomsOf(n - 1)[0] == site ? mobility[site].flight : 0;
                for (size_t k = 0; k < from.size(); ++k)
                    flight +=
                        weights[k] * weights[k] * (mobility[from[k]].flight + mobility[from[k]].rotation);
                mobility[site] = {.flight = flight};
            }
}

} // namespace

double Mobility::variance(double time) const
{
    // Once the direction of the arm is forgotten, each end of the displacement has a variance of arm^2/3.
    const double most = 2.0 / 3 * arm * arm;
    return flight * time * time + (most > 0 ? -most * std::expm1(-rotation * time * time / most) : 0);
}

double expectedTemperature(const RunInput& input)
{
    const ThermostatSettings& thermostat = input.settings.thermostat;
    const bool hasBaths =
        thermostat.kind != ThermostatKind::None || input.settings.integrator == IntegratorKind::Stochastic;
    double twiceKinetic = 0, degreesOfFreedom = 0, reference = 0;
    for (size_t atom = 0; atom < input.start.velocities.size(); ++atom) {
        const Vec3 velocity = input.start.velocities[atom];
        twiceKinetic += input.topology.atoms[atom].mass * dot(velocity, velocity);
    }
    for (const TemperatureGroup& group : thermostat.groups) {
        degreesOfFreedom += group.degreesOfFreedom;
        if (!hasBaths || group.couplingTime < 0) continue;
        reference = std::max(reference, group.temperature);
        for (const Annealing::Point& point : group.annealing.points)
            reference = std::max(reference, point.temperature);
    }
    if (degreesOfFreedom <= 0) degreesOfFreedom = 3.0 * input.topology.atomCount();
    const double atStart = twiceKinetic / (boltzmann * degreesOfFreedom);

    // Atoms at rest say nothing of the heat that their potential energy is about to become.
    constexpr double atRest = 1, roomTemperature = 300;
    return std::max(reference, std::isfinite(atStart) && atStart > atRest ? atStart : roomTemperature);
}

std::vector<Mobility> mobilities(const RunInput& input, double leastTemperature)
{
    const double kT = boltzmann * std::max(expectedTemperature(input), leastTemperature);
    std::vector<Mobility> mobility;
    mobility.reserve(input.topology.atoms.size());
    for (const Atom& atom : input.topology.atoms)
        mobility.push_back({.flight = atom.mass > 0 ? kT / atom.mass : 0});
    applyConstraints(input.topology, kT, mobility);
    applyVirtualSites(input, mobility);
    return mobility;
}

} // namespace quadrille

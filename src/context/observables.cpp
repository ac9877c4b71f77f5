#include "context/observables.h"

#include "core/moving_box.h"
#include "core/slab_cell.h"
#include "core/units.h"

#include <numbers>

namespace quadrille {
namespace {

double temperatureOf(const Tensor& kinetic, double degreesOfFreedom)
{
    return degreesOfFreedom > 0 ? 2 * kinetic.trace() / (degreesOfFreedom * boltzmann) : 0;
}

/// Of a box or its velocity.
std::vector<EnergyTerm> elementTerms(const std::string& prefix, Vec3 heights, Vec3 leans, bool hasLeans,
                                     const std::string& unit)
{
    constexpr std::array names{"XX", "YY", "ZZ", "YX", "ZX", "ZY"};
    std::vector<EnergyTerm> terms(hasLeans ? 6 : 3);
    for (int n = 0; n < std::ssize(terms); ++n)
        terms[n] = {prefix + names[n], n < 3 ? heights[n] : leans[n - 3], unit};
    return terms;
}

std::vector<EnergyTerm> sizeTerms(const Box& box, double mass, const RunSettings& settings)
{
    std::vector<EnergyTerm> terms{
        {"Box-X", box.a.x, "nm"}, {"Box-Y", box.b.y, "nm"}, {"Box-Z", box.c.z, "nm"}};
    if (drivesLeans(settings)) terms = elementTerms("Box-", box.heights(), leansOf(box), true, "nm");
    terms.push_back({"Volume", box.volume(), "nm^3"});
    terms.push_back({"Density", densityUnit * mass / box.volume(), "kg/m^3"});
    return terms;
}

/// `baths` is empty for a step in which the thermostat scales nothing.
std::vector<EnergyTerm> bathTerms(const RunSettings& run, std::span<const Bath> baths)
{
    const ThermostatSettings& settings = run.thermostat;
    std::vector<EnergyTerm> terms;
    for (size_t n = 0; n < settings.groups.size() && settings.kind != ThermostatKind::None; ++n)
        for (int link = 0; link < settings.chainLength; ++link) {
            std::string name = settings.groups[n].name;
            const Bath bath = baths.empty() ? Bath{.scale = 1} : baths[link * settings.groups.size() + n];
            if (settings.kind != ThermostatKind::NoseHoover) {
                terms.push_back({"Lamb-" + name, bath.scale, ""});
            } else if (settings.reportsFriction) {
                if (run.integrator == IntegratorKind::VelocityVerlet) name = fmt::format("{}-{}", link, name);
                // GROMACS labels both with this unit, although the integral has none.
                const double integral = static_cast<double>(bath.frictionIntegral) / FRICTION_INTEGRAL_SCALE;
                terms.push_back({"Xi-" + name, integral, "1/ps"});
                terms.push_back({"vXi-" + name, bath.friction, "1/ps"});
            }
        }
    return terms;
}

std::vector<EnergyTerm> groupTerms(const PotentialEnergy& potential, std::span<const std::string> groups)
{
    std::vector<EnergyTerm> terms;
    size_t pair = 0;
    for (size_t one = 0; one < groups.size(); ++one)
        for (size_t other = one; other < groups.size(); ++other, ++pair) {
            const auto add = [&](const std::string& range, const GroupPairEnergy& energy) {
                const std::string suffix = range + ":" + groups[one] + "-" + groups[other];
                terms.push_back({"Coul-" + suffix, energy.coulomb});
                terms.push_back({"LJ-" + suffix, energy.lennardJones});
            };
            add("SR", potential.shortRange[pair]);
            if (!potential.pairs14.empty()) add("14", potential.pairs14[pair]);
        }
    return terms;
}

void addBoxTerms(Energies& energies, const MotionReport& motion, const RunSettings& run, double total)
{
    const BarostatSettings& settings = run.barostat;
    const auto& [box, growth, leanGrowth, energy] = motion.barostat;
    const double work = box.volume() * dot(settings.pressure, {1, 1, 1}) / (3 * barPerPressureUnit);
    energies.boxTerms = sizeTerms(box, motion.mass, run);
    if (settings.shearPressure == Vec3{})
        energies.boxTerms.insert(energies.boxTerms.end(), {{"pV", work}, {"Enthalpy", total + work}});
    if (settings.kind == BarostatKind::ParrinelloRahman) {
        const auto terms = elementTerms("Box-Vel-", growth, leanGrowth, drivesLeans(run), "nm/ps");
        energies.flowTerms.insert(energies.flowTerms.begin(), terms.begin(), terms.end());
    }
}

/// A steady flow has the amplitude acceleration x density / (viscosity k^2), where k is its wave number.
void addViscosityTerms(Energies& energies, const MotionReport& motion, double acceleration)
{
    constexpr double siUnit = 1e6; // of ps/nm^2, in s/m^2
    const Box& box = motion.barostat.box;
    const double density = densityUnit * motion.mass / box.volume(), k = 2 * std::numbers::pi / box.c.z;
    energies.flowTerms.push_back({"2CosZ*Vel-X", motion.cosineFlow, "nm/ps"});
    energies.flowTerms.push_back(
        {"1/Viscosity", siUnit * motion.cosineFlow * k * k / (acceleration * density), "m s/kg"});
}

/// Masses and constraints can't be had in another state, so they enter the differences as if they were
/// linear.
void addLambdaTerms(Energies& energies, const PotentialEnergy& potential, const KineticEnergies& kinetic,
                    const AlchemySettings& settings)
{
    using enum LambdaKind;
    ByLambda<double> slopes = potential.linearSlopes;
    slopes[Mass] += kinetic.byMassLambda;
    slopes[Bonded] += kinetic.byBondedLambda;
    LambdaEnergies& own = energies.alchemy.emplace(potential.alchemy.value());
    for (const LambdaKind kind : lambdaKinds) {
        for (size_t state = 0; state < own.differences.size(); ++state)
            own.differences[state] += slopes[kind] * (settings.states[state][kind] - own.lambdas[kind]);
        for (int state = 0; state < std::ssize(own.slopes); ++state)
            own.slopes[state] += slopes[kind] * settings.directionAt(state)[kind];
        const double derivative = std::exchange(own.derivatives[kind], 0) + slopes[kind];
        own.derivatives[settings.isSeparate[kind] ? kind : Rest] += derivative;
    }
    constexpr std::array names{"dVremain/dl", "dEkin/dl",    "dVcoul/dl",
                               "dVvdw/dl",    "dVbonded/dl", "dVrestraint/dl"};
    for (size_t n = 0; n < names.size(); ++n)
        if (settings.isSeparate.values[n]) energies.terms.push_back({names[n], own.derivatives.values[n]});
}

Energies potentialTerms(const PotentialEnergy& potential, const Topology& topology)
{
    Energies energies{.terms = potential.terms(),
                      .flowTerms = potential.dipole,
                      .groupEnergies = groupTerms(potential, topology.energyGroups)};
    energies.terms.push_back({"Potential", potential.total()});
    return energies;
}

} // namespace

Energies observe(const PotentialEnergy& potential, MotionReport motion, const RunInput& input)
{
    const RunSettings& settings = input.settings;
    const Box& box = motion.barostat.box = boxOfCell(motion.barostat.box, settings);
    Energies energies = potentialTerms(potential, input.topology);
    Tensor kinetic;
    double degreesOfFreedom = 0;
    for (size_t n = 0; n < settings.thermostat.groups.size(); ++n) {
        const TemperatureGroup& group = settings.thermostat.groups[n];
        const Tensor own = motion.kinetic.byGroup.empty() ? Tensor{} : motion.kinetic.byGroup[n];
        energies.groupTemperatures.push_back(
            {"T-" + group.name, temperatureOf(own, group.degreesOfFreedom), "K"});
        kinetic += own;
        degreesOfFreedom += group.degreesOfFreedom;
    }
    energies.thermostatTerms = bathTerms(settings, motion.baths);
    energies.virial = potential.virial + motion.kinetic.constraintVirial;
    energies.pressure = (2 * barPerPressureUnit / box.volume()) * (kinetic - energies.virial);
    const Tensor& pressure = energies.pressure;
    energies.surfaceTension = box.c.z * (pressure[2].z - (pressure[0].x + pressure[1].y) / 2);
    if (input.topology.hasBondConstraints) {
        const int count = input.topology.countOf(Interaction::Constraint);
        energies.constraintTerms = {
            {"Constr. rmsd", std::sqrt(motion.kinetic.squaredDeviations / count), ""}};
    }

    std::vector<EnergyTerm>& terms = energies.terms;
    if (!settings.minimises()) {
        const double total = potential.total() + kinetic.trace();
        const bool hasBarostat = settings.barostat.kind != BarostatKind::None;
        terms.push_back({"Kinetic En.", kinetic.trace()});
        terms.push_back({"Total Energy", total});
        // A shear stress on a box with inertia has no potential.
        const bool isStressed = settings.barostat.kind == BarostatKind::ParrinelloRahman &&
                                settings.barostat.shearPressure != Vec3{};
        if ((hasBarostat || settings.thermostat.kind != ThermostatKind::None) && !isStressed &&
            settings.integrator != IntegratorKind::Stochastic)
            terms.push_back({"Conserved En.", total + motion.thermostat + motion.barostat.energy});
        terms.push_back({"Temperature", temperatureOf(kinetic, degreesOfFreedom), "K"});
        if (settings.boxMoves()) addBoxTerms(energies, motion, settings, total);
        if (const double cosine = settings.driving.cosineAcceleration; cosine != 0)
            addViscosityTerms(energies, motion, cosine);
    }
    terms.insert(terms.end(), potential.pressureTerms.begin(), potential.pressureTerms.end());
    terms.push_back({"Pressure", pressure.trace() / 3, "bar"});
    if (settings.alchemy) addLambdaTerms(energies, potential, motion.kinetic, *settings.alchemy);
    return energies;
}

Energies observePotential(const PotentialEnergy& potential, const RunInput& input, const Frame& frame)
{
    Energies energies = potentialTerms(potential, input.topology);
    energies.step = frame.step;
    energies.time = frame.time;
    if (input.settings.alchemy) addLambdaTerms(energies, potential, {}, *input.settings.alchemy);
    if (input.settings.boxMoves())
        energies.boxTerms =
            sizeTerms(boxOfCell(frame.box, input.settings), input.topology.mass(), input.settings);
    return energies;
}

Energies foreseeEnergies(const RunInput& input)
{
    return observe(blankEnergy(input, allForces()), {.barostat = {input.start.box}}, input);
}

} // namespace quadrille

#include "simulation/observables.h"

#include "core/units.h"
#include "listed/bonded_chains.h"

namespace quadrille {
namespace {

double temperatureOf(const Tensor& kinetic, double degreesOfFreedom)
{
    return degreesOfFreedom > 0 ? 2 * kinetic.trace() / (degreesOfFreedom * boltzmann) : 0;
}

std::vector<EnergyTerm> sizeTerms(const Box& box, double mass)
{
    return {{"Box-X", box.a.x, "nm"},
            {"Box-Y", box.b.y, "nm"},
            {"Box-Z", box.c.z, "nm"},
            {"Volume", box.volume(), "nm^3"},
            {"Density", densityUnit * mass / box.volume(), "kg/m^3"}};
}

/// `baths` is empty for a step in which the thermostat scales nothing.
std::vector<EnergyTerm> bathTerms(const ThermostatSettings& settings, std::span<const Bath> baths)
{
    std::vector<EnergyTerm> terms;
    for (size_t n = 0; n < settings.groups.size() && settings.kind != ThermostatKind::None; ++n) {
        const std::string& name = settings.groups[n].name;
        const Bath bath = baths.empty() ? Bath{.scale = 1} : baths[n];
        if (settings.kind != ThermostatKind::NoseHoover) {
            terms.push_back({"Lamb-" + name, bath.scale, ""});
        } else if (settings.reportsFriction) {
            // GROMACS labels both with this unit, although the integral has none.
            const double integral = static_cast<double>(bath.frictionIntegral) / FRICTION_INTEGRAL_SCALE;
            terms.push_back({"Xi-" + name, integral, "1/ps"});
            terms.push_back({"vXi-" + name, bath.friction, "1/ps"});
        }
    }
    return terms;
}

} // namespace

Energies observe(const StepSums& sums, const RunInput& input, const DispersionTail& tail, const Box& box)
{
    const RunSettings& settings = input.settings;
    const double volume = box.volume();
    Energies energies;
    Tensor kinetic;
    double degreesOfFreedom = 0;
    for (size_t n = 0; n < settings.thermostat.groups.size(); ++n) {
        const TemperatureGroup& group = settings.thermostat.groups[n];
        const Tensor& own = sums.kinetic.byGroup[n];
        energies.groupTemperatures.push_back(
            {"T-" + group.name, temperatureOf(own, group.degreesOfFreedom), "K"});
        kinetic += own;
        degreesOfFreedom += group.degreesOfFreedom;
    }
    energies.virial = sums.pairs.virial + sums.bonded.virial + sums.siteVirial + tail.virial(volume) +
                      sums.mesh.virial + sums.mesh.excluded.virial + sums.kinetic.constraintVirial;
    energies.pressure = (2 * barPerPressureUnit / volume) * (kinetic - energies.virial);
    const Tensor& pressure = energies.pressure;
    energies.surfaceTension = box.c.z * (pressure[2].z - (pressure[0].x + pressure[1].y) / 2);
    if (input.topology.hasBondConstraints) {
        const int count = input.topology.find(Interaction::Constraint)->size();
        energies.constraintTerms = {{"Constr. rmsd", std::sqrt(sums.kinetic.squaredDeviations / count), ""}};
    }

    const bool hasTail = settings.dispersionCorrection != DispersionCorrection::None;
    std::vector<EnergyTerm>& terms = energies.terms;
    terms = sums.bonded.terms;
    terms.push_back({"LJ (SR)", sums.pairs.lennardJones + sums.mesh.excluded.lennardJones});
    if (hasTail) terms.push_back({"Disper. corr.", tail.energy(volume)});
    terms.push_back({"Coulomb (SR)", sums.pairs.coulomb + sums.mesh.excluded.coulomb});
    if (settings.nonbonded.hasCoulombMesh()) terms.push_back({"Coul. recip.", sums.mesh.coulomb});
    if (settings.nonbonded.hasDispersionMesh()) terms.push_back({"LJ recip.", sums.mesh.dispersion});
    terms.insert(terms.end(), sums.bonded.restraints.begin(), sums.bonded.restraints.end());

    double potential = 0;
    for (const EnergyTerm& term : terms)
        potential += term.value;
    const double total = potential + kinetic.trace();
    terms.push_back({"Potential", potential});
    if (settings.integrator != IntegratorKind::SteepestDescent) {
        const bool isCoupled =
            settings.thermostat.kind != ThermostatKind::None || settings.barostat.kind != BarostatKind::None;
        terms.push_back({"Kinetic En.", kinetic.trace()});
        terms.push_back({"Total Energy", total});
        if (isCoupled && settings.integrator == IntegratorKind::LeapFrog)
            terms.push_back({"Conserved En.", total + sums.thermostat + sums.barostat.energy});
        terms.push_back({"Temperature", temperatureOf(kinetic, degreesOfFreedom), "K"});
    }
    if (hasTail) terms.push_back({"Pres. DC", tail.pressure(volume), "bar"});
    terms.push_back({"Pressure", pressure.trace() / 3, "bar"});
    return energies;
}

double massOf(const Topology& topology)
{
    double mass = 0;
    for (const Atom& atom : topology.atoms)
        mass += atom.mass;
    return mass;
}

void observeBox(Energies& energies, const BoxMotion& motion, const BarostatSettings& settings, double mass)
{
    const double total = std::ranges::find(energies.terms, "Total Energy", &EnergyTerm::name)->value;
    const double work = motion.box.volume() * dot(settings.pressure, {1, 1, 1}) / (3 * barPerPressureUnit);
    energies.boxTerms = sizeTerms(motion.box, mass);
    energies.boxTerms.insert(energies.boxTerms.end(), {{"pV", work}, {"Enthalpy", total + work}});
    if (settings.kind == BarostatKind::ParrinelloRahman)
        energies.boxVelocities = {{"Box-Vel-XX", motion.growth.x, "nm/ps"},
                                  {"Box-Vel-YY", motion.growth.y, "nm/ps"},
                                  {"Box-Vel-ZZ", motion.growth.z, "nm/ps"}};
}

std::vector<EnergyTerm> observeThermostat(const Thermostat& thermostat, const ThermostatSettings& settings,
                                          std::int64_t step)
{
    const bool needsBaths =
        settings.kind == ThermostatKind::NoseHoover ? settings.reportsFriction : thermostat.actsAt(step);
    return bathTerms(settings, needsBaths ? thermostat.baths() : std::vector<Bath>());
}

std::vector<EnergyTerm> observeGroups(const StepSums& sums, std::span<const std::string> groups)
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
            const GroupPairEnergy near = sums.pairs.byGroup[pair];
            const GroupPairEnergy far =
                sums.mesh.excluded.byGroup.empty() ? GroupPairEnergy{} : sums.mesh.excluded.byGroup[pair];
            add("SR", {near.coulomb + far.coulomb, near.lennardJones + far.lennardJones});
            if (!sums.bonded.pairs14.empty()) add("14", sums.bonded.pairs14[pair]);
        }
    return terms;
}

Energies observePotential(StepSums sums, const RunInput& input, const DispersionTail& tail,
                          const Frame& frame)
{
    sums.kinetic.byGroup.resize(input.settings.thermostat.groups.size());
    std::vector<EnergyTerm> terms = observe(sums, input, tail, frame.box).terms;
    terms.erase(std::ranges::find(terms, "Potential", &EnergyTerm::name) + 1, terms.end());
    Energies energies{.step = frame.step,
                      .time = frame.time,
                      .terms = std::move(terms),
                      .groupEnergies = observeGroups(sums, input.topology.energyGroups)};
    if (input.settings.barostat.kind != BarostatKind::None)
        energies.boxTerms = sizeTerms(frame.box, massOf(input.topology));
    return energies;
}

Energies foreseeEnergies(const RunInput& input)
{
    const Topology& topology = input.topology;
    const RunSettings& settings = input.settings;
    const BondedSlots slots = bondedSlotsOf(topology);
    StepSums sums;
    for (const std::string& name : slots.potentials)
        sums.bonded.terms.push_back({name});
    if (slots.groupPairCount > 0)
        sums.bonded.terms.insert(sums.bonded.terms.end(), {{"LJ-14"}, {"Coulomb-14"}});
    for (const std::string& name : slots.restraints)
        sums.bonded.restraints.push_back({name});
    sums.bonded.pairs14.resize(slots.groupPairCount);
    sums.pairs.byGroup.resize(groupPairCount(static_cast<int>(topology.energyGroups.size())));
    sums.kinetic.byGroup.resize(settings.thermostat.groups.size());

    const DispersionTail noTail(topology, settings.nonbonded, DispersionCorrection::None);
    Energies energies = observe(sums, input, noTail, input.start.box);
    if (settings.barostat.kind != BarostatKind::None)
        observeBox(energies, {input.start.box}, settings.barostat, 0);
    energies.groupEnergies = observeGroups(sums, topology.energyGroups);
    energies.thermostatTerms = bathTerms(settings.thermostat, {});
    return energies;
}

} // namespace quadrille

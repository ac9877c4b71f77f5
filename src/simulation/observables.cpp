#include "simulation/observables.h"

#include "core/units.h"

namespace quadrille {
namespace {

double temperatureOf(const Tensor& kinetic, double degreesOfFreedom)
{
    return degreesOfFreedom > 0 ? 2 * kinetic.trace() / (degreesOfFreedom * boltzmann) : 0;
}

} // namespace

Energies observe(const StepSums& sums, const RunSettings& settings, const DispersionTail& tail, double volume)
{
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
                      sums.kinetic.constraintVirial;
    energies.pressure = (2 * barPerPressureUnit / volume) * (kinetic - energies.virial);

    const bool hasTail = settings.dispersionCorrection != DispersionCorrection::None;
    std::vector<EnergyTerm>& terms = energies.terms;
    terms = sums.bonded.terms;
    terms.push_back({"LJ (SR)", sums.pairs.lennardJones});
    if (hasTail) terms.push_back({"Disper. corr.", tail.energy(volume)});
    terms.push_back({"Coulomb (SR)", sums.pairs.coulomb});

    double potential = 0;
    for (const EnergyTerm& term : terms)
        potential += term.value;
    const double total = potential + kinetic.trace();
    terms.push_back({"Potential", potential});
    terms.push_back({"Kinetic En.", kinetic.trace()});
    terms.push_back({"Total Energy", total});
    if (settings.thermostat.kind != ThermostatKind::None)
        terms.push_back({"Conserved En.", total - sums.kinetic.heat});
    terms.push_back({"Temperature", temperatureOf(kinetic, degreesOfFreedom), "K"});
    if (hasTail) terms.push_back({"Pres. DC", tail.pressure(volume), "bar"});
    terms.push_back({"Pressure", energies.pressure.trace() / 3, "bar"});
    return energies;
}

} // namespace quadrille

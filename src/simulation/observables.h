// From the sums that kernels make to the energies, temperature and pressure that users see.
#pragma once

#include "dynamics/barostat.h"
#include "dynamics/thermostat.h"
#include "ewald/mesh.h"
#include "listed/bonded.h"
#include "nbnxm/nonbonded.h"
#include "nbnxm/potential/dispersion_correction.h"

namespace quadrille {

struct StepSums {
    PairEnergies pairs;
    BondedEnergies bonded;
    Tensor siteVirial; ///< kJ/mol
    KineticEnergies kinetic;
    double thermostat = 0; ///< kJ/mol, its part of the conserved energy
    BoxMotion barostat;
    MeshEnergies mesh;
};

/// Leaves to the caller the step, the time, and what the functions below give.
Energies observe(const StepSums& sums, const RunInput& input, const DispersionTail& tail, const Box& box);

/// In u.
double massOf(const Topology& topology);

/// Adds the terms of a barostat to the others.
void observeBox(Energies& energies, const BoxMotion& motion, const BarostatSettings& settings, double mass);

/// For Energies::thermostatTerms, right after this step. It may wait for the device.
std::vector<EnergyTerm> observeThermostat(const Thermostat& thermostat, const ThermostatSettings& settings,
                                          std::int64_t step);

/// For Energies::groupEnergies, given the names of the energy groups.
std::vector<EnergyTerm> observeGroups(const StepSums& sums, std::span<const std::string> groups);

/// For a frame that is only evaluated: the terms up to "Potential", their parts between groups, and the size
/// of the box if the input has a barostat.
Energies observePotential(StepSums sums, const RunInput& input, const DispersionTail& tail,
                          const Frame& frame);

/// The terms that each step of this run will report, before it has begun. Their values mean nothing.
Energies foreseeEnergies(const RunInput& input);

} // namespace quadrille

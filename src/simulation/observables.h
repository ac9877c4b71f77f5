// From the sums that kernels make to the energies, temperature and pressure that users see.
#pragma once

#include "dynamics/barostat.h"
#include "ewald/mesh.h"
#include "listed/bonded.h"
#include "nbnxm/dispersion_correction.h"
#include "nbnxm/nonbonded.h"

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

/// Leaves the step and time to the caller. `volume` is in nm^3.
Energies observe(const StepSums& sums, const RunSettings& settings, const DispersionTail& tail,
                 double volume);

/// In u.
double massOf(const Topology& topology);

/// For Energies::boxTerms, given the others.
std::vector<EnergyTerm> observeBox(const Energies& energies, const BoxMotion& motion,
                                   const BarostatSettings& settings, double mass);

/// For Energies::groupEnergies, given the names of the energy groups.
std::vector<EnergyTerm> observeGroups(const StepSums& sums, std::span<const std::string> groups);

/// Only the terms up to "Potential", and their parts between groups.
Energies observePotential(StepSums sums, const RunInput& input, const DispersionTail& tail,
                          const Frame& frame);

} // namespace quadrille

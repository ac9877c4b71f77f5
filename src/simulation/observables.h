// From the sums that kernels make to the energies, temperature and pressure that users see.
#pragma once

#include "dynamics/kinetics.h"
#include "listed/bonded.h"
#include "nbnxm/dispersion_correction.h"
#include "nbnxm/nonbonded.h"

namespace quadrille {

struct StepSums {
    PairEnergies pairs;
    BondedEnergies bonded;
    Tensor siteVirial; ///< kJ/mol
    KineticEnergies kinetic;
};

/// Leaves the step and time to the caller. `volume` is in nm^3.
Energies observe(const StepSums& sums, const RunSettings& settings, const DispersionTail& tail,
                 double volume);

} // namespace quadrille

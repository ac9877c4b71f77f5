// From the sums that kernels make to the energies, temperature and pressure that users see.
#pragma once

#include "context/context.h"
#include "dynamics/coupling/coupling.h"

namespace quadrille {

/// Leaves the step and the time to the caller. `motion.barostat.box` is the step's, with or without a
/// barostat.
Energies observe(const PotentialEnergy& potential, MotionReport motion, const RunInput& input);

/// For a frame that is only evaluated: the terms up to "Potential", their parts between groups, and the size
/// of the box if the input has a barostat.
Energies observePotential(const PotentialEnergy& potential, const RunInput& input, const Frame& frame);

/// The terms that each step of this run will report, before it has begun. Their values mean nothing.
Energies foreseeEnergies(const RunInput& input);

} // namespace quadrille

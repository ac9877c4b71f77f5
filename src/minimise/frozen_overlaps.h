// Frozen atoms that overlap can never part, and their repulsion may be more than a device's sums hold. It is
// also constant, so a minimisation excludes such pairs on the device, and adds their energy on the host.
#pragma once

#include "context/overlaps.h"
#include "forces/potential_energy.h"

namespace quadrille {

/// Whether the overlap is between atoms that can't move, and is too weak to overflow a sum.
bool isHarmless(const Overlap& overlap, const Topology& topology);

/// Adds those pairs to the exclusions, and lists them in MinimiserSettings::frozenOverlaps.
void setAsideFrozenOverlaps(RunInput& input);

/// What their exclusion takes from the pair energies and the virial.
PotentialEnergy energyOfFrozenOverlaps(const RunInput& input);

} // namespace quadrille

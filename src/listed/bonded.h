#pragma once

#include "forces/provider.h"

namespace quadrille {

/// Bonds, angles, dihedrals, CMAP, 1-4 pairs and restraints. Of the nonbonded settings only epsilon-r
/// matters: 1-4 pairs have no cut-off, reaction field or modifier.
extern const ForceKind listedForces;

/// Its ForceKind::addToSample, which computes only the terms that the sampled atoms are in.
void sampleListedForces(const RunInput& input, ForceSample& sample);

} // namespace quadrille

#pragma once

#include "forces/provider.h"

namespace quadrille {

/// The long-range part of smooth PME and of LJ-PME. docs/pme.md describes it.
extern const ForceKind meshForces;

/// The pair kernels correct the mesh for the excluded pairs within the cut-off. This does so beyond it, for
/// those that the topology lists as Interaction::LooseExclusion.
extern const ForceKind looseExclusionForces;

} // namespace quadrille

// The terms of an Ewald sum that depend on the dipole: epsilon-surface and 3dc. See docs/slabs.md.
#pragma once

#include "forces/provider.h"

namespace quadrille {

extern const ForceKind dipoleForces;

} // namespace quadrille

// The walls of a slab, and the watch that keeps its atoms away from their images along z. See docs/slabs.md.
#pragma once

#include "forces/provider.h"

namespace quadrille {

extern const ForceKind wallForces;

} // namespace quadrille

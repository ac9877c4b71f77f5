#pragma once

#include "forces/provider.h"

namespace quadrille {

/// The pairs, bonded terms and restraints that differ between the states A and B, which the other providers
/// leave out. It must follow `listedForces`, whose energy terms it adds to.
extern const ForceKind perturbedForceKind;

} // namespace quadrille

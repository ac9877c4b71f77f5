#pragma once

#include "forces/provider.h"

namespace quadrille {

/// Potentials and constraints on coordinates between centres of mass. See docs/pulling.md.
extern const ForceKind pullForces;

} // namespace quadrille

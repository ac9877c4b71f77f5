#pragma once

#include "forces/provider.h"

namespace quadrille {

/// The force q E(t) on each charge, virtual sites included. In a periodic box it is the gradient of no
/// energy, so as in GROMACS it has neither an energy term nor a virial.
extern const ForceKind electricField;

} // namespace quadrille

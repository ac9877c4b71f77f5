#pragma once

#include "forces/provider.h"

namespace quadrille {

/// AWH's biases, on pull coordinates and on lambda. It must follow the pull code, which passes its forces on
/// to the atoms. docs/awh.md describes it.
extern const ForceKind awhForces;

} // namespace quadrille

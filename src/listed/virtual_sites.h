#pragma once

#include "forces/provider.h"

namespace quadrille {

/// Massless particles whose positions follow from those of others, which may be sites too. Each is placed in
/// the periodic image of the first atom that it is built on, and its force is left zero once it is spread.
/// Adopting throws InputError if a site is defined twice, or depends on itself.
extern const ForceKind virtualSites;

} // namespace quadrille

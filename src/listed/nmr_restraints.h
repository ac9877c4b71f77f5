#pragma once

#include "forces/provider.h"

namespace quadrille {

/// Those of core/nmr_restraints.h. The atoms of a restraint may be any distance apart, and on any ranks.
extern const ForceKind distanceRestraints, orientationRestraints;

} // namespace quadrille

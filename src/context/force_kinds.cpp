#include "context/context.h"
#include "external/externals.h"
#include "forces/kinds.h"
#include "nbnxm/potential/dispersion_correction.h"

namespace quadrille {

/// A new force is registered here. Forces are rounded as they are added, so a change in
/// their order changes the bits of trajectories.
ForceKinds allForces()
{
    return {&shortRangeForces, &listedForces, &perturbedForceKind,   &looseExclusionForces,  &meshForces,
            &dipoleForces,     &wallForces,   &dispersionCorrection, &virtualSites,          &electricField,
            &pullForces,       &awhForces,    &distanceRestraints,   &orientationRestraints, &externalForces};
}

} // namespace quadrille

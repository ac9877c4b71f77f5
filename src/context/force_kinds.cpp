#include "alchemy/alchemy.h"
#include "applied/electric_field.h"
#include "applied/walls.h"
#include "awh/awh.h"
#include "context/context.h"
#include "ewald/dipole.h"
#include "ewald/mesh.h"
#include "external/externals.h"
#include "listed/bonded.h"
#include "listed/nmr_restraints.h"
#include "listed/virtual_sites.h"
#include "nbnxm/potential/dispersion_correction.h"
#include "pull/pull.h"

namespace quadrille {

/// A new force is registered here, and nowhere else. Forces are rounded as they are added, so a change in
/// their order changes the bits of trajectories.
ForceKinds allForces()
{
    return {&shortRangeForces, &listedForces, &perturbedForceKind,   &looseExclusionForces,  &meshForces,
            &dipoleForces,     &wallForces,   &dispersionCorrection, &virtualSites,          &electricField,
            &pullForces,       &awhForces,    &distanceRestraints,   &orientationRestraints, &externalForces};
}

} // namespace quadrille

// What every kernel of the leap-frog step shares. The step is
//   v(t + dt/2) = v(t - dt/2) + dt F(t)/m + pull/(m dt),    x(t + dt) = x(t) + dt v(t + dt/2),
// where an atom's pull, in u nm, is its mass times the distance that constraints move it. Constraints are
// solved on separations and never on positions, so their accuracy does not depend on the size of the box.
// Each velocity's w holds the atom's inverse mass, in 1/u.
#pragma once

#include "dynamics/kernels/tally.h"
#include "gpu_utils/kernels/status.h"

BEGIN_KERNELS

STRUCT(Stride)
{
    Int64 settledStep;   ///< from which on a network that stays off its lengths is a fault
    float dt, inverseDt; ///< ps, 1/ps; negative for a step back in time
    float topSpeed2;     ///< nm^2/ps^2; a faster atom is a fault
    float topStretch;    ///< a constraint that LINCS leaves at over this many times its length is a fault
    float leastCosine;   ///< a constraint that turns further in the step is recorded; none if it is below -1
    int lincsOrder, lincsIterations;
    int wantsVirial;
    float stamp; ///< left in the w of each position that moves: see wasMovedIn
    float padding;
};

FUNCTION Float4 kick(Stride stride, Float4 velocity, Float4 force)
{
    return withW(xyz(velocity) + (stride.dt * velocity.w) * xyz(force), velocity.w);
}

FUNCTION Float4 applyPull(Stride stride, Float4 velocity, Float3 pull)
{
    return withW(xyz(velocity) + (stride.inverseDt * velocity.w) * pull, velocity.w);
}

FUNCTION Float4 drift(Stride stride, Float3 position, Float4 velocity)
{
    return withW(position + stride.dt * xyz(velocity), stride.stamp);
}

/// What the separation `before` of two atoms becomes if they drift with these velocities.
FUNCTION Float3 separationAfter(Stride stride, Float3 before, Float4 from, Float4 to)
{
    return before + stride.dt * (xyz(to) - xyz(from));
}

/// False for NaN too.
FUNCTION int isPlausible(Stride stride, Float4 velocity)
{
    return dot(xyz(velocity), xyz(velocity)) < stride.topSpeed2;
}

/// What to blame for a kicked velocity that is not plausible.
FUNCTION int causeOfSpeed(Stride stride, Float4 velocity, Float4 force)
{
    const Float4 atRest = makeFloat4(0, 0, 0, velocity.w);
    return isPlausible(stride, kick(stride, atRest, force)) ? positionFault : forceFault;
}

/// Adds -1/2 r (x) F, for the force pull/dt^2 on the far end of a constraint `bond` and its opposite on the
/// near end.
FUNCTION SymmetricTensor addPullVirial(SymmetricTensor virial, Stride stride, Float3 bond, Float3 pull)
{
    return addOuter(virial, (-0.5F * stride.inverseDt * stride.inverseDt) * bond, pull);
}

END_KERNELS

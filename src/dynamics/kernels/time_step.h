// What every kernel of the leap-frog step shares. The step is
//   v(t + dt/2) = v(t - dt/2) + dt F(t)/m + correction/(m dt),    x(t + dt) = x(t) + dt v(t + dt/2),
// where an atom's correction, in u nm, is its mass times the distance that constraints move it. Constraints
// are solved on separations and never on positions, so their accuracy does not depend on the size of the box.
// Each velocity's w holds the atom's inverse mass, in 1/u.
#pragma once

#include "dynamics/kernels/fused_vectors.h"
#include "dynamics/kernels/tally.h"
#include "gpu_utils/kernels/status.h"

BEGIN_KERNELS

STRUCT(TimeStep)
{
    Int64 settledStep;   ///< from which on a network that stays off its lengths is a fault
    float dt, inverseDt; ///< ps, 1/ps; negative for a step back in time
    float topSpeed2;     ///< nm^2/ps^2; a faster atom is a fault
    float topStretch;    ///< a constraint that LINCS leaves at over this many times its length is a fault
    float leastCosine;   ///< a constraint that turns further in the step is recorded; none if it is below -1
    int lincsOrder, lincsIterations;
    int wantsVirial;
    float stamp;      ///< left in the w of each position that moves: see wasMovedIn
    int staysInPlace; ///< only the velocities change
    int projects;     ///< LINCS aims at the present lengths: see Constraints::project
    int padding;
};

FUNCTION Float4 kick(TimeStep step, Float4 velocity, Float4 force)
{
    return withW(plusScaled(xyz(velocity), step.dt * velocity.w, xyz(force)), velocity.w);
}

FUNCTION Float4 correct(TimeStep step, Float4 velocity, Float3 correction)
{
    return withW(plusScaled(xyz(velocity), step.inverseDt * velocity.w, correction), velocity.w);
}

FUNCTION Float4 drift(TimeStep step, Float3 position, Float4 velocity)
{
    return step.staysInPlace ? withW(position, 0)
                             : withW(plusScaled(position, step.dt, xyz(velocity)), step.stamp);
}

/// What the separation `before` of two atoms becomes if they drift with these velocities.
FUNCTION Float3 separationAfter(TimeStep step, Float3 before, Float4 from, Float4 to)
{
    return plusScaled(before, step.dt, xyz(to) - xyz(from));
}

/// False for NaN too.
FUNCTION int isPlausible(TimeStep step, Float4 velocity)
{
    return fusedDot(xyz(velocity), xyz(velocity)) < step.topSpeed2;
}

/// What to blame for a kicked velocity that is not plausible.
FUNCTION int causeOfSpeed(TimeStep step, Float4 velocity, Float4 force)
{
    const Float4 atRest = makeFloat4(0, 0, 0, velocity.w);
    return isPlausible(step, kick(step, atRest, force)) ? positionFault : forceFault;
}

/// Adds -1/2 r (x) F, for the force correction/dt^2 on the far end of a constraint `bond` and its opposite on
/// the near end.
FUNCTION SymmetricTensor addConstraintVirial(SymmetricTensor virial, TimeStep step, Float3 bond,
                                             Float3 correction)
{
    return addOuter(virial, (-0.5F * step.inverseDt * step.inverseDt) * bond, correction);
}

/// A constraint's length in state A, and what it gains on the way to B. In nm.
STRUCT(LengthEnds)
{
    float inA, growth;
};

/// The derivative of the energy by lambda, for a constraint whose correction pushes its far end out by `g`.
FUNCTION void addConstraintSlope(GLOBAL Int64* totals, TimeStep step, LengthEnds ends, float g)
{
    if (ends.growth != 0)
        addToTotal(totals, constraintSlopeSlot, step.inverseDt * step.inverseDt * g * ends.growth);
}

END_KERNELS

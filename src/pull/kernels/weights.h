// How a centre depends on each of its atoms, and so how they share a force on it.
#pragma once

#include "gpu_utils/kernels/elementary.h"
#include "gpu_utils/kernels/nearest_image.h"
#include "pull/kernels/layout.h"

BEGIN_KERNELS

FUNCTION float componentAlong(int oneAxis, Float3 v)
{
    return oneAxis == 1 ? v.x : oneAxis == 2 ? v.y : v.z;
}

FUNCTION Float3 heightsOf(PeriodicBox box)
{
    return makeFloat3(box.a.x, box.b.y, box.c.z);
}

/// The cosine and sine of a position along one axis, with the box as a full turn.
FUNCTION Float2 phaseOf(PeriodicBox box, int oneAxis, Float3 x)
{
    const float turns = componentAlong(oneAxis, x) / componentAlong(oneAxis, heightsOf(box));
    return pointOnCircle((UInt)roundToInt64(0x1p32F * (turns - floor(turns))));
}

/// An atom as a cylinder sees it.
STRUCT(InCylinder)
{
    float height, weight;
    Float3 slope; ///< the gradient of the weight
};

/// The weight is (1 - r^2/R^2)^2 within the radius R.
FUNCTION InCylinder placeInCylinder(PeriodicBox box, Float3 base, Float3 axis, float inverseRadius2, Float3 x)
{
    const Float3 d = nearestSeparation(box, base, x);
    const float height = dot(d, axis);
    const Float3 radial = d - height * axis;
    const float depth = max(1 - inverseRadius2 * dot(radial, radial), 0.0F);
    const InCylinder atom = {height, depth * depth, (-4 * depth * inverseRadius2) * radial};
    return atom;
}

/// The part of `centre->force` that falls to an atom at x, for each unit of its share.
FUNCTION Float3 forceOnMember(PeriodicBox box, GLOBAL const GroupPlan* plan, GLOBAL const Centre* centre,
                              float inverseRadius2, Float3 x)
{
    const Float3 force = xyz(centre->force);
    if (plan->kind == cosineCentre) {
        const Float2 phase = phaseOf(box, plan->axes, x);
        return (centre->shape.x * phase.x + centre->shape.y * phase.y) * force;
    }
    if (plan->kind != cylinderCentre) return force;
    const Float3 axis = xyz(centre->shape);
    const InCylinder atom = placeInCylinder(box, xyz(centre->anchor), axis, inverseRadius2, x);
    const float height = atom.height - dot(xyz(centre->offset), axis);
    return centre->shape.w * (atom.weight * force + (height * dot(force, axis)) * atom.slope);
}

/// From all the groups of one atom, whose memberships run from `first` to before `end`.
FUNCTION Float3 forceOnPulledAtom(PeriodicBox box, GLOBAL const Member* members, int first, int end,
                                  GLOBAL const GroupPlan* plans, GLOBAL const Centre* centres,
                                  float inverseRadius2, Float3 x)
{
    Float3 force = makeFloat3(0, 0, 0);
    for (int n = first; n < end; ++n) {
        const Member own = members[n];
        force += own.share * forceOnMember(box, plans + own.group, centres + own.group, inverseRadius2, x);
    }
    return force;
}

/// The image of the vector between two centres that is nearest to `expected`.
FUNCTION Float3 vectorBetween(PeriodicBox box, GLOBAL const Centre* from, GLOBAL const Centre* to,
                              Float3 extra, Float3 expected)
{
    const Float3 d =
        separation(box, xyz(from->anchor), xyz(to->anchor)) + (xyz(to->offset) - xyz(from->offset));
    return expected + nearestSeparation(box, expected, d + extra);
}

END_KERNELS

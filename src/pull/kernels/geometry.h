// From the centres to the value of each coordinate, and its gradient.
#pragma once

#include "gpu_utils/kernels/arctangent.h"
#include "pull/kernels/weights.h"

BEGIN_KERNELS

/// The nth vector of a coordinate, along its axes. The periodic geometry takes the image that the reference
/// expects.
FUNCTION Float3 vectorOf(PeriodicBox box, GLOBAL const CoordinatePlan* plan, int n,
                         GLOBAL const Centre* centres, float reference)
{
    const int place = 2 * n, from = plan->groups[place], to = plan->groups[place + 1];
    const Float3 fromOrigin = (float)((to == 0) - (from == 0)) * xyz(plan->origin);
    const Float3 expected = (plan->geometry == periodicGeometry ? reference : 0) * xyz(plan->direction);
    return partAlong(plan->axes, vectorBetween(box, centres + from, centres + to, fromOrigin, expected));
}

FUNCTION int axesOf(Float3 v)
{
    return (v.x != 0 ? 1 : 0) | (v.y != 0 ? 2 : 0) | (v.z != 0 ? 4 : 0);
}

/// The square of the shortest way from a point to an image of it, or a little less, as GROMACS takes it. A
/// vector with a direction only counts between the faces of the box that the direction crosses.
FUNCTION float squaredPeriod(PeriodicBox box, int axes, int hasDirection)
{
    const Float3 b = partAlong(axes, xyz(box.b)), c = partAlong(axes, xyz(box.c));
    const float x2 = box.a.x * box.a.x - (hasDirection ? box.b.x * box.b.x + box.c.x * box.c.x : 0);
    const float y2 = hasDirection ? box.b.y * box.b.y - box.c.y * box.c.y : dot(b, b);
    const float z2 = hasDirection ? box.c.z * box.c.z : dot(c, c);
    const float none = 1e30F;
    return min(axes & 1 ? x2 : none, min(axes & 2 ? y2 : none, axes & 4 ? z2 : none));
}

/// A coordinate would jump with its vectors, if one reached another image. AWH can make a direction periodic.
FUNCTION void watchLength(PeriodicBox box, GLOBAL const CoordinatePlan* plan, int n, Float3 vector,
                          Float3 direction, GLOBAL Trouble* trouble, Int64 step)
{
    const int geometry = plan->geometry;
    if (geometry == periodicGeometry || (geometry == directionGeometry && plan->type == externalPull)) return;
    const int hasDirection =
        geometry == directionGeometry || geometry == cylinderGeometry || geometry == relativeGeometry;
    const int axes = hasDirection ? axesOf(direction) : plan->axes;
    const Float3 part = partAlong(axes, vector);
    const float limit2 = 0.25F * NEAR_HALF_BOX * NEAR_HALF_BOX * squaredPeriod(box, axes, hasDirection);
    if (dot(part, part) > limit2 && limit2 > 0)
        noteTrouble(trouble, step, vectorTooLong, n, sqrt(dot(part, part)), sqrt(limit2));
}

/// Zero for a vector without length, along which no force can act.
FUNCTION float inverseOrZero(float x)
{
    return x > NEXT_TO_NOTHING ? 1 / x : 0;
}

FUNCTION float angleBetween(Float3 a, Float3 b, Float3* gradients)
{
    const Float3 normal = cross(a, b);
    const float area = sqrt(dot(normal, normal));
    gradients[0] = (-inverseOrZero(area * dot(a, a))) * cross(normal, a);
    gradients[1] = inverseOrZero(area * dot(b, b)) * cross(normal, b);
    return arctangent(area, dot(a, b));
}

/// About the second of three vectors, with IUPAC's sign.
FUNCTION float torsionOf(const Float3* vectors, Float3* gradients)
{
    const Float3 a = vectors[0], axis = vectors[1], b = vectors[2], m = cross(a, axis), n = cross(axis, b);
    const float length2 = dot(axis, axis), length = sqrt(length2);
    const float isDefined = min(dot(m, m), dot(n, n)) > 1e-7F * length2 ? 1 : 0;
    gradients[0] = (isDefined * length * inverseOrZero(dot(m, m))) * m;
    gradients[2] = (isDefined * length * inverseOrZero(dot(n, n))) * n;
    gradients[1] = (-inverseOrZero(length2)) * (dot(a, axis) * gradients[0] + dot(b, axis) * gradients[2]);
    return arctangent(length * dot(a, n), dot(m, n));
}

/// Returns the value, and sets the gradients by the vectors that the geometry has.
FUNCTION float valueOfGeometry(int geometry, Float3 direction, const Float3* vectors, Float3* gradients)
{
    if (geometry == dihedralGeometry) return torsionOf(vectors, gradients);
    if (geometry == angleGeometry || geometry == axisGeometry)
        return angleBetween(vectors[0], geometry == angleGeometry ? vectors[1] : direction, gradients);
    if (geometry == distanceGeometry) {
        const float length = sqrt(dot(vectors[0], vectors[0]));
        gradients[0] = inverseOrZero(length) * vectors[0];
        return length;
    }
    if (geometry == relativeGeometry) {
        const float inverseLength = inverseOrZero(sqrt(dot(vectors[1], vectors[1])));
        direction = inverseLength * vectors[1];
        gradients[1] = inverseLength * (vectors[0] - dot(vectors[0], direction) * direction);
    }
    gradients[0] = direction;
    return dot(vectors[0], direction);
}

END_KERNELS

// CMAP: MacKerell, Feig and Brooks, J. Comput. Chem. 25, 1400 (2004).
//
// A chain has four atoms, so a term on the atoms i, j, k, l, m is shared between two. The chain i, j, k, l
// looks at m, and takes the force of phi. The chain m, l, k, j looks at i, and takes that of psi, from the
// transposed map. Each counts half of the energy.
#pragma once

#include "listed/kernels/bonded_potentials.h"

BEGIN_KERNELS

/// A function of one variable, at one point.
STRUCT(ValueAndSlope)
{
    float value, slope;
};

/// At t, the cubic that has these values and slopes at 0 and 1.
FUNCTION ValueAndSlope hermiteCubic(float value0, float slope0, float value1, float slope1, float t)
{
    const float rise = value1 - value0;
    const float square = 3 * rise - 2 * slope0 - slope1, cube = slope0 + slope1 - 2 * rise;
    const ValueAndSlope at = {value0 + t * (slope0 + t * (square + t * cube)),
                              slope0 + t * (2 * square + 3 * t * cube)};
    return at;
}

/// Where an angle lies along one side of a map.
STRUCT(MapCell)
{
    int low, high;
    float fraction;
};

FUNCTION MapCell cellOfAngle(Dihedral angle, int width)
{
    const float place = (arctangent(angle.sine, angle.cosine) * (0.5F / HALF_TURN) + 0.5F) * (float)width;
    const int low = max(0, min(roundToInt(floor(place)), width - 1));
    const MapCell cell = {low, low + 1 == width ? 0 : low + 1, place - (float)low};
    return cell;
}

/// The map's first point among `points`, and its width. A point holds V, and its derivatives by the chain's
/// own angle, by the other and by both, all per cell. `nextLink` leads from the chain's last atom to the
/// fifth.
FUNCTION float halfCorrectionMap(Chain* chain, GLOBAL const float* p, Float3 nextLink,
                                 GLOBAL const Float4* points)
{
    const int width = (int)parameter(p, 1);
    GLOBAL const Float4* map = points + (int)parameter(p, 0);
    Chain next = *chain;
    next.b1 = chain->b2;
    next.b2 = chain->b3;
    next.b3 = nextLink;
    const Dihedral phi = dihedralOf(chain);
    const MapCell own = cellOfAngle(phi, width), other = cellOfAngle(dihedralOf(&next), width);

    // Along the other angle first, which gives V and its slope at both ends of the cell's own side.
    const Float4 a = map[own.low * width + other.low], b = map[own.low * width + other.high];
    const Float4 c = map[own.high * width + other.low], d = map[own.high * width + other.high];
    const float u = other.fraction;
    const ValueAndSlope at = hermiteCubic(
        hermiteCubic(a.x, a.z, b.x, b.z, u).value, hermiteCubic(a.y, a.w, b.y, b.w, u).value,
        hermiteCubic(c.x, c.z, d.x, d.z, u).value, hermiteCubic(c.y, c.w, d.y, d.w, u).value, own.fraction);
    addDihedralForces(chain, phi, at.slope * (float)width * (0.5F / HALF_TURN));
    return 0.5F * at.value;
}

END_KERNELS

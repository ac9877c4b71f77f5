// On a reproducible device the pair kernels take coordinates as 32-bit integers. Adding box vectors to those
// is exact, so a displacement does not depend on the images that its atoms were sorted in, nor on which of
// them lists the other.
//
// They travel as the bits of a Float4's x, y and z. The w of a position is its charge, and that of a shift
// the unit in nm.
#pragma once

#include "gpu_utils/kernels/periodic_box.h"
#include "nbnxm/kernels/pair_constants.h"

BEGIN_KERNELS

/// The cut-off is at most this many units. If the i-atoms of a row are less than as many from its first, then
/// a float holds the offset from that atom of all that is in range, and so each displacement, exactly.
#define NEARBY_UNITS 0x1.ffp22F

/// In nm. Up to a cut-off of nearly 2 nm it is the spacing of floats from 2 to 4, so that most positions are
/// not rounded at all.
FUNCTION float leastCoordinateUnit(float cutoff)
{
    float unit = 0x1p-22F;
    while (NEARBY_UNITS * unit < cutoff)
        unit *= 2;
    return unit;
}

STRUCT(FixedBox)
{
    float unit, scale; ///< a power of two in nm, and its inverse
    UInt ax, bx, by, cx, cy, cz;
};

/// The unit leaves room for twice the box's greatest height, either way.
FUNCTION FixedBox fixedBoxOf(PeriodicBox box, float leastUnit)
{
    const UInt exponent = bitsOfFloat(max(box.a.x, max(box.b.y, box.c.z))) >> 23;
    const float unit = max(floatOfBits((exponent - 29) << 23), leastUnit);
    const float scale = floatOfBits((254U << 23) - bitsOfFloat(unit));
    const FixedBox fixed = {unit,
                            scale,
                            (UInt)roundToInt(box.a.x * scale),
                            (UInt)roundToInt(box.b.x * scale),
                            (UInt)roundToInt(box.b.y * scale),
                            (UInt)roundToInt(box.c.x * scale),
                            (UInt)roundToInt(box.c.y * scale),
                            (UInt)roundToInt(box.c.z * scale)};
    return fixed;
}

/// x moved by whole box vectors, modulo 2^32.
FUNCTION Float4 fixedPosition(FixedBox box, Float3 x, Float3 images, float w)
{
    const UInt a = (UInt)(int)images.x, b = (UInt)(int)images.y, c = (UInt)(int)images.z;
    return makeFloat4(floatOfBits((UInt)roundToInt64(x.x * box.scale) + a * box.ax + b * box.bx + c * box.cx),
                      floatOfBits((UInt)roundToInt64(x.y * box.scale) + b * box.by + c * box.cy),
                      floatOfBits((UInt)roundToInt64(x.z * box.scale) + c * box.cz), w);
}

FUNCTION Float4 fixedShifted(Float4 position, Float4 shift)
{
    return makeFloat4(floatOfBits(bitsOfFloat(position.x) + bitsOfFloat(shift.x)),
                      floatOfBits(bitsOfFloat(position.y) + bitsOfFloat(shift.y)),
                      floatOfBits(bitsOfFloat(position.z) + bitsOfFloat(shift.z)), position.w);
}

/// `to - from`, in units.
FUNCTION Float3 fixedSeparation(Float4 from, Float4 to)
{
    return makeFloat3((float)(int)(bitsOfFloat(to.x) - bitsOfFloat(from.x)),
                      (float)(int)(bitsOfFloat(to.y) - bitsOfFloat(from.y)),
                      (float)(int)(bitsOfFloat(to.z) - bitsOfFloat(from.z)));
}

/// An i-atom's offset from the first of its cluster, in nm. If it is not nearby, x is not a number, which
/// sends the row the slow way. An atom that `isInert`, such as that of an unused slot, may be anywhere.
FUNCTION Float3 offsetInCluster(Float4 first, Float4 own, float unit, int isInert)
{
    Float3 d = fixedSeparation(first, own);
    if (!isInert && max(fabs(d.x), max(fabs(d.y), fabs(d.z))) > NEARBY_UNITS) d.x = NOT_A_NUMBER;
    return unit * d;
}

/// For searching and pruning.
FUNCTION Float4 floatPosition(Float4 fixed, float unit)
{
    return withW(unit * fixedSeparation(makeFloat4(0, 0, 0, 0), fixed), fixed.w);
}

END_KERNELS

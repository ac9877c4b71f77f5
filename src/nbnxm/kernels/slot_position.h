// What the kernels that follow the atoms write to a slot, and to the shifts.
#pragma once

#include "nbnxm/kernels/fixed_coordinates.h"
#include "nbnxm/kernels/list_layout.h"

BEGIN_KERNELS

FUNCTION Float4 shiftVector(PeriodicBox box, int shift)
{
    return withW(translate(box, makeFloat3(0, 0, 0), imagesOfShift(shift)), 0);
}

/// With its charge.
FUNCTION Float4 sortedImage(PeriodicBox box, Float4 position, Float4 imagesAndCharge)
{
    return withW(translate(box, xyz(position), xyz(imagesAndCharge)), imagesAndCharge.w);
}

/// The same on a reproducible device, which also gets the `fixed` coordinates. An atom that has run out of
/// their range stays so, for the lists' watch to see.
FUNCTION Float4 fixedImage(PeriodicBox box, FixedBox fixedBox, Float4 position, Float4 imagesAndCharge,
                           GLOBAL Float4* fixed)
{
    const Float3 x = xyz(position);
    const Float4 image = sortedImage(box, position, imagesAndCharge);
    const float range = 0x1.ep30F * fixedBox.unit;
    const int fits = fabs(image.x) < range && fabs(image.y) < range && fabs(image.z) < range &&
                     dot(x, x) < FAR_AWAY * FAR_AWAY;
    const Float4 own =
        fits ? fixedPosition(fixedBox, x, xyz(imagesAndCharge), image.w) : makeFloat4(0, 0, 0, 0);
    *fixed = own;
    return fits ? floatPosition(own, fixedBox.unit) : image;
}

FUNCTION Float4 fixedShift(FixedBox box, int shift)
{
    return fixedPosition(box, makeFloat3(0, 0, 0), imagesOfShift(shift), box.unit);
}

FUNCTION void prefetchAfter(int slot, int slotCount, GLOBAL const Float4* positions,
                            GLOBAL const int* atomInSlot, GLOBAL const Float4* bySlot)
{
    const int later = slot + 48;
    if (!ON_HOST || later >= slotCount) return;
    PREFETCH(positions + max(atomInSlot[later], 0), 0);
    PREFETCH(bySlot + later, 1);
}

END_KERNELS

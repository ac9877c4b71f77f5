// The groups that an atom is in, packed into one int. GROMACS has at most 256 of each kind.
#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

// clang-format off
FUNCTION int makeTraits(int bath, int comGroup, int frozenAxes) { return bath | comGroup << 12 | frozenAxes << 24; }
FUNCTION int bathOf(int traits) { return traits & 0xFFF; }
FUNCTION int comGroupOf(int traits) { return traits >> 12 & 0xFFF; }
FUNCTION int frozenAxesOf(int traits) { return traits >> 24; }
// clang-format on

/// `moved` along the free axes, and `held` along the frozen ones.
FUNCTION Float3 unlessFrozen(int frozenAxes, Float3 moved, Float3 held)
{
    return makeFloat3((frozenAxes & 1) != 0 ? held.x : moved.x, (frozenAxes & 2) != 0 ? held.y : moved.y,
                      (frozenAxes & 4) != 0 ? held.z : moved.z);
}

FUNCTION Float3 freePart(int frozenAxes, Float3 a)
{
    return unlessFrozen(frozenAxes, a, makeFloat3(0, 0, 0));
}

END_KERNELS

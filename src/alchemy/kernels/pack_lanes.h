// A GPU's thread works on one pair of a pack, and a CPU's on all of them at once.
#pragma once

#include "alchemy/kernels/layout.h"
#include "nbnxm/kernels/scalar_potential.h"

#if ON_HOST
#include "alchemy/kernels/host_lanes.h"

#define BEGIN_PACKED_KERNELS namespace quadrille::packed {
#else
#define BEGIN_PACKED_KERNELS

// clang-format off
FUNCTION Mask maskOf(int isSet) { return isSet; }
FUNCTION int isAnywhere(Mask mask) { return mask; }
FUNCTION float bitsLessSixthOf(UInt bits, float x) { return floatOfBits(bits - (int)((float)(int)bitsOfFloat(x) * (1.0F / 6))); }
FUNCTION float loadLanes(GLOBAL const float* first) { return *first; }
/// As loadLanes, from an item's own array.
FUNCTION float joinLanes(const float* values) { return values[0]; }
FUNCTION float inLane(float x, int lane) { return x; }
// clang-format on
#endif

BEGIN_PACKED_KERNELS

enum { pairsOfItem = ON_HOST ? packSize : 1, itemsOfPack = packSize / pairsOfItem };

END_KERNELS

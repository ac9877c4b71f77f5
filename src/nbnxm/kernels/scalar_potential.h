// The pair potential for one pair at a time.
#pragma once

#include "nbnxm/kernels/list_layout.h"
#include "nbnxm/kernels/pair_constants.h"

BEGIN_KERNELS

// NOLINTBEGIN(modernize-use-using): OpenCL C reads this too
typedef float Real;
typedef int Mask;
// NOLINTEND(modernize-use-using)

// clang-format off
FUNCTION float mulSub(float a, float b, float c) { return mulAdd(a, b, -c); }
FUNCTION float negMulAdd(float a, float b, float c) { return mulAdd(-a, b, c); }
FUNCTION float positivePart(float x) { return fmax(x, 0.0F); }
FUNCTION float magnitude(float x) { return fabs(x); }
FUNCTION float onlyWhere(Mask mask, float x) { return mask ? x : 0; }
FUNCTION float either(Mask mask, float x, float otherwise) { return mask ? x : otherwise; }
FUNCTION Mask both(Mask a, Mask b) { return a && b; }
FUNCTION float bitsLessHalfOf(UInt bits, float x) { return floatOfBits(bits - (bitsOfFloat(x) >> 1)); }
// clang-format on

#include "nbnxm/kernels/pair_potential.h"

#include "nbnxm/kernels/exact_pair.h"

END_KERNELS

// On a CPU, the pairs of a pack are the lanes of one vector. This is what pair_potential.h needs of those.
#pragma once

#include "alchemy/kernels/layout.h"

#include <array>
#include <bit>

namespace quadrille::packed {

using Floats [[gnu::vector_size(packSize * sizeof(float))]] = float;
using Ints [[gnu::vector_size(packSize * sizeof(int))]] = int;

struct Mask {
    Ints lanes;
};

/// Only a copy of its lanes may be indexed. GCC would otherwise keep it in memory, with any struct that holds
/// it, and copy it in halves, which stalls the next load.
struct Real {
    Real() = default;
    /// As an integer, since GCC would fill the lanes with a float one at a time.
    FUNCTION Real(float x) // NOLINT(google-explicit-constructor)
        : lanes((Floats)(std::bit_cast<int>(x) + Ints{}))
    {
    }
    FUNCTION explicit Real(Floats x) : lanes(x) {}
    Floats lanes;
};

/// Rounded once, as on a GPU. Vectors have no such operator, but the compiler makes one instruction of this.
FUNCTION Real mulAdd(Real a, Real b, Real c)
{
    const Floats x = a.lanes, y = b.lanes, z = c.lanes;
    Floats sum;
#pragma omp simd
    for (int lane = 0; lane < packSize; ++lane)
        sum[lane] = std::fma(x[lane], y[lane], z[lane]);
    return Real(sum);
}

// clang-format off
FUNCTION Real operator+(Real a, Real b) { return Real(a.lanes + b.lanes); }
FUNCTION Real operator-(Real a, Real b) { return Real(a.lanes - b.lanes); }
FUNCTION Real operator*(Real a, Real b) { return Real(a.lanes * b.lanes); }
FUNCTION Real operator/(Real a, Real b) { return Real(a.lanes / b.lanes); }
FUNCTION Mask operator<(Real a, Real b) { return {a.lanes < b.lanes}; }
FUNCTION Real mulSub(Real a, Real b, Real c) { return mulAdd(a, b, Real(-c.lanes)); }
FUNCTION Real negMulAdd(Real a, Real b, Real c) { return mulAdd(Real(-a.lanes), b, c); }
FUNCTION Real either(Mask mask, Real x, Real otherwise) { return Real(mask.lanes < 0 ? x.lanes : otherwise.lanes); }
FUNCTION Real onlyWhere(Mask mask, Real x) { return Real((Floats)(mask.lanes & (Ints)x.lanes)); }
FUNCTION Real positivePart(Real x) { return onlyWhere(0.0F < x, x); }
FUNCTION Real magnitude(Real x) { return Real((Floats)((Ints)x.lanes & 0x7FFFFFFF)); }
FUNCTION Mask both(Mask a, Mask b) { return {a.lanes & b.lanes}; }
FUNCTION Mask maskOf(int isSet) { return {(isSet ? -1 : 0) - Ints{}}; }
FUNCTION int isAnywhere(Mask mask)
{
    const auto words = std::bit_cast<std::array<Int64, packSize / 2>>(mask.lanes);
    return (words[0] | words[1] | words[2] | words[3]) != 0;
}
FUNCTION Real bitsLessHalfOf(UInt bits, Real x) { return Real((Floats)((int)bits - ((Ints)x.lanes >> 1))); }
FUNCTION Real bitsLessSixthOf(UInt bits, Real x)
{
    const Floats sixth = __builtin_convertvector((Ints)x.lanes, Floats) * (1.0F / 6);
    return Real((Floats)((int)bits - __builtin_convertvector(sixth, Ints)));
}
FUNCTION Real loadLanes(const float* first) { Floats x; __builtin_memcpy(&x, first, sizeof x); return Real(x); }
FUNCTION Real joinLanes(const float* values) { return loadLanes(values); }
FUNCTION float inLane(Real x, int lane) { const Floats lanes = x.lanes; return lanes[lane]; }
// clang-format on

#include "nbnxm/kernels/pair_potential.h"

#include "nbnxm/kernels/exact_pair.h"

} // namespace quadrille::packed

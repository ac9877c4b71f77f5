// Four numbers that are treated alike. On the host they are one SIMD vector.
#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

// clang-format off
#if ON_HOST
using Quad [[gnu::vector_size(16)]] = float;
FUNCTION Quad makeQuad(float a, float b, float c, float d) { return Quad{a, b, c, d}; }
FUNCTION Quad loadQuad(const float* from) { Quad q; __builtin_memcpy(&q, from, sizeof q); return q; }
FUNCTION Quad addScaled(Quad sum, float s, Quad q) { return sum + s * q; }
FUNCTION Quad times(Quad p, Quad q) { return p * q; }
FUNCTION float laneOf(Quad q, int n) { return q[n]; }
#else
typedef Float4 Quad;
FUNCTION Quad makeQuad(float a, float b, float c, float d) { return makeFloat4(a, b, c, d); }
FUNCTION Quad loadQuad(GLOBAL const float* from) { return makeQuad(from[0], from[1], from[2], from[3]); }
FUNCTION Quad addScaled(Quad sum, float s, Quad q) { return sum + withW(s * xyz(q), s * q.w); }
FUNCTION Quad times(Quad p, Quad q) { return makeQuad(p.x * q.x, p.y * q.y, p.z * q.z, p.w * q.w); }
FUNCTION float laneOf(Quad q, int n) { return n == 0 ? q.x : n == 1 ? q.y : n == 2 ? q.z : q.w; }
#endif
FUNCTION Quad quadOf(float x) { return makeQuad(x, x, x, x); }
// clang-format on

END_KERNELS

// Fourier transforms of a few lines at a time, by a group of a GPU's threads in its shared memory. It is
// Stockham's method, which needs no reordering, with up to three radices of any value.
//
// Point k of line l is at k * pitch + l, so neighbouring threads take the same butterfly of neighbouring
// lines. `roots` holds exp(-2 pi i k / n). Sizes and radices are constants, so each loop unrolls.
#pragma once

#include "ewald/kernels/line_tile.h"

// clang-format off
FUNCTION Float2 plus(Float2 a, Float2 b) { return makeFloat2(a.x + b.x, a.y + b.y); }
FUNCTION Float2 minus(Float2 a, Float2 b) { return makeFloat2(a.x - b.x, a.y - b.y); }
FUNCTION Float2 plusScaled(Float2 sum, float s, Float2 a) { return makeFloat2(mulAdd(s, a.x, sum.x), mulAdd(s, a.y, sum.y)); }
FUNCTION Float2 product(Float2 a, Float2 b) { return makeFloat2(mulAdd(a.x, b.x, -a.y * b.y), mulAdd(a.x, b.y, a.y * b.x)); }
/// Swapping the parts before and after a forward transform makes it a backward one.
FUNCTION Float2 swapped(Float2 a) { return makeFloat2(a.y, a.x); }
// clang-format on

/// Writes the transform of `v` to every `stride`th place. Points r and radix - r meet the same cosines, and
/// opposite sines.
FUNCTION void butterfly(int radix, Float2* v, GLOBAL const Float2* roots, int rootStride, LOCAL Float2* to,
                        int stride)
{
    Float2 total = v[0];
    UNROLL
    for (int r = 1; 2 * r <= radix; ++r) {
        const Float2 low = v[r], high = v[radix - r];
        v[radix - r] = minus(low, high);
        v[r] = 2 * r == radix ? low : plus(low, high);
        total = plus(total, v[r]);
    }
    to[0] = total;
    UNROLL
    for (int k = 1; 2 * k <= radix; ++k) {
        Float2 even = v[0], odd = makeFloat2(0, 0);
        UNROLL
        for (int r = 1; 2 * r <= radix; ++r) {
            const int turn = r * k % radix, nearest = min(turn, radix - turn), angle = nearest * rootStride;
            const Float2 root = roots[angle];
            even = plusScaled(even, root.x, v[r]);
            if (2 * turn % radix != 0)
                odd = plusScaled(odd, turn == nearest ? root.y : -root.y, v[radix - r]);
        }
        const int own = k * stride, mirrored = (radix - k) * stride;
        to[own] = makeFloat2(even.x - odd.y, even.y + odd.x);
        if (2 * k < radix) to[mirrored] = makeFloat2(even.x + odd.y, even.y - odd.x);
    }
}

/// The lines that a group transforms together, and its threads. All are constants.
STRUCT(Tile)
{
    int lineCount, pitch, threadCount;
};

/// Joins transforms of length `done` into ones `radix` times as long.
FUNCTION void joinTransforms(Tile shape, int n, int done, int radix, GLOBAL const Float2* roots,
                             LOCAL const Float2* from, LOCAL Float2* to)
{
    const int count = n / radix;
    for (int item = placeInGroup(); item < count * shape.lineCount; item += shape.threadCount) {
        const int line = item % shape.lineCount, j = item / shape.lineCount, k = j % done;
        Float2 v[largestRadix];
        UNROLL
        for (int r = 0; r < radix; ++r) {
            v[r] = from[(j + r * count) * shape.pitch + line];
            const int angle = r * k * (count / done);
            if (r > 0 && done > 1) v[r] = product(v[r], roots[angle]);
        }
        const int first = ((j - k) * radix + k) * shape.pitch + line;
        butterfly(radix, v, roots, count, to + first, done * shape.pitch);
    }
    syncGroup();
}

/// Transforms the lines in `tile`, and returns which of the two holds the result. The other is spoilt.
FUNCTION LOCAL Float2* transformLines(Tile shape, int radices, GLOBAL const Float2* roots, LOCAL Float2* tile,
                                      LOCAL Float2* spare)
{
    const int n = LENGTH_OF(radices), first = RADIX(radices, 0), second = RADIX(radices, 1),
              third = RADIX(radices, 2);
    syncGroup();
    joinTransforms(shape, n, 1, first, roots, tile, spare);
    joinTransforms(shape, n, first, second, roots, spare, tile);
    if (third == 1) return tile;
    joinTransforms(shape, n, first * second, third, roots, tile, spare);
    return spare;
}

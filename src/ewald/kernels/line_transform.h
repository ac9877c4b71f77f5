// The transform of butterflies.h for a few lines at a time, by a group of a GPU's threads in its shared
// memory.
//
// Point k of line l is at k * pitch + l, so neighbouring threads take the same butterfly of neighbouring
// lines. Sizes and radices are constants.
#pragma once

#include "ewald/kernels/butterflies.h"

/// The lines that a group transforms together, and its threads. All are constants.
STRUCT(Tile)
{
    int lineCount, pitch, threadCount;
};

FUNCTION void joinTransforms(Tile shape, int n, int done, int radix, GLOBAL const Float2* roots,
                             LOCAL const Float2* from, LOCAL Float2* to)
{
    const int count = n / radix;
    for (int item = placeInGroup(); item < count * shape.lineCount; item += shape.threadCount) {
        const int line = item % shape.lineCount, number = item / shape.lineCount;
        const Butterfly b = {radix, count, done, shape.pitch, number, number % done};
        wholeButterfly(b, roots, from + line, to + line);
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

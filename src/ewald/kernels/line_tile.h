// What a group of a GPU's threads transforms at once, and a thread of the host too.
#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// Two tiles of the longest lines fit the 32 kB of shared memory that every GPU has.
enum {
    linesInTile = 8,
    linePitch = linesInTile + 1,
    lineThreads = 128,
    threadsOfLine = lineThreads / linesInTile,
    longestLine = 224,
    largestRadix = 17
};

/// A plane of a small mesh fits such a pair of tiles whole, in either of its two layouts.
enum { planeThreads = 256, mostPointsInTile = 2048 };
#define PITCH_FOR(lineCount) ((lineCount) | 1)
#define POINTS_OF_PLANE(y, z)                                                                                \
    ((z)*PITCH_FOR(((y) + 1) / 2) > (y)*PITCH_FOR((z) / 2 + 1) ? (z)*PITCH_FOR(((y) + 1) / 2)                \
                                                               : (y)*PITCH_FOR((z) / 2 + 1))

/// The rows of a tile lie in one run. Two rows of different planes must not make a line, so if a plane has an
/// odd number it is a run of its own.
enum { rowsInTile = 2 * linesInTile };
#define ROWS_IN_RUN(planeCount, y) ((y) % 2 == 0 ? (planeCount) * (y) : (y))

/// The three radices of a line are the digits of one number, so that a define can hold them.
#define RADIX(radices, n) ((radices) >> 5 * (n)&31)
#define LENGTH_OF(radices) (RADIX(radices, 0) * RADIX(radices, 1) * RADIX(radices, 2))

END_KERNELS

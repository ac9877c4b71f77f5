// From a density to its potential on a GPU, in five passes over the mesh: transforms along z and y; then
// along x, the influence function, and back along x; and back along y and z. If HAS_SMALL_PLANES, a group
// transforms a whole plane along z and y at once, which leaves three passes.
//
// The mesh is given by X_RADICES, Y_RADICES and Z_RADICES. `roots` has those of x, then y, then z.
// This rank has PLANE_COUNT of its planes, and for the pass along x, ROW_COUNT rows of every plane.
// PLANE_COUNT may also count those of a second density, which then follows the first in every array.
#pragma once

#include "ewald/kernels/line_transform.h"
#include "ewald/kernels/points.h"

enum {
    nx = LENGTH_OF(X_RADICES),
    ny = LENGTH_OF(Y_RADICES),
    nz = LENGTH_OF(Z_RADICES),
    wavesInRow = nz / 2 + 1,
    rowsInRun = ROWS_IN_RUN(PLANE_COUNT, ny),
    tilesInRun = (rowsInRun + rowsInTile - 1) / rowsInTile,
    planeRoom = HAS_SMALL_PLANES ? POINTS_OF_PLANE(ny, nz) : 1
};

// clang-format off
FUNCTION Tile fewLines(void) { const Tile shape = {linesInTile, linePitch, lineThreads}; return shape; }
FUNCTION Tile linesOfPlane(int count) { const Tile shape = {count, PITCH_FOR(count), planeThreads}; return shape; }
// clang-format on

/// Puts rows of the density in a tile, two to a line. They come from `sums`, which are cleared, unless `unit`
/// is zero: then they are in `density`.
FUNCTION void takeRows(Tile shape, int firstRow, int rowCount, float unit, GLOBAL int* RESTRICT sums,
                       GLOBAL const float* RESTRICT density, LOCAL Float2* tile, GLOBAL Status* status)
{
    int overflows = 0;
    UNROLL
    for (int first = 0; first < 2 * shape.lineCount * nz; first += shape.threadCount) {
        const int item = first + placeInGroup(), row = item / nz, point = firstRow * nz + item;
        const int sum = row < rowCount && unit != 0 ? sums[point] : 0;
        const float value = row < rowCount && unit == 0 ? density[point] : unit * (float)sum;
        overflows |= hasOverflowed(sum);
        if (row < 2 * shape.lineCount) ((LOCAL float*)tile)[2 * shape.pitch * (item % nz) + row] = value;
    }
    for (int item = placeInGroup(); item < (unit != 0 ? rowCount * nz : 0); item += shape.threadCount)
        sums[firstRow * nz + item] = 0;
    if (overflows) raiseFault(status, forceFault, noAtom);
}

FUNCTION Float2 waveInTile(Tile shape, LOCAL const Float2* tile, int row, int k)
{
    return waveOfRow(tile[k * shape.pitch + row / 2], tile[(nz - k) % nz * shape.pitch + row / 2], row % 2);
}

/// Wave k of both rows of a line.
FUNCTION void putWavesOfRows(Tile shape, LOCAL Float2* tile, int line, int k, Float2 a, Float2 b)
{
    const Mirrored points = pointsOfLine(a, b, 2 * k % nz == 0);
    tile[k * shape.pitch + line] = points.own;
    tile[(nz - k) % nz * shape.pitch + line] = points.mirrored;
}

FUNCTION void giveRows(Tile shape, int firstRow, int rowCount, LOCAL const Float2* tile,
                       GLOBAL float* potential)
{
    for (int item = placeInGroup(); item < rowCount * nz; item += shape.threadCount)
        potential[firstRow * nz + item] =
            ((LOCAL const float*)tile)[2 * shape.pitch * (item % nz) + (item / nz ^ 1)];
}

/// Which of two tiles `transformLines` has spoilt.
#define SPOILT(radices, tile, spare) (RADIX(radices, 2) == 1 ? (spare) : (tile))

#if HAS_SMALL_PLANES

GROUP_KERNEL(planeThreads)
void transformPlane(float unit, GLOBAL const Float2* RESTRICT roots, GLOBAL int* RESTRICT sums,
                    GLOBAL const float* RESTRICT density, GLOBAL Float2* RESTRICT spectrum,
                    GLOBAL Status* status)
{
    SHARED Float2 tiles[2][planeRoom];
    const Tile alongZ = linesOfPlane((ny + 1) / 2), alongY = linesOfPlane(wavesInRow);
    takeRows(alongZ, groupNumber() * ny, ny, unit, sums, density, tiles[0], status);
    LOCAL Float2* rows = transformLines(alongZ, Z_RADICES, roots + nx + ny, tiles[0], tiles[1]);
    LOCAL Float2* columns = SPOILT(Z_RADICES, tiles[0], tiles[1]);
    for (int item = placeInGroup(); item < ny * wavesInRow; item += planeThreads)
        columns[item / wavesInRow * alongY.pitch + item % wavesInRow] =
            waveInTile(alongZ, rows, item / wavesInRow, item % wavesInRow);
    columns = transformLines(alongY, Y_RADICES, roots + nx, columns, rows);
    for (int item = placeInGroup(); item < ny * wavesInRow; item += planeThreads)
        spectrum[groupNumber() * ny * wavesInRow + item] =
            columns[item / wavesInRow * alongY.pitch + item % wavesInRow];
}

GROUP_KERNEL(planeThreads)
void returnPlane(GLOBAL const Float2* RESTRICT roots, GLOBAL const Float2* RESTRICT spectrum,
                 GLOBAL float* RESTRICT potential)
{
    SHARED Float2 tiles[2][planeRoom];
    const Tile alongZ = linesOfPlane((ny + 1) / 2), alongY = linesOfPlane(wavesInRow);
    UNROLL
    for (int first = 0; first < ny * wavesInRow; first += planeThreads) {
        const int item = min(first + placeInGroup(), ny * wavesInRow - 1);
        const Float2 wave = spectrum[groupNumber() * ny * wavesInRow + item];
        if (item == first + placeInGroup())
            tiles[0][item / wavesInRow * alongY.pitch + item % wavesInRow] = swapped(wave);
    }
    LOCAL Float2* columns = transformLines(alongY, Y_RADICES, roots + nx, tiles[0], tiles[1]);
    LOCAL Float2* rows = SPOILT(Y_RADICES, tiles[0], tiles[1]);
    for (int item = placeInGroup(); item < alongZ.lineCount * wavesInRow; item += planeThreads) {
        const int line = item / wavesInRow, k = item % wavesInRow, at = 2 * line * alongY.pitch + k;
        putWavesOfRows(alongZ, rows, line, k, swapped(columns[at]),
                       2 * line + 1 < ny ? swapped(columns[at + alongY.pitch]) : makeFloat2(0, 0));
    }
    giveRows(alongZ, groupNumber() * ny, ny,
             transformLines(alongZ, Z_RADICES, roots + nx + ny, rows, columns), potential);
}

#else

FUNCTION int firstRowInRun(void)
{
    return (ny % 2 == 0 ? groupNumber() : groupNumber() % tilesInRun) * rowsInTile;
}

FUNCTION int firstRowOfGroup(void)
{
    return (ny % 2 == 0 ? 0 : groupNumber() / tilesInRun * rowsInRun) + firstRowInRun();
}

GROUP_KERNEL(lineThreads)
void transformAlongZ(float unit, GLOBAL const Float2* RESTRICT roots, GLOBAL int* RESTRICT sums,
                     GLOBAL const float* RESTRICT density, GLOBAL Float2* RESTRICT spectrum,
                     GLOBAL Status* status)
{
    SHARED Float2 tiles[2][nz * linePitch];
    const int firstRow = firstRowOfGroup(), rowCount = min((int)rowsInTile, rowsInRun - firstRowInRun());
    takeRows(fewLines(), firstRow, rowCount, unit, sums, density, tiles[0], status);
    LOCAL const Float2* tile = transformLines(fewLines(), Z_RADICES, roots + nx + ny, tiles[0], tiles[1]);
    for (int item = placeInGroup(); item < rowCount * wavesInRow; item += lineThreads)
        spectrum[firstRow * wavesInRow + item] =
            waveInTile(fewLines(), tile, item / wavesInRow, item % wavesInRow);
}

/// Either way. A thread keeps to one line.
GROUP_KERNEL(lineThreads)
void transformAlongY(int isBackward, GLOBAL const Float2* RESTRICT roots, GLOBAL Float2* RESTRICT spectrum)
{
    SHARED Float2 tiles[2][ny * linePitch];
    const int own = placeInGroup() % linesInTile, line = groupNumber() * linesInTile + own;
    const int isLine = line < PLANE_COUNT * wavesInRow,
              first = line / wavesInRow * ny * wavesInRow + line % wavesInRow;
    UNROLL
    for (int firstY = 0; firstY < ny; firstY += lineThreads / linesInTile) {
        const int y = firstY + placeInGroup() / linesInTile;
        const Float2 wave = isLine && y < ny ? spectrum[first + y * wavesInRow] : makeFloat2(0, 0);
        if (y < ny) tiles[0][y * linePitch + own] = isBackward ? swapped(wave) : wave;
    }
    LOCAL const Float2* tile = transformLines(fewLines(), Y_RADICES, roots + nx, tiles[0], tiles[1]);
    for (int y = placeInGroup() / linesInTile; y < (isLine ? ny : 0); y += lineThreads / linesInTile) {
        const Float2 wave = tile[y * linePitch + own];
        spectrum[first + y * wavesInRow] = isBackward ? swapped(wave) : wave;
    }
}

GROUP_KERNEL(lineThreads)
void returnAlongZ(GLOBAL const Float2* RESTRICT roots, GLOBAL const Float2* RESTRICT spectrum,
                  GLOBAL float* RESTRICT potential)
{
    SHARED Float2 tiles[2][nz * linePitch];
    const int firstRow = firstRowOfGroup(), rowCount = min((int)rowsInTile, rowsInRun - firstRowInRun());
    UNROLL
    for (int first = 0; first < linesInTile * wavesInRow; first += lineThreads) {
        const int item = first + placeInGroup(), line = item / wavesInRow, k = item % wavesInRow,
                  at = (firstRow + 2 * line) * wavesInRow + k;
        const Float2 a = 2 * line < rowCount ? spectrum[at] : makeFloat2(0, 0);
        const Float2 b = 2 * line + 1 < rowCount ? spectrum[at + wavesInRow] : makeFloat2(0, 0);
        if (line < linesInTile) putWavesOfRows(fewLines(), tiles[0], line, k, a, b);
    }
    giveRows(fewLines(), firstRow, rowCount,
             transformLines(fewLines(), Z_RADICES, roots + nx + ny, tiles[0], tiles[1]), potential);
}

#endif

/// Its arguments are those of `solveOnMesh`. The groups of any second density follow those of the first.
GROUP_KERNEL(lineThreads)
void solveAlongX(int firstY, SmoothTerm term, int wantEnergies, GLOBAL const PeriodicBox* RESTRICT boxes,
                 GLOBAL const float* RESTRICT sharpening, GLOBAL const Float4* RESTRICT cubics,
                 GLOBAL const Float2* RESTRICT roots, GLOBAL Float2* RESTRICT spectra,
                 GLOBAL Int64* firstTotals, GLOBAL Int64* secondTotals)
{
    SHARED Float2 tiles[2][nx * linePitch];
    const int groupCount = (ROW_COUNT * wavesInRow + linesInTile - 1) / linesInTile;
    const int isSecond = PLANE_COUNT > nx && groupNumber() >= groupCount;
    GLOBAL Float2* spectrum = spectra + (isSecond ? nx * ROW_COUNT * wavesInRow : 0);
    GLOBAL Int64* totals = isSecond ? secondTotals : firstTotals;
    const int own = placeInGroup() % linesInTile,
              line = (groupNumber() - (isSecond ? groupCount : 0)) * linesInTile + own;
    const int firstX = placeInGroup() / linesInTile, step = threadsOfLine;
    const int endX = line < ROW_COUNT * wavesInRow ? nx : 0, y = firstY + line / wavesInRow % ROW_COUNT,
              z = line % wavesInRow;
    UNROLL
    for (int first = 0; first < nx; first += step) {
        const int x = first + firstX;
        const Float2 wave = x < endX ? spectrum[x * ROW_COUNT * wavesInRow + line] : makeFloat2(0, 0);
        if (x < nx) tiles[0][x * linePitch + own] = wave;
    }
    LOCAL Float2* tile = transformLines(fewLines(), X_RADICES, roots, tiles[0], tiles[1]);

    const PeriodicBox box = *boxes;
    const float ofLine = factorOfSheet(term, box, sharpening[nx + y]), alongZ = sharpening[nx + ny + z];
    WaveSums sums = {0, 0, zeroTensor()};
    for (int x = firstX; x < endX; x += step) {
        const Wave wave = {x, y, z, ofLine * sharpening[x] * alongZ, tile[x * linePitch + own]};
        tile[x * linePitch + own] =
            swapped(solveWave(wave, makeInt4(nx, ny, nz, 0), box, term, cubics, wantEnergies, &sums));
    }
    if (wantEnergies) addWaveSums(totals, term.form, sums);

    tile = transformLines(fewLines(), X_RADICES, roots, tile, SPOILT(X_RADICES, tiles[0], tiles[1]));
    for (int x = firstX; x < endX; x += step)
        spectrum[x * ROW_COUNT * wavesInRow + line] = swapped(tile[x * linePitch + own]);
}

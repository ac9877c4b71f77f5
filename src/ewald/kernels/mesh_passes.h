// The transform of butterflies.h on a GPU, for a mesh of any size. Each pass reads one array in global memory
// and writes another, with a thread for each of `count` items.
#pragma once

#include "ewald/kernels/butterflies.h"

FUNCTION int linesInPlane(Int4 mesh)
{
    return (mesh.y + 1) / 2;
}

/// The row that is the real part of a line along z.
FUNCTION int firstRowOf(Int4 mesh, int line)
{
    return line / linesInPlane(mesh) * mesh.y + line % linesInPlane(mesh) * 2;
}

FUNCTION int hasSecondRow(Int4 mesh, int line)
{
    return line % linesInPlane(mesh) * 2 + 1 < mesh.y;
}

/// An item is a point of a line.
GROUP_KERNEL(lineThreads)
void pairRows(int count, Int4 mesh, GLOBAL const float* RESTRICT real, GLOBAL Float2* RESTRICT lines)
{
    const int item = threadNumber(), line = item / mesh.z;
    if (item >= count) return;
    const int point = firstRowOf(mesh, line) * mesh.z + item % mesh.z;
    lines[item] = makeFloat2(real[point], hasSecondRow(mesh, line) ? real[point + mesh.z] : 0);
}

/// The reverse, from lines that are swapped.
GROUP_KERNEL(lineThreads)
void unpairRows(int count, Int4 mesh, GLOBAL const Float2* RESTRICT lines, GLOBAL float* RESTRICT real)
{
    const int item = threadNumber(), line = item / mesh.z;
    if (item >= count) return;
    const int point = firstRowOf(mesh, line) * mesh.z + item % mesh.z;
    real[point] = lines[item].y;
    if (hasSecondRow(mesh, line)) real[point + mesh.z] = lines[item].x;
}

/// An item is a wave of both rows of a line.
GROUP_KERNEL(lineThreads)
void separateWaves(int count, Int4 mesh, GLOBAL const Float2* RESTRICT lines, GLOBAL Float2* RESTRICT waves)
{
    const int item = threadNumber(), rowLength = mesh.z / 2 + 1, line = item / rowLength,
              k = item % rowLength;
    if (item >= count) return;
    const int at = firstRowOf(mesh, line) * rowLength + k;
    const Float2 a = lines[line * mesh.z + k], b = lines[line * mesh.z + (mesh.z - k) % mesh.z];
    waves[at] = waveOfRow(a, b, 0);
    if (hasSecondRow(mesh, line)) waves[at + rowLength] = waveOfRow(a, b, 1);
}

/// The reverse, from waves that are swapped.
GROUP_KERNEL(lineThreads)
void joinWaves(int count, Int4 mesh, GLOBAL const Float2* RESTRICT waves, GLOBAL Float2* RESTRICT lines)
{
    const int item = threadNumber(), rowLength = mesh.z / 2 + 1, line = item / rowLength,
              k = item % rowLength;
    if (item >= count) return;
    const int at = firstRowOf(mesh, line) * rowLength + k;
    const Mirrored points = pointsOfLine(
        swapped(waves[at]), hasSecondRow(mesh, line) ? swapped(waves[at + rowLength]) : complexZero(),
        2 * k % mesh.z == 0);
    lines[line * mesh.z + k] = points.own;
    lines[line * mesh.z + (mesh.z - k) % mesh.z] = points.mirrored;
}

GROUP_KERNEL(lineThreads)
void swapWaves(int count, GLOBAL const Float2* RESTRICT from, GLOBAL Float2* RESTRICT to)
{
    if (threadNumber() < count) to[threadNumber()] = swapped(from[threadNumber()]);
}

/// The lines have `n` points that are `pitch` apart, and that many lines are interleaved. An item is a part
/// of a butterfly.
GROUP_KERNEL(lineThreads)
void passOverLines(int count, int n, int pitch, int done, int radix, GLOBAL const Float2* RESTRICT roots,
                   GLOBAL const Float2* RESTRICT from, GLOBAL Float2* RESTRICT to)
{
    const int item = threadNumber(), butterflyCount = n / radix, partCount = radix / 2 + 1;
    if (item >= count) return;
    const int number = item / pitch % butterflyCount, part = item / pitch / butterflyCount;
    const int first = part / partCount * n * pitch + item % pitch;
    const Butterfly b = {radix, butterflyCount, done, pitch, number, number % done};
    partOfButterfly(b, part % partCount, roots, from + first, to + first);
}

// The parts of the mesh that travel between ranks. `lanes` items share a row along z.
#pragma once

#include "comm/kernels/mail.h"
#include "ewald/kernels/mesh_piece.h"
#include "ewald/kernels/window.h"
#include "gpu_utils/kernels/status.h"

BEGIN_KERNELS

/// Sends the window once, or once to each rank, and clears it. The items take its rows `rowsAtOnce` apart.
KERNEL void sendMeshSums(Items items, int lanes, int rowsAtOnce, GLOBAL const MeshWindow* RESTRICT window,
                         GLOBAL int* RESTRICT sums, GLOBAL const Routing* RESTRICT routing, GLOBAL void* mail)
{
    const int length = window->size.z, pointCount = window->size.x * window->size.y * length;
    FOR_EACH_ITEM (item)
        for (int row = item / lanes * length; row < pointCount; row += rowsAtOnce * length) {
            for (int element = row; element < routing->sendCount; element += pointCount) {
                GLOBAL int* RESTRICT sent = OUTGOING(int, element);
                for (int z = item % lanes; z < length; z += lanes)
                    sent[z] = sums[row + z];
            }
            for (int z = item % lanes; z < length; z += lanes)
                sums[row + z] = 0;
        }
}

/// Where a piece has this row of its plane, or -1.
FUNCTION int rowInPiece(MeshPiece piece, Int4 mesh, int y)
{
    const int row = wrapped(y + mesh.y - piece.originY, mesh.y);
    return row < piece.sizeY ? row * piece.sizeZ : -1;
}

/// An item keeps so many sums while it goes through the pieces. A GPU takes several of those at once, so that
/// it waits for their loads together.
enum { columnsAtOnce = ON_HOST ? 32 : 4, piecesAtOnce = ON_HOST ? 1 : 4 };

/// In this and the next, the rows are those of an owner's slab.
KERNEL void sumMeshPieces(Items items, int lanes, Int4 mesh, float unit,
                          GLOBAL const int* RESTRICT firstPieces, GLOBAL const MeshPiece* RESTRICT pieces,
                          GLOBAL const Routing* RESTRICT routing, GLOBAL const void* mail,
                          GLOBAL float* RESTRICT density, GLOBAL Status* status)
{
    GLOBAL const int* RESTRICT arrived = INBOX(int);
    FOR_EACH_ITEM (item) {
        const int row = item / lanes, x = row / mesh.y, y = row % mesh.y;
        for (int first = item % lanes; first < mesh.z; first += columnsAtOnce * lanes) {
            UInt sums[columnsAtOnce] = {0};
            for (int n = firstPieces[x], end = firstPieces[x + 1]; n < end; n += piecesAtOnce) {
                UNROLL
                for (int m = 0; m < piecesAtOnce; ++m) {
                    const MeshPiece piece = pieces[min(n + m, end - 1)];
                    const int begin = n + m < end ? rowInPiece(piece, mesh, y) : -1;
                    if (ON_HOST && begin < 0) continue;
                    UNROLL
                    for (int k = 0; k < columnsAtOnce; ++k) {
                        const int column = wrapped(first + k * lanes + mesh.z - piece.originZ, mesh.z);
                        const int isHeld = (int)(begin >= 0) & (int)(column < piece.sizeZ);
                        sums[k] += isHeld ? (UInt)arrived[piece.arrival + begin + column] : 0;
                    }
                }
            }
            UNROLL
            for (int k = 0; k < columnsAtOnce; ++k) {
                if (first + k * lanes >= mesh.z) break;
                if (hasOverflowed((int)sums[k])) raiseFault(status, forceFault, noAtom);
                density[row * mesh.z + first + k * lanes] = unit * (float)(int)sums[k];
            }
        }
    }
}

/// The rows come `shareCount` times over, for as many shares of their pieces.
KERNEL void sendMeshPieces(Items items, int lanes, int shareCount, Int4 mesh,
                           GLOBAL const int* RESTRICT firstPieces, GLOBAL const MeshPiece* RESTRICT pieces,
                           GLOBAL const float* RESTRICT slab, GLOBAL const Routing* RESTRICT routing,
                           GLOBAL void* mail)
{
    FOR_EACH_ITEM (item) {
        const int row = item / lanes / shareCount, x = row / mesh.y, y = row % mesh.y;
        for (int n = firstPieces[x] + item / lanes % shareCount; n < firstPieces[x + 1]; n += shareCount) {
            const MeshPiece piece = pieces[n];
            const int begin = rowInPiece(piece, mesh, y);
            if (begin < 0 || piece.departure < 0) continue;
            GLOBAL float* RESTRICT sent = OUTGOING(float, piece.departure + begin);
            for (int column = item % lanes; column < piece.sizeZ; column += lanes)
                sent[column] = slab[row * mesh.z + wrapped(piece.originZ + column, mesh.z)];
        }
    }
}

/// In this and the next, `rows` gives the row of a slab's spectrum for each row of the messages.
KERNEL void sendSpectrumRows(Items items, int lanes, int length, GLOBAL const int* RESTRICT rows,
                             GLOBAL const Float2* RESTRICT spectrum, GLOBAL const Routing* RESTRICT routing,
                             GLOBAL void* mail)
{
    FOR_EACH_ITEM (item) {
        GLOBAL Float2* RESTRICT sent = OUTGOING(Float2, item / lanes * length);
        for (int z = item % lanes; z < length; z += lanes)
            sent[z] = spectrum[rows[item / lanes] * length + z];
    }
}

KERNEL void receiveSpectrumRows(Items items, int lanes, int length, GLOBAL const int* RESTRICT rows,
                                GLOBAL const Routing* RESTRICT routing, GLOBAL const void* mail,
                                GLOBAL Float2* RESTRICT spectrum)
{
    GLOBAL const Float2* RESTRICT arrived = INBOX(Float2);
    FOR_EACH_ITEM (item)
        for (int z = item % lanes; z < length; z += lanes)
            spectrum[rows[item / lanes] * length + z] = arrived[item / lanes * length + z];
}

END_KERNELS

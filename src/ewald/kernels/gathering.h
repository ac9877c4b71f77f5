// From the mesh to the forces, on a GPU. One thread finds an atom's splines, and later its force. In between
// the atom has a thread for each of its layers along z, so that neighbouring threads read neighbouring words.
// A group serves `atomsInTurn` atoms in that way, in each of its `gatherTurns`.
#pragma once

#include "ewald/kernels/atoms.h"

enum {
    gatherThreads = ORDER * atomsInTurn,
    gatherRoom = atomsGatheredTogether + 2 ///< so that an atom's layers lie in different banks
};

/// The Splines of a group's atoms.
STRUCT(SharedSplines)
{
    Float4 across[ORDER][gatherRoom];            ///< the weights along x and y, and their slopes
    Int4 places[ORDER][gatherRoom];              ///< plane, row and column, and whether the atom has a source
    Float2 upwards[ORDER][gatherRoom];           ///< the weight along z, and its slope
    Float2 shares[HAS_CHANGES ? gatherRoom : 1]; ///< see `mixedPotential`
};

/// One layer's part of the potential's gradient by the mesh coordinates.
FUNCTION Float4 gradientInLayer(LOCAL const SharedSplines* s, int atom, int layer,
                                GLOBAL const float* potential, GLOBAL const float* ofChanges)
{
    const Int4 own = s->places[layer][atom];
    if (own.w == 0) return makeFloat4(0, 0, 0, 0);
    const Float2 share = HAS_CHANGES ? s->shares[atom] : makeFloat2(0, 0);
    float plain = 0, byX = 0, byY = 0;
    UNROLL
    for (int i = 0; i < ORDER; ++i) {
        float inPlane = 0, inPlaneByY = 0;
        UNROLL
        for (int j = 0; j < ORDER; ++j) {
            const int point = s->places[i][atom].x + own.z + s->places[j][atom].y;
            float value = potential[point];
            if (HAS_CHANGES) value = mixedPotential(share, value, share.y != 0 ? ofChanges[point] : 0);
            inPlane += s->across[j][atom].y * value;
            inPlaneByY += s->across[j][atom].w * value;
        }
        plain += s->across[i][atom].x * inPlane;
        byX += s->across[i][atom].z * inPlane;
        byY += s->across[i][atom].x * inPlaneByY;
    }
    const Float2 z = s->upwards[layer][atom];
    return makeFloat4(z.x * byX, z.x * byY, z.y * plain, 0);
}

/// Adds to the forces, or else writes them `bySlot`.
GROUP_KERNEL(gatherThreads)
void gatherFromMesh(int slotCount, int bySlot, MeshWindow whole, GLOBAL const MeshWindow* RESTRICT own,
                    float sourcePerCharge, GLOBAL const PeriodicBox* RESTRICT box,
                    GLOBAL const int* RESTRICT atomInSlot, GLOBAL const Float4* RESTRICT positions,
                    GLOBAL const float* RESTRICT sources, GLOBAL const float* RESTRICT potential,
                    GLOBAL const float* RESTRICT weightedChanges, GLOBAL const float* RESTRICT ofChanges,
                    int firstChange, GLOBAL Float4* RESTRICT forces)
{
    SHARED SharedSplines shared;
    const MeshWindow window = WINDOW(whole, own);
    const int thread = placeInGroup(), slot = groupNumber() * atomsGatheredTogether + thread;
    int target = -1;
    Float4 force = makeFloat4(0, 0, 0, 0), atom = force;
    if (thread < atomsGatheredTogether) {
        atom = atomOnMesh(slot, slotCount, sourcePerCharge, atomInSlot, positions, sources);
        if (HAS_CHANGES) {
            const float change = changeOnMesh(slot, slotCount, atomInSlot, weightedChanges);
            shared.shares[thread] = makeFloat2(change != 0 ? atom.w : 1, change);
            if (change != 0) atom.w = 1;
        }
        if (slot < slotCount) target = bySlot ? slot : atomInSlot[slot];
        if (target >= 0 && !bySlot) force = forces[target];
        Splines s;
        findSplines(ORDER, meshCoordinates(*box, window.mesh, atom), window, &s);
        UNROLL
        for (int k = 0; k < ORDER; ++k) {
            const Quad weight = s.weights[k], slope = s.slopes[k];
            shared.across[k][thread] = makeFloat4(laneOf(weight, alongX), laneOf(weight, alongY),
                                                  laneOf(slope, alongX), laneOf(slope, alongY));
            shared.places[k][thread] = makeInt4(s.planes[k], s.rows[k], s.columns[k], atom.w != 0);
            shared.upwards[k][thread] = makeFloat2(laneOf(weight, alongZ), laneOf(slope, alongZ));
        }
    }
    syncGroup();

    const int layer = thread % ORDER, first = thread / ORDER;
    Float4 ofLayers[gatherTurns];
    UNROLL
    for (int turn = 0; turn < gatherTurns; ++turn)
        ofLayers[turn] =
            gradientInLayer(&shared, first + turn * atomsInTurn, layer, potential, ofChanges + firstChange);
    syncGroup();

    // They take the splines' place.
    UNROLL
    for (int turn = 0; turn < gatherTurns; ++turn)
        shared.across[layer][first + turn * atomsInTurn] = ofLayers[turn];
    syncGroup();

    if (target < 0) return;
    Float3 gradient = makeFloat3(0, 0, 0);
    UNROLL
    for (int k = 0; k < ORDER; ++k)
        gradient += xyz(shared.across[k][thread]);
    forces[target] = force + meshForce(*box, window.mesh, atom.w, gradient);
}

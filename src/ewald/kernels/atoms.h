// Where atoms are on the mesh, and the forces that it gives them. Items go by the slots of an AtomOrder.
#pragma once

#include "ewald/kernels/splines.h"

#ifndef HAS_CHANGES
#define HAS_CHANGES 0
#endif

BEGIN_KERNELS

/// The position of a slot's atom, with its source in w, which is zero if there is no atom. Unless
/// `sourcePerCharge` is zero, the positions are an AtomOrder's own, which spares a GPU two scattered reads.
FUNCTION Float4 atomOnMesh(int slot, int slotCount, float sourcePerCharge, GLOBAL const int* atomInSlot,
                           GLOBAL const Float4* positions, GLOBAL const float* sources)
{
    if (slot >= slotCount) return makeFloat4(0, 0, 0, 0);
    if (sourcePerCharge != 0) return withW(xyz(positions[slot]), sourcePerCharge * positions[slot].w);
    const int atom = atomInSlot[slot];
    return atom < 0 ? makeFloat4(0, 0, 0, 0) : withW(xyz(positions[atom]), sources[atom]);
}

/// What a perturbed atom has on the mesh of the changes, if the kernel is compiled with HAS_CHANGES: see
/// ewald/mesh_changes.h.
FUNCTION float changeOnMesh(int slot, int slotCount, GLOBAL const int* atomInSlot,
                            GLOBAL const float* changes)
{
    const int atom = HAS_CHANGES && slot < slotCount ? atomInSlot[slot] : -1;
    return atom < 0 ? 0 : changes[atom];
}

/// An atom's share of a point, or of a Quad of them, before it is rounded to the nearest whole number. Every
/// back end multiplies in this order.
#define SHARE_OF_POINT(sourceInLayer, weightAlongX, weightAlongY)                                            \
    ((sourceInLayer) * (weightAlongX) * (weightAlongY))

/// An atom with a change feels both potentials. `shares` has its source and its weighted change.
FUNCTION float mixedPotential(Float2 shares, float ofSources, float ofChanges)
{
    return shares.x * ofSources + shares.y * ofChanges;
}

/// It rounds as gathering.h does. The sums along z come last, so that a CPU has four points of a row in one
/// vector. `unbroken` is a constant, and says that those follow each other in memory.
FUNCTION Float3 sumGradient(int order, int unbroken, const Splines* s, GLOBAL const float* potential)
{
    Float3 gradient = makeFloat3(0, 0, 0);
    UNROLL
    for (int first = 0; first < order; first += 4) {
        // Two quads of points overlap, unless the order is 4.
        const int k = min(first, order - 4);
        Quad plain = quadOf(0), byX = quadOf(0), byY = quadOf(0);
        UNROLL
        for (int i = 0; i < order; ++i) {
            Quad inPlane = quadOf(0), inPlaneByY = quadOf(0);
            UNROLL
            for (int j = 0; j < order; ++j) {
                GLOBAL const float* row = potential + s->planes[i] + s->rows[j];
                const Quad values = unbroken ? loadQuad(row + s->columns[k])
                                             : makeQuad(row[s->columns[k]], row[s->columns[k + 1]],
                                                        row[s->columns[k + 2]], row[s->columns[k + 3]]);
                inPlane = addScaled(inPlane, laneOf(s->weights[j], alongY), values);
                inPlaneByY = addScaled(inPlaneByY, laneOf(s->slopes[j], alongY), values);
            }
            plain = addScaled(plain, laneOf(s->weights[i], alongX), inPlane);
            byX = addScaled(byX, laneOf(s->slopes[i], alongX), inPlane);
            byY = addScaled(byY, laneOf(s->weights[i], alongX), inPlaneByY);
        }
        UNROLL
        for (int n = first - k; n < 4; ++n) {
            const float weight = laneOf(s->weights[k + n], alongZ), slope = laneOf(s->slopes[k + n], alongZ);
            gradient +=
                makeFloat3(weight * laneOf(byX, n), weight * laneOf(byY, n), slope * laneOf(plain, n));
        }
    }
    return gradient;
}

/// From the potential's gradient by the mesh coordinates.
FUNCTION Float4 meshForce(PeriodicBox box, Int4 mesh, float source, Float3 g)
{
    const Float3 byFractions = makeFloat3(g.x * (float)mesh.x, g.y * (float)mesh.y, g.z * (float)mesh.z);
    return withW(-source * reciprocalVector(box, byFractions), 0);
}

END_KERNELS

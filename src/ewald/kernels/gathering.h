// From the mesh to the forces, on a GPU. An atom has a thread for each of its layers along z, so that
// neighbouring threads read neighbouring words.
#pragma once

#include "ewald/kernels/atoms.h"

enum { gatherThreads = ORDER * atomsGatheredTogether };

/// Adds to the forces, or else writes them `bySlot`.
GROUP_KERNEL(gatherThreads)
void gatherFromMesh(int slotCount, int bySlot, MeshWindow window, GLOBAL const PeriodicBox* RESTRICT box,
                    GLOBAL const int* RESTRICT atomInSlot, GLOBAL const Float4* RESTRICT positions,
                    GLOBAL const float* RESTRICT sources, GLOBAL const float* RESTRICT potential,
                    GLOBAL Float4* RESTRICT forces)
{
    SHARED Float4 ofLayers[gatherThreads];
    const int thread = placeInGroup(), layer = thread % ORDER;
    const int slot = groupNumber() * atomsGatheredTogether + thread / ORDER,
              atom = slot < slotCount ? atomInSlot[slot] : -1;
    const Float4 position = positions[max(atom, 0)];
    const float source = atom < 0 ? 0 : sources[atom];
    const Float4 force = atom >= 0 && layer == 0 && !bySlot ? forces[atom] : makeFloat4(0, 0, 0, 0);
    if (source != 0) {
        Splines s;
        findSplines(ORDER, meshCoordinates(*box, window.mesh, position), window, &s);
        float weight = 0, slope = 0;
        UNROLL
        for (int k = 0; k < ORDER; ++k) {
            weight = k == layer ? laneOf(s.weights[k], alongZ) : weight;
            slope = k == layer ? laneOf(s.slopes[k], alongZ) : slope;
        }
        const int column = wrapped(s.columns[0] + layer, window.mesh.z);
        float plain = 0, byX = 0, byY = 0;
        UNROLL
        for (int i = 0; i < ORDER; ++i) {
            float inPlane = 0, inPlaneByY = 0;
            UNROLL
            for (int j = 0; j < ORDER; ++j) {
                const float value = potential[s.planes[i] + column + s.rows[j]];
                inPlane += laneOf(s.weights[j], alongY) * value;
                inPlaneByY += laneOf(s.slopes[j], alongY) * value;
            }
            plain += laneOf(s.weights[i], alongX) * inPlane;
            byX += laneOf(s.slopes[i], alongX) * inPlane;
            byY += laneOf(s.weights[i], alongX) * inPlaneByY;
        }
        ofLayers[thread] = makeFloat4(weight * byX, weight * byY, slope * plain, 0);
    }
    syncGroup();

    if (atom < 0 || layer != 0) return;
    Float3 gradient = makeFloat3(0, 0, 0);
    UNROLL
    for (int k = 0; k < ORDER; ++k)
        gradient += source != 0 ? xyz(ofLayers[thread + k]) : makeFloat3(0, 0, 0);
    forces[bySlot ? slot : atom] = force + meshForce(*box, window.mesh, source, gradient);
}

// What is done to the points of the mesh, before, between and after its Fourier transforms.
#pragma once

#include "ewald/kernels/influence.h"
#include "ewald/kernels/mesh_piece.h"
#include "ewald/kernels/window.h"
#include "gpu_utils/kernels/status.h"
#include "gpu_utils/kernels/totals.h"

BEGIN_KERNELS

/// The virial's slots hold it whole, with its factor of -1/2.
enum {
    coulombMeshSlot,
    dispersionMeshSlot,
    meshVirialSlot,
    coulombSlopeSlot = meshVirialSlot + symmetricTensorSlots, ///< this and the next are derivatives by lambda
    dispersionSlopeSlot,
    meshSlotCount
};

/// Also clears the sums.
KERNEL void takeMeshSums(Items items, float unit, GLOBAL int* RESTRICT sums, GLOBAL float* RESTRICT density,
                         GLOBAL Status* status)
{
    int overflows = 0;
    FOR_EACH_ITEM (point) {
        overflows |= hasOverflowed(sums[point]);
        density[point] = unit * (float)sums[point];
        sums[point] = 0;
    }
    if (overflows) raiseFault(status, forceFault, noAtom);
}

FUNCTION float signedWave(int index, int size)
{
    return (float)(2 * index < size ? index : index - size);
}

STRUCT(Wave)
{
    int x, y, z;
    float factor; ///< of the influence function: the coupling, over the volume and the splines' own transform
    Float2 amplitude;
};

/// What the waves of one y have in common. Each one's factor is this times the sharpening along x, and then
/// times that along z.
FUNCTION float factorOfSheet(SmoothTerm term, PeriodicBox box, float sharpeningAlongY)
{
    return term.coupling * (box.a.w * box.b.w * box.c.w) * sharpeningAlongY;
}

/// The energy and the virial of some waves. `isotropic` belongs to each diagonal element.
STRUCT(WaveSums)
{
    float energy, isotropic;
    SymmetricTensor virial;
};

/// Returns the wave of the potential, and adds to `sums` if it `tallies`.
FUNCTION Float2 solveWave(Wave wave, Int4 mesh, PeriodicBox box, SmoothTerm term, GLOBAL const Float4* cubics,
                          int tallies, WaveSums* sums)
{
    const Float3 m = reciprocalVector(
        box, makeFloat3(signedWave(wave.x, mesh.x), signedWave(wave.y, mesh.y), (float)wave.z));
    const Influence influence = influenceOf(term, cubics, dot(m, m));
    const float gain = wave.factor * influence.value;
    const Float2 s = wave.amplitude;
    if (tallies) {
        // Most waves stand for their mirror images too.
        const float power =
            (wave.z == 0 || 2 * wave.z == mesh.z ? 0.5F : 1) * wave.factor * (s.x * s.x + s.y * s.y);
        sums->energy += power * influence.value;
        sums->isotropic -= power * influence.value * 0.5F;
        sums->virial = addOuter(sums->virial, m, -power * influence.slope * m);
    }
    return makeFloat2(gain * s.x, gain * s.y);
}

FUNCTION SymmetricTensor virialOfWaves(WaveSums sums)
{
    sums.virial.xx += sums.isotropic;
    sums.virial.yy += sums.isotropic;
    sums.virial.zz += sums.isotropic;
    return sums.virial;
}

FUNCTION int energySlotOf(int form)
{
    return form == gaussianDispersion ? dispersionMeshSlot : coulombMeshSlot;
}

FUNCTION void addWaveSums(GLOBAL Int64* totals, int form, WaveSums sums)
{
    addToTotal(totals, energySlotOf(form), sums.energy);
    addTensorToTotal(totals, meshVirialSlot, virialOfWaves(sums));
}

/// One item's share of a row of waves along z.
STRUCT(WaveRow)
{
    int x, y, firstZ, stride;
    float factor;                   ///< what its waves have in common
    GLOBAL const float* sharpening; ///< along z
    GLOBAL const Float4* cubics;
    GLOBAL Float2* waves;
};

/// Multiplies the waves by the influence function if `solves`, and adds their energy and virial to `totals`
/// if `tallies`. `form` is the term's, as a constant where that helps.
FUNCTION void sweepRow(WaveRow row, Int4 mesh, PeriodicBox box, SmoothTerm term, int form, int solves,
                       int tallies, GLOBAL Int64* totals)
{
    WaveSums sums = {0, 0, zeroTensor()};
    term.form = form;
    for (int z = row.firstZ; z <= mesh.z / 2; z += row.stride) {
        const Wave wave = {row.x, row.y, z, row.factor * row.sharpening[z], row.waves[z]};
        const Float2 solved = solveWave(wave, mesh, box, term, row.cubics, tallies, &sums);
        if (solves) row.waves[z] = solved;
    }
    if (tallies) addWaveSums(totals, form, sums);
}

/// Turns the spectrum of a density into that of its potential. It has every x, and `yCount` rows of each from
/// `firstY` on. `sharpening` undoes the splines, along x, then y, then z.
KERNEL void solveOnMesh(Items items, int lanes, Int4 mesh, int firstY, int yCount, SmoothTerm term,
                        int wantEnergies, GLOBAL const PeriodicBox* RESTRICT boxes,
                        GLOBAL const float* RESTRICT sharpening, GLOBAL const Float4* RESTRICT cubics,
                        GLOBAL Float2* RESTRICT spectrum, GLOBAL Int64* RESTRICT totals)
{
    const PeriodicBox box = *boxes;
    const int stride = ON_HOST ? 1 : lanes;
    FOR_EACH_ITEM (item) {
        const int index = item / stride, x = index / yCount, y = firstY + index % yCount;
        const int firstWave = index * (mesh.z / 2 + 1);
        const WaveRow row = {x,
                             y,
                             item % stride,
                             stride,
                             factorOfSheet(term, box, sharpening[mesh.x + y]) * sharpening[x],
                             sharpening + mesh.x + mesh.y,
                             cubics,
                             spectrum + firstWave};
        if (!ON_HOST) {
            sweepRow(row, mesh, box, term, term.form, 1, wantEnergies, totals);
            continue;
        }
        // Only a loop without sums or choices is vectorised.
        if (wantEnergies) sweepRow(row, mesh, box, term, term.form, 0, 1, totals);
        if (term.form == polynomialCoulomb)
            sweepRow(row, mesh, box, term, polynomialCoulomb, 1, 0, totals);
        else if (term.form == gaussianCoulomb)
            sweepRow(row, mesh, box, term, gaussianCoulomb, 1, 0, totals);
        else
            sweepRow(row, mesh, box, term, gaussianDispersion, 1, 0, totals);
    }
}

END_KERNELS

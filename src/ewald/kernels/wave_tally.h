// The energy and the virial of the mesh under -reprod, where no Convolution sums them.
#pragma once

#include "ewald/kernels/line_tile.h"
#include "ewald/kernels/points.h"
#include "gpu_utils/kernels/fixed_sums.h"

BEGIN_KERNELS

/// An item sums the waves that one thread of `solveAlongX` does, and so rounds as convolution.h does. The
/// arguments are those of `solveOnMesh`, for a whole spectrum.
KERNEL void tallyWaves(Items items, Int4 mesh, SmoothTerm term, GLOBAL const PeriodicBox* RESTRICT boxes,
                       GLOBAL const float* RESTRICT sharpening, GLOBAL const Float4* RESTRICT cubics,
                       GLOBAL const Float2* RESTRICT spectrum, GLOBAL Int64* RESTRICT totals)
{
    const PeriodicBox box = *boxes;
    const int rowLength = mesh.z / 2 + 1, lineCount = mesh.y * rowLength;
    Int64 energy = 0;
    FixedTensor virial = zeroFixedTensor();
    FOR_EACH_ITEM (item) {
        const int line = item % lineCount, y = line / rowLength, z = line % rowLength;
        const float ofSheet = factorOfSheet(term, box, sharpening[mesh.x + y]);
        WaveSums sums = {0, 0, zeroTensor()};
        for (int x = item / lineCount; x < mesh.x; x += threadsOfLine) {
            const Wave wave = {x, y, z, ofSheet * sharpening[x] * sharpening[mesh.x + mesh.y + z],
                               spectrum[x * lineCount + line]};
            solveWave(wave, mesh, box, term, cubics, 1, &sums);
        }
        energy += fixedTerm(totals, sums.energy);
        virial = addTensorTerm(totals, virial, virialOfWaves(sums));
    }
    addFixedToTotal(totals, energySlotOf(term.form), energy);
    addFixedTensorToTotal(totals, meshVirialSlot, virial);
}

END_KERNELS

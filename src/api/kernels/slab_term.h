// What turns the Ewald sum of a tall cell into that of a slab: Yeh and Berkowitz, J. Chem. Phys. 111, 3155
// (1999), and for a net charge Ballenegger, Arnold and Cerda, J. Chem. Phys. 131, 094107 (2009).
//
// Let the cell have the area A and the height H, let u = z / H, and let m_k be the sum of q u^k. The
// energy is then (2 pi f H / A) (m_1^2 - m_0 m_2 - m_0^2 / 12). `coupling` is 2 pi f.
#pragma once

#include "comm/kernels/pooled_sums.h"
#include "forces/kernels/potential_sums.h"
#include "gpu_utils/kernels/periodic_box.h"

BEGIN_KERNELS

enum { slabMomentCount = 3, atomsInSlabChunk = 16 };
enum { slabEnergySlot, slabVirialSlot, slabSlotCount = slabVirialSlot + symmetricTensorSlots };

FUNCTION float placeInSlab(PeriodicBox box, Float4 position)
{
    return position.z * box.c.w;
}

/// 2 pi f / A
FUNCTION float fieldOfSheet(float coupling, PeriodicBox box)
{
    return coupling * box.a.w * box.b.w;
}

KERNEL void sumSlabMoments(Items items, int atomCount, SumParts shape, GLOBAL const PeriodicBox* RESTRICT box,
                           GLOBAL const float* RESTRICT charges, GLOBAL const Float4* RESTRICT positions,
                           GLOBAL Int64* parts)
{
    FOR_EACH_ITEM (chunk) {
        Int64 sums[slabMomentCount] = {0, 0, 0};
        const int first = chunk * atomsInSlabChunk;
        for (int atom = first; atom < first + atomsInSlabChunk && atom < atomCount; ++atom) {
            const float q = charges[atom], u = placeInSlab(*box, positions[atom]);
            sums[0] += pooledTerm(q);
            sums[1] += pooledTerm(q * u);
            sums[2] += pooledTerm(q * u * u);
        }
        UNROLL
        for (int k = 0; k < slabMomentCount; ++k)
            addToPool(parts, shape, k, chunk, sums[k]);
    }
}

/// There is one item. If it `tallies`, it adds the energy and the virial. Strain leaves the moments as they
/// are, so the virial is that of H / A.
KERNEL void takeSlabMoments(Items items, int tallies, float coupling, SumParts shape,
                            GLOBAL const PeriodicBox* RESTRICT box, GLOBAL Int64* RESTRICT parts,
                            GLOBAL float* RESTRICT moments, GLOBAL Int64* RESTRICT totals)
{
    FOR_EACH_ITEM (only) {
        float m[slotsInBundle];
        takeFromPool(parts, shape, only, m);
        for (int k = 0; k < slabMomentCount; ++k)
            moments[k] = m[k];
        if (!tallies) continue;
        const float energy =
            fieldOfSheet(coupling, *box) * box->c.z * (m[1] * m[1] - m[0] * (m[2] + m[0] * (1.0F / 12)));
        const SymmetricTensor slopes = {-energy, -energy, energy, 0, 0, 0};
        addToTotal(totals, slabEnergySlot, energy);
        addTensorToTotal(totals, slabVirialSlot, slopes);
    }
}

KERNEL void addSlabForces(Items items, float coupling, GLOBAL const PeriodicBox* RESTRICT box,
                          GLOBAL const float* RESTRICT moments, GLOBAL const float* RESTRICT charges,
                          GLOBAL const Float4* RESTRICT positions, GLOBAL Float4* RESTRICT forces)
{
    FOR_EACH_ITEM (atom) {
        const float lever = moments[1] - moments[0] * placeInSlab(*box, positions[atom]);
        forces[atom].z -= 2 * fieldOfSheet(coupling, *box) * charges[atom] * lever;
    }
}

KERNEL void addSlabPotentials(Items items, float coupling, GLOBAL const PeriodicBox* RESTRICT box,
                              GLOBAL const float* RESTRICT moments, GLOBAL const Float4* RESTRICT positions,
                              GLOBAL const int* RESTRICT numbers, GLOBAL Int64* sums)
{
    FOR_EACH_ITEM (atom) {
        const float u = placeInSlab(*box, positions[atom]);
        const float slope = 2 * moments[1] * u - moments[2] - moments[0] * (u * u + 1.0F / 6);
        addPotential(sums, numbers[atom], fieldOfSheet(coupling, *box) * box->c.z * slope);
    }
}

END_KERNELS

// Between a caller's arrays, of floats or of doubles, and the sites and fields of a batch. Only the host and
// CUDA run these kernels, which is why they may use doubles.
#pragma once

#include "batch/kernels/structure.h"
#include "gpu_utils/kernels/caller_numbers.h"

BEGIN_KERNELS

/// In e. Up to this, no field leaves the range of a float.
#define LARGEST_BATCH_CHARGE 1e15

/// The energy and the virial.
enum { totalsPerStructure = 10 };

/// The dot product of a position with each row is its coordinate along that vector of a Structure's basis.
STRUCT(DualBasis)
{
    double rows[3][3];
};

/// A factor that makes NaN of a faulty structure's results.
FUNCTION double unlessFaulty(double factor, GLOBAL const int* faults, int structure)
{
    return faults[1 + structure] == 0 ? factor : floatOfBits(0x7FC00000U);
}

KERNEL void takeBatchAtoms(Items items, int structureCount, GLOBAL const Structure* RESTRICT structures,
                           GLOBAL const DualBasis* RESTRICT duals, int isDouble, GLOBAL const void* positions,
                           GLOBAL const void* charges, GLOBAL Site* RESTRICT sites, GLOBAL int* faults)
{
    FOR_EACH_ITEM (atom) {
        const int structure = structureOfItem(structures, structureCount, atomItems, atom);
        GLOBAL const Structure* s = structures + structure;
        const double charge = numberAt(charges, isDouble, atom);
        double x[3], size = 0;
        for (int k = 0; k < 3; ++k) {
            x[k] = numberAt(positions, isDouble, (Int64)3 * atom + k);
            size += fabs(x[k]);
            x[k] -= numberAt(positions, isDouble, (Int64)3 * s->first[atomItems] + k);
        }
        if (!(size < FARTHEST_POSITION))
            noteFault(faults, structure, badPositionFound, atom);
        else if (!(fabs(charge) <= LARGEST_BATCH_CHARGE))
            noteFault(faults, structure, badChargeFound, atom);

        double along[3];
        int turns[3];
        for (int k = 0; k < 3; ++k) {
            GLOBAL const double* row = duals[structure].rows[k];
            along[k] = row[0] * x[0] + row[1] * x[1] + row[2] * x[2];
            const double fraction = along[k] - rint(along[k]);
            turns[k] = k < s->periodicAxes && fabs(fraction) < 1 ? (int)(Int64)rint(fraction * 0x1p32) : 0;
        }
        const Float3 rest = s->periodicAxes == 0   ? makeFloat3((float)x[0], (float)x[1], (float)x[2])
                            : s->periodicAxes == 2 ? (float)along[2] * xyz(s->normal)
                                                   : makeFloat3(0, 0, 0);
        sites[atom].turns = makeInt4(turns[0], turns[1], turns[2], 0);
        sites[atom].rest = withW(rest, (float)charge);
    }
}

/// `factor` is Coulomb's constant over the permittivity. Either output may be null.
KERNEL void giveBatchAtoms(Items items, int structureCount, GLOBAL const Structure* RESTRICT structures,
                           GLOBAL const Site* RESTRICT sites, GLOBAL const Field* RESTRICT fields,
                           GLOBAL const int* RESTRICT faults, double factor, int isDouble,
                           GLOBAL void* forces, GLOBAL void* potentials)
{
    FOR_EACH_ITEM (atom) {
        const double scale =
            unlessFaulty(factor, faults, structureOfItem(structures, structureCount, atomItems, atom));
        const Field field = fields[atom];
        if (potentials) putNumber(potentials, isDouble, atom, scale * field.potential);
        if (!forces) continue;
        const double charge = scale * sites[atom].rest.w;
        putNumber(forces, isDouble, (Int64)3 * atom, charge * field.x);
        putNumber(forces, isDouble, (Int64)3 * atom + 1, charge * field.y);
        putNumber(forces, isDouble, (Int64)3 * atom + 2, charge * field.z);
    }
}

/// Each item is one of the doubles of `totals`.
KERNEL void giveBatchTotals(Items items, GLOBAL const Structure* RESTRICT structures,
                            GLOBAL const Site* RESTRICT sites, GLOBAL const Field* RESTRICT fields,
                            GLOBAL const int* RESTRICT faults, double factor, GLOBAL void* totals)
{
    FOR_EACH_ITEM (item) {
        const int structure = item / totalsPerStructure, which = item % totalsPerStructure;
        const int first = structures[structure].first[atomItems],
                  end = first + structures[structure].atomCount;
        double sum = 0;
        UNROLL
        for (int atom = first; atom < end; ++atom) {
            const SymmetricTensor t = fields[atom].strain;
            const float terms[totalsPerStructure] = {
                fields[atom].potential, t.xx, t.xy, t.xz, t.xy, t.yy, t.yz, t.xz, t.yz, t.zz};
            sum += (double)sites[atom].rest.w * terms[which];
        }
        // Each pair has been counted twice, and the virial is half of the slope with strain.
        ((GLOBAL double*)totals)[item] =
            unlessFaulty(factor, faults, structure) * (which == 0 ? 0.5 : 0.25) * sum;
    }
}

END_KERNELS

// A minimiser's forces and moves, by home atom. Their w is 1 for an atom that can move, and else 0.
#pragma once

#include "dynamics/kernels/atom_traits.h"
#include "gpu_utils/kernels/fixed_sums.h"

BEGIN_KERNELS

enum { atomsInStretch = 32 };

STRUCT(Freedom)
{
    int frozenAxes;
    float weight; ///< the w of its vectors
};

/// Of the longest vector among some atoms.
STRUCT(Longest)
{
    float square; ///< infinite if a vector is not a number
    int atom;
};

/// An item is a stretch of atoms. Of equal vectors, that of the lowest global number counts.
KERNEL void findLongest(Items items, int atomCount, GLOBAL const int* RESTRICT globalNumbers,
                        GLOBAL const Float4* RESTRICT vectors, GLOBAL Longest* RESTRICT found)
{
    FOR_EACH_ITEM (stretch) {
        Longest longest = {-1, 0};
        for (int atom = stretch * atomsInStretch; atom < min((stretch + 1) * atomsInStretch, atomCount);
             ++atom) {
            const Float3 v = xyz(vectors[atom]);
            const Longest own = {dot(v, v) >= 0 ? dot(v, v) : floatOfBits(0x7F800000U), atom};
            if (own.square > longest.square ||
                (own.square == longest.square && globalNumbers[atom] < globalNumbers[longest.atom]))
                longest = own;
        }
        found[stretch] = longest;
    }
}

KERNEL void takeFreeForces(Items items, GLOBAL const Freedom* RESTRICT freedoms,
                           GLOBAL const Float4* RESTRICT forces, GLOBAL Float4* RESTRICT vectors)
{
    FOR_EACH_ITEM (atom)
        vectors[atom] = withW(freePart(freedoms[atom].frozenAxes, xyz(forces[atom])), freedoms[atom].weight);
}

/// `to` becomes `factor` times `from`, plus its present value if it `adds`. It takes the w of `from`.
KERNEL void scaleVectors(Items items, float factor, int adds, GLOBAL const Float4* RESTRICT from,
                         GLOBAL Float4* RESTRICT to)
{
    FOR_EACH_ITEM (atom)
        to[atom] =
            withW((adds ? xyz(to[atom]) : makeFloat3(0, 0, 0)) + factor * xyz(from[atom]), from[atom].w);
}

/// An item is a stretch of atoms. The two may be the same vector.
KERNEL void addProducts(Items items, int atomCount, float scaleOfA, GLOBAL const Float4* a, float scaleOfB,
                        GLOBAL const Float4* b, GLOBAL Int64* totals)
{
    FOR_EACH_ITEM (stretch) {
        Int64 sum = 0;
        for (int atom = stretch * atomsInStretch; atom < min((stretch + 1) * atomsInStretch, atomCount);
             ++atom)
            sum += fixedTerm(totals, dot(scaleOfA * xyz(a[atom]), scaleOfB * xyz(b[atom])));
        addFixedToTotal(totals, 0, sum);
    }
}

END_KERNELS

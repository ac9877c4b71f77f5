// The direction of a minimiser's next move, by home atom. Its w is 1 for an atom that can move, and else 0.
#pragma once

#include "dynamics/kernels/atom_traits.h"

BEGIN_KERNELS

enum { atomsInStretch = 32 };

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

KERNEL void takeFreeForces(Items items, GLOBAL const int* RESTRICT frozenAxes,
                           GLOBAL const Float4* RESTRICT forces, GLOBAL Float4* RESTRICT direction)
{
    FOR_EACH_ITEM (atom)
        direction[atom] = withW(freePart(frozenAxes[atom], xyz(forces[atom])), direction[atom].w);
}

/// `to` becomes `factor` times `from`, plus its present value if it `adds`. It takes the w of `from`.
KERNEL void scaleVectors(Items items, float factor, int adds, GLOBAL const Float4* RESTRICT from,
                         GLOBAL Float4* RESTRICT to)
{
    FOR_EACH_ITEM (atom)
        to[atom] =
            withW((adds ? xyz(to[atom]) : makeFloat3(0, 0, 0)) + factor * xyz(from[atom]), from[atom].w);
}

END_KERNELS

// A chain is up to four atoms in a row. Its terms see only the links between them, so that one pass over
// positions, periodic images and forces serves a dihedral, an angle, a bond and a 1-4 pair together.
//
// A GPU thread works on one chain. A CPU thread works on a whole batch, one lane for each chain, in loops
// that are free of branches and indexed loads so that the compiler vectorises them.
#pragma once

#include "gpu_utils/kernels/fixed_sums.h"
#include "gpu_utils/kernels/periodic_box.h"
#include "listed/kernels/chain_layout.h"

BEGIN_KERNELS

enum { lanesPerItem = ON_HOST ? batchSize : 1, itemsPerBatch = batchSize / lanesPerItem };

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name of a variable
#define FOR_EACH_LANE(lane) for (int lane = 0; lane < lanesPerItem; ++lane)

STRUCT(Chain)
{
    Float3 b1, b2, b3; ///< the links, each from one atom to the next; zero past the last atom
    Float3 f0;         ///< a force that moves the whole chain, which only a virtual site has
    Float3 f1, f2, f3; ///< -dV/db for each link
};

/// The n-th parameter of a term, given the address of its first.
FUNCTION float parameter(GLOBAL const float* first, int n)
{
    const int offset = n * batchSize;
    return first[offset];
}

STRUCT(VectorLanes)
{
    float x[lanesPerItem], y[lanesPerItem], z[lanesPerItem];
};

FUNCTION Float3 vectorIn(const VectorLanes* vectors, int lane)
{
    return makeFloat3(vectors->x[lane], vectors->y[lane], vectors->z[lane]);
}

FUNCTION void setVector(VectorLanes* vectors, int lane, Float3 v)
{
    vectors->x[lane] = v.x;
    vectors->y[lane] = v.y;
    vectors->z[lane] = v.z;
}

/// With negative zeros: for plain ones g++ emits a string instruction, which is slow on so few bytes.
FUNCTION void clearVectors(VectorLanes* vectors)
{
    FOR_EACH_LANE (lane)
        setVector(vectors, lane, makeFloat3(-0.0F, -0.0F, -0.0F));
}

FUNCTION void loadVectors(VectorLanes* vectors, GLOBAL const Float4* values, GLOBAL const int* indices)
{
    FOR_EACH_LANE (lane)
        setVector(vectors, lane, xyz(values[indices[lane]]));
}

/// The part of a batch that one item works on.
STRUCT(Share)
{
    int column; ///< in the batch's rows
    int size;   ///< the lanes that hold chains of their own; none if it is not positive
    int atomCount, firstTerm, endTerm;
    int firstAtom; ///< with `column` added
};

FUNCTION Share shareOfItem(GLOBAL const Batch* batches, int item)
{
    const Batch batch = batches[item / itemsPerBatch];
    const int column = item % itemsPerBatch * lanesPerItem;
    const Share share = {column,          min(batch.size - column, (int)lanesPerItem),
                         batch.atomCount, batch.firstTerm,
                         batch.endTerm,   batch.firstAtom + column};
    return share;
}

/// Where the share's part of a row of atoms or slots begins.
FUNCTION int rowStart(Share share, int row)
{
    return share.firstAtom + row * batchSize;
}

/// Writes each of the share's `vectors` to `targets[indices[lane]]`, or adds it to what is there.
FUNCTION void storeVectors(const VectorLanes* vectors, Share share, GLOBAL const int* indices,
                           GLOBAL Float4* targets, int add)
{
    UNROLL
    for (int lane = 0; lane < share.size; ++lane) {
        const Float4 vector = withW(vectorIn(vectors, lane), 0);
        targets[indices[lane]] = add ? targets[indices[lane]] + vector : vector;
    }
}

/// The chains of a share.
STRUCT(ChainLanes)
{
    VectorLanes origins; ///< the positions of their first atoms
    VectorLanes links[longestChain - 1];
    VectorLanes forces[longestChain];
};

FUNCTION Chain chainIn(const ChainLanes* chains, int lane)
{
    const Chain chain = {vectorIn(&chains->links[0], lane),  vectorIn(&chains->links[1], lane),
                         vectorIn(&chains->links[2], lane),  vectorIn(&chains->forces[0], lane),
                         vectorIn(&chains->forces[1], lane), vectorIn(&chains->forces[2], lane),
                         vectorIn(&chains->forces[3], lane)};
    return chain;
}

FUNCTION void setLinkForces(ChainLanes* chains, int lane, Chain chain)
{
    setVector(&chains->forces[1], lane, chain.f1);
    setVector(&chains->forces[2], lane, chain.f2);
    setVector(&chains->forces[3], lane, chain.f3);
}

/// Measures the links, and zeroes the forces.
FUNCTION void loadChains(ChainLanes* chains, Share share, GLOBAL const int* atoms,
                         GLOBAL const Float4* positions, PeriodicBox box)
{
    loadVectors(&chains->origins, positions, atoms + rowStart(share, 0));
    clearVectors(&chains->forces[0]);
    VectorLanes later[longestChain - 1];
    UNROLL
    for (int link = 0; link < longestChain - 1; ++link) {
        clearVectors(&chains->forces[link + 1]);
        if (link + 1 >= share.atomCount) {
            clearVectors(&chains->links[link]);
            continue;
        }
        loadVectors(&later[link], positions, atoms + rowStart(share, link + 1));
        const VectorLanes* earlier = link == 0 ? &chains->origins : &later[link - 1];
        FOR_EACH_LANE (lane)
            setVector(&chains->links[link], lane,
                      separation(box, vectorIn(earlier, lane), vectorIn(&later[link], lane)));
    }
}

/// Writes the force on this atom of each chain.
FUNCTION void findAtomForces(const ChainLanes* chains, Share share, int atom, VectorLanes* forces)
{
    FOR_EACH_LANE (lane) {
        // An atom ends one link and starts the next.
        const Float3 ending = vectorIn(&chains->forces[atom], lane);
        const Float3 starting = vectorIn(&chains->forces[(atom + 1) % longestChain], lane);
        setVector(forces, lane, atom + 1 < share.atomCount ? ending - starting : ending);
    }
}

/// As storeVectors, for the force on each atom of each chain. `places` is laid out as the atoms are.
FUNCTION void storeForces(const ChainLanes* chains, Share share, GLOBAL const int* places,
                          GLOBAL Float4* targets, int add)
{
    UNROLL
    for (int atom = 0; atom < longestChain; ++atom) {
        if (atom >= share.atomCount) continue;
        VectorLanes forces;
        findAtomForces(chains, share, atom, &forces);
        storeVectors(&forces, share, places + rowStart(share, atom), targets, add);
    }
}

/// -1/2 the sum of b (x) f over the links.
FUNCTION SymmetricTensor linkVirial(Chain chain)
{
    SymmetricTensor virial = addOuter(zeroTensor(), -0.5F * chain.b1, chain.f1);
    virial = addOuter(virial, -0.5F * chain.b2, chain.f2);
    return addOuter(virial, -0.5F * chain.b3, chain.f3);
}

END_KERNELS

// If lambda moves, these bring the tables of the constraints up to date before each step. Lengths are those
// of the step's end, and masses are those in the velocities.
#pragma once

#include "dynamics/kernels/atom_groups.h"
#include "dynamics/kernels/constraint_deviation.h"
#include "dynamics/kernels/lincs.h"
#include "gpu_utils/kernels/lambdas.h"

BEGIN_KERNELS

FUNCTION float lengthAt(LengthEnds ends, GLOBAL const StepLambdas* ring, GLOBAL const Status* status)
{
    return ends.inA + lambdasNow(ring, status).nextBonded * ends.growth;
}

KERNEL void followStars(Items items, GLOBAL const StepLambdas* RESTRICT ring,
                        GLOBAL StarShape* RESTRICT shapes, GLOBAL const Status* status)
{
    FOR_EACH_ITEM (n)
        for (int arm = 0; arm < starArms; ++arm)
            shapes[n].lengths[arm] = lengthAt(shapes[n].ends[arm], ring, status);
}

KERNEL void followMeasured(Items items, GLOBAL const StepLambdas* RESTRICT ring,
                           GLOBAL MeasuredConstraint* RESTRICT constraints, GLOBAL const Status* status)
{
    FOR_EACH_ITEM (n)
        constraints[n].length = lengthAt(constraints[n].ends, ring, status);
}

/// A_ij, from the ends of link j and the inverse masses of those of link i.
FUNCTION float couplingWith(int from, int to, float ofFrom, float ofTo, int otherFrom, int otherTo)
{
    const float factor =
        lincsCoupling(reducedMass(ofFrom, ofTo), from == otherFrom || from == otherTo ? ofFrom : ofTo);
    return from == otherFrom || to == otherTo ? factor : -factor;
}

KERNEL void followLinks(Items items, GLOBAL const StepLambdas* RESTRICT ring,
                        GLOBAL const Float4* RESTRICT velocities, GLOBAL const int* RESTRICT couplingStarts,
                        GLOBAL Link* links, GLOBAL LinkCoupling* RESTRICT couplings,
                        GLOBAL const Status* status)
{
    FOR_EACH_ITEM (i) {
        const int from = links[i].from, to = links[i].to;
        const float ofFrom = velocities[from].w, ofTo = velocities[to].w;
        links[i].length = lengthAt(links[i].ends, ring, status);
        links[i].reducedMass = reducedMass(ofFrom, ofTo);
        for (int n = couplingStarts[i]; n < couplingStarts[i + 1]; ++n) {
            GLOBAL const Link* other = links + couplings[n].other;
            couplings[n].factor = couplingWith(from, to, ofFrom, ofTo, other->from, other->to);
        }
    }
}

KERNEL void followPieces(Items items, int pieceSize, GLOBAL const StepLambdas* RESTRICT ring,
                         GLOBAL const Float4* RESTRICT velocities, GLOBAL const PieceAtom* RESTRICT atoms,
                         GLOBAL PieceLink* links, GLOBAL const Status* status)
{
    FOR_EACH_ITEM (i) {
        GLOBAL Link* link = &links[i].link;
        if (link->length == 0) continue;
        const int first = i - i % pieceSize;
        const float ofFrom = velocities[atoms[first + link->from].atom].w,
                    ofTo = velocities[atoms[first + link->to].atom].w;
        link->length = lengthAt(link->ends, ring, status);
        link->reducedMass = reducedMass(ofFrom, ofTo);
        for (int n = 0; n < mostCouplings; ++n) {
            GLOBAL const Link* other = &links[first + links[i].others[n]].link;
            if (links[i].factors[n] != 0)
                links[i].factors[n] =
                    couplingWith(link->from, link->to, ofFrom, ofTo, other->from, other->to);
        }
    }
}

END_KERNELS

// Notices an atom that moves further, or a box that shrinks more, than the plan of the lists allows for.
//
// Places are remembered as fractions of the box vectors, so what a barostat does to an atom is no move. A
// step without a pruning reads just one of them for each atom, inside a kernel that runs anyway.
#pragma once

#include "gpu_utils/kernels/periodic_box.h"

BEGIN_KERNELS

STRUCT(MoveGuard)
{
    float outerMove, innerMove, shrinkage; ///< as in ListPlan
    int isSearched, isPruned;              ///< in this step
};

/// `then` is the atom's place at the search if this step prunes, and else that at the pruning. A pruning
/// leaves in w the square of how far the atom may go from there, for the sake of both lists. A position that
/// is not a number is left for the forces to report.
FUNCTION int hasMovedTooFar(MoveGuard guard, PeriodicBox box, Float3 x, Float4 then, GLOBAL Float4* atSearch,
                            GLOBAL Float4* atPruning)
{
    const Float3 now = fractionsOfBox(box, x);
    const Float3 move = translate(box, makeFloat3(0, 0, 0), now - xyz(then));
    if (!guard.isPruned) return dot(move, move) > then.w;

    if (guard.isSearched) *atSearch = withW(now, 0);
    const float gone = guard.isSearched ? 0 : sqrt(dot(move, move));
    const float room = fmin(guard.innerMove, guard.outerMove - gone);
    *atPruning = withW(now, room * room);
    return room < 0;
}

FUNCTION int hasShrunkTooMuch(MoveGuard guard, PeriodicBox box, GLOBAL Float4* leastHeights)
{
    const Float3 heights = makeFloat3(box.a.x, box.b.y, box.c.z);
    if (guard.isSearched) *leastHeights = withW((1 - guard.shrinkage) * heights, 0);
    const Float4 least = *leastHeights;
    return heights.x < least.x || heights.y < least.y || heights.z < least.z;
}

END_KERNELS

// On a GPU, pruning has two stages. Once after each search, a row's cluster pairs are unfolded into the
// single j-atoms within the search's radius, which halves what pruning has to look at. These candidates lie
// where list_layout.h puts the inner list. Each pruning then packs those that are still near into a list of
// its own, without gaps:
//
//     masked j-atoms | j-atoms with LJ | j-atoms without LJ | fillers, up to a whole turn of the lanes
#pragma once

#include "nbnxm/kernels/list_layout.h"

BEGIN_KERNELS

STRUCT(PackedRow)
{
    Int64 begin;
    int candidatesWithLj, candidatesWithoutLj;
    int farCandidates; ///< without LJ, and so far off that only a wide pruning looks at them
    int firstFar;      ///< their place among the candidates
};

END_KERNELS

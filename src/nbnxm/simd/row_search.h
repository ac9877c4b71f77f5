// The pair search of the host.
#pragma once

#include "nbnxm/kernels/neighbourhood.h"
#include "nbnxm/list/cluster_grid.h"

namespace quadrille::simd {

struct SearchTask {
    const ClusterGrid& grid;
    Scope scope;
    PeriodicBox box;
    const int *exclusionStarts, *excluded; ///< by atom
};

/// Writes the rows, the outer list, and the masked atoms with their masks. Returns the room that they need;
/// if the list has less, it is not complete. Where a row lies varies from run to run, but not what it holds.
ListSizes searchRows(const SearchTask& task, PairList& list);

} // namespace quadrille::simd

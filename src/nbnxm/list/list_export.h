// Reading the lists back from a device, for those who want to look at them.
#pragma once

#include "core/atom_lists.h"
#include "nbnxm/kernels/packed_row.h"
#include "nbnxm/list/cluster_grid.h"

namespace quadrille {

/// Of a whole system, after a pruning. Waits for the device.
AtomLists exportLists(const ClusterGrid& grid, const PairList& list, const PairKernels& kernels,
                      int atomCount);

/// PairKernels::readInnerList for a GPU, whose masks are apart from its packed rows.
std::vector<UInt> joinPackedRows(const PairList& list, const std::vector<PackedRow>& packedRows,
                                 const std::vector<UInt>& packedEntries);

} // namespace quadrille

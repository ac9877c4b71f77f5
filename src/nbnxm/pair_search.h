#pragma once

#include "nbnxm/cluster_grid.h"

namespace quadrille {

struct ListSizes;

/// Fills a PairList with the pairs of clusters in range, and with the masks of their exclusions.
class PairSearch {
public:
    PairSearch(Device& device, const Exclusions& exclusions, const PairModel& model);
    ~PairSearch();

    /// Waits for the device, and grows the list until it holds everything.
    void run(const ClusterGrid& grid, const Buffer<PeriodicBox>& box, float radius, PairList& list);

private:
    PairSearch(Device& device, const Exclusions& amongActive);

    Program program_;
    Buffer<int> exclusionStarts_, excluded_;
    Buffer<ListSizes> needed_;
};

} // namespace quadrille

#pragma once

#include "nbnxm/list/cluster_grid.h"
#include "nbnxm/team_program.h"

#include <optional>

namespace quadrille {

struct ListSizes;
struct Scope;

inline constexpr std::string_view teamSearchFile = "nbnxm/kernels/team_search.h";

/// Fills a PairList with the pairs of clusters in range, and with the masks of their exclusions.
class PairSearch {
public:
    explicit PairSearch(Device& device);
    ~PairSearch();

    void adopt(const PairAtoms& atoms);

    /// Waits for the device, and grows the list until it holds everything. No home atom may be further than
    /// `stray` out of the grid's region. Returns the number of j-atoms in the outer list.
    Int64 run(const ClusterGrid& grid, const Buffer<PeriodicBox>& box, float radius, float stray,
              PairList& list);

    /// The same on a GPU, without waiting. It raises `fullListFault` if the list lacks room.
    void runInRoom(const ClusterGrid& grid, Particles& particles, float radius, float stray, PairList& list);

private:
    /// Returns the room that the list needs. If it has less, it is not complete.
    ListSizes searchOnGpu(const ClusterGrid& grid, const Buffer<PeriodicBox>& box, const Scope& scope,
                          PairList& list);
    /// The two parts of that, before and after the room is known to suffice.
    void findPairs(const ClusterGrid& grid, const Buffer<PeriodicBox>& box, const Scope& scope,
                   PairList& list);
    void fillMasks(const Clusters& clusters, PairList& list);

    Program program_;
    std::optional<TeamProgram> teams_; ///< on a GPU
    Buffer<int> exclusionStarts_, excluded_;
    Buffer<ListSizes> needed_;
};

} // namespace quadrille

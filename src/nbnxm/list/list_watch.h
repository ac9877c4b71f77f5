#pragma once

#include "forces/provider.h"
#include "gpu_utils/program.h"
#include "nbnxm/pair_kernels.h"

namespace quadrille {

class ClusterGrid;
struct ListOrigin;
struct WatchedAtoms;

/// Follows how far the home atoms and the box have moved since each list was made. See kernels/list_watch.h.
class ListWatch {
public:
    ListWatch(Device& device, double cutoff);
    ~ListWatch();

    void noteSearch(const Clusters& clusters, float radius);
    /// Of one that was made from these positions, if it was due.
    void notePruning(const Clusters& clusters, const Buffer<Float4>& positions, float radius,
                     const Buffer<int>& isDue);

    /// Does what ClusterGrid::follow does, and adds to the lists' needs. `nextRadius` is that of a pruning.
    void follow(ClusterGrid& grid, Particles& particles, float nextRadius, bool raisesFault);
    void clearNeeds() { needs_.zero(); }

    /// What `follow` found. The first waits for the device.
    [[nodiscard]] ListNeed need() const;
    [[nodiscard]] Buffer<int>& pruningIsDue() { return needs_; }
    /// By slot: the positions that the home atoms are heading for.
    [[nodiscard]] const Buffer<Float4>& ahead() const { return ahead_; }
    /// The greatest share of an outer list's leeway that was used up since this was last asked. It is at
    /// least a half, and 1 if a list went stale. Waits for the device.
    [[nodiscard]] double takeUsedLeeway();

    /// For a kernel that takes the place of `follow`.
    [[nodiscard]] WatchedAtoms watchedAtoms(ClusterGrid& grid, const Particles& particles, float nextRadius);
    /// After that: has the device do what the lists need. A search is followed by a pruning.
    void renew(Particles& particles, bool isSlab, const std::function<void()>& search,
               const std::function<void()>& prune);
    /// How often that has searched since this was last asked. Waits for the device.
    [[nodiscard]] int takeSearchCount();

private:
    struct Memory {
        Buffer<ListOrigin> origin;
        Buffer<Float4> positions;
    };

    Program program_;
    float cutoff_;
    Memory search_, pruning_;
    Buffer<Float4> moves_, ahead_;
    Buffer<int> always_, needs_, mostUsed_, searchCount_;
};

} // namespace quadrille

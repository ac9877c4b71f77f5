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
    void notePruning(const Clusters& clusters, float radius) { note(pruning_, clusters, radius); }

    /// Of the clusters' present positions.
    void measure(const Clusters& clusters, Particles& particles, bool raisesFault);

    /// What `measure` found. The first waits for the device.
    [[nodiscard]] ListNeed need() const;
    [[nodiscard]] const Buffer<int>& pruningIsDue() const { return needs_; }

    /// After each `measure`, for a pruning that runs only if it is due: the positions that it is to take.
    [[nodiscard]] Buffer<Float4>& anticipate(const Clusters& clusters, float radius);

    /// For a kernel that takes the place of ClusterGrid::follow and `measure`.
    [[nodiscard]] WatchedAtoms watchedAtoms(ClusterGrid& grid, const Particles& particles);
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

    void note(Memory& memory, const Clusters& clusters, float radius);

    Program program_;
    float cutoff_;
    Memory search_, pruning_;
    Buffer<Float4> lastPositions_;
    Buffer<int> needs_, searchCount_;
};

} // namespace quadrille

#pragma once

#include "ewald/kernels/window.h"
#include "forces/provider.h"
#include "gpu_utils/particles.h"

namespace quadrille {

struct LocatedRun;

/// From atoms to the mesh and back, on a CPU. Atoms are located once for all the terms, several at a time.
class HostAtoms {
public:
    HostAtoms();
    ~HostAtoms();

    /// For any number of calls to the two below.
    void locate(const Particles& particles, AtomOrder atoms, int order, const MeshWindow& window);
    /// Without atomic adds: each thread owns a slab of the window, and takes the atoms that reach it.
    void spread(const Buffer<float>& sources, float scale, Buffer<int>& sums) const;
    /// Adds to the forces. The last two are those of a MeshChange, if one is needed.
    void gather(const Buffer<float>& sources, const Buffer<float>& potential, Particles& particles,
                const Buffer<float>* weightedChanges = nullptr,
                const Buffer<float>* ofChanges = nullptr) const;

private:
    int order_ = 0;
    MeshWindow window_{};
    std::vector<int> planes_, rows_; ///< where each begins in the window, continued round its edge
    std::vector<LocatedRun> runs_;
};

} // namespace quadrille

#pragma once

#include "ewald/kernels/window.h"
#include "gpu_utils/particles.h"
#include "nbnxm/nonbonded.h"

namespace quadrille {

/// Spreading without atomic adds: each thread owns a slab of the window, and takes the atoms that reach it.
class HostSpreading {
public:
    /// Finds where the atoms are, for any number of calls to `spread`.
    void locate(const Particles& particles, AtomOrder atoms, int order, const MeshWindow& window);
    void spread(AtomOrder atoms, const Buffer<float>& sources, float scale, Buffer<int>& sums) const;

private:
    int order_ = 0;
    MeshWindow window_{};
    std::vector<Float4> coordinates_; ///< by slot, on the mesh
    std::vector<std::uint64_t>
        takers_; ///< by run of slots, a bit for each thread, modulo 64, that it reaches
};

} // namespace quadrille

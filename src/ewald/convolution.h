#pragma once

#include "ewald/influence.h"
#include "ewald/mesh_terms.h"
#include "gpu_utils/particles.h"
#include "gpu_utils/program.h"
#include "gpu_utils/totals.h"

#include <optional>

namespace quadrille {

inline constexpr std::string_view convolutionFile = "ewald/kernels/convolution.h";

/// What that file is compiled with. Empty if a side is too long for it, or has too large a prime factor.
std::optional<Defines> convolutionDefines(Int4 mesh);

/// Turns a density on a whole mesh into its potential, on a GPU. With the work before, between and after the
/// transforms fused into them, it takes three or five launches where a library's transforms take eight.
class Convolution {
public:
    Convolution(Device& device, Int4 mesh, const Defines& defines);

    /// From fixed-point sums, which it clears.
    void begin(Buffer<int>& sums, float unit, Buffer<Status>& status);
    void begin(const Buffer<float>& density, Buffer<Status>& status);

    /// `totals` has the slots of kernels/points.h.
    void finish(const MeshTerm& term, const Buffer<PeriodicBox>& box, const InfluenceTables& tables,
                bool energies, Totals& totals, Buffer<float>& potential);

private:
    void launchForward(float unit, Buffer<int>& sums, const Buffer<float>& density, Buffer<Status>& status);

    Int4 mesh_;
    bool hasSmallPlanes_;
    int wavesInRow_, linesAlongZ_;
    Program program_;
    Buffer<Float2> roots_, spectrum_;
    Buffer<int> noSums_; ///< This and the next stand for the input that the first kernel does not read.
    Buffer<float> noDensity_;
};

} // namespace quadrille

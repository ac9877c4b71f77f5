#pragma once

#include "ewald/influence.h"
#include "ewald/mesh_terms.h"
#include "gpu_utils/particles.h"
#include "gpu_utils/program.h"
#include "gpu_utils/totals.h"

#include <optional>

namespace quadrille {

inline constexpr std::string_view convolutionFile = "ewald/kernels/convolution.h";

/// What that file is compiled with, for a rank that has so many planes and rows. Empty if a side is too long
/// for it, or has too large a prime factor.
std::optional<Defines> convolutionDefines(Int4 mesh, int planeCount, int rowCount);

/// Turns a density into its potential, on a GPU. With the work before, between and after the transforms fused
/// into them, it takes three or five launches where a library's transforms take eight.
class Convolution {
public:
    Convolution(Device& device, Int4 mesh, const Defines& defines, int firstRow);

    /// If the defines count the planes of two densities, this says whether the following calls take both.
    void takeBoth(bool isOn) { planeCount_ = isOn ? 2 * mesh_.x : mesh_.x; }

    /// Along z and y. It takes the fixed-point sums, and clears them. If their `unit` is zero it takes the
    /// density instead.
    void forward(float unit, Buffer<int>& sums, const Buffer<float>& density, Buffer<Float2>& spectrum,
                 Buffer<Status>& status);

    /// Along x and back, with the influence function between. `totals` has the slots of kernels/points.h.
    void solve(const MeshTerm& term, const Buffer<PeriodicBox>& box, const InfluenceTables& tables,
               bool energies, Totals& totals, Buffer<Float2>& spectrum, Totals* ofSecond = nullptr);

    /// It spoils the spectrum.
    void backward(Buffer<Float2>& spectrum, Buffer<float>& potential);

private:
    /// With those that fill up the tiles.
    [[nodiscard]] int linesAlongZ() const;

    Int4 mesh_;
    bool hasSmallPlanes_;
    int planeCount_, firstRow_, rowCount_, wavesInRow_;
    Program program_;
    Buffer<Float2> roots_;
};

} // namespace quadrille

#pragma once

#include "core/settings.h"
#include "ewald/kernels/influence.h"
#include "gpu_utils/buffer.h"

namespace quadrille {

/// The tables of the influence function that do not change with the box.
struct InfluenceTables {
    InfluenceTables(Device& device, const std::array<int, 3>& size, int order,
                    const NonbondedSettings& settings);

    /// For each wave along each axis in turn, what undoes the splines; zero if a plain Ewald sum leaves it
    /// out.
    Buffer<float> sharpening;
    Buffer<Float4> cubics; ///< see splitInfluence; empty without a polynomial split
};

/// The Fourier transform of a B-spline, for a wave of so many cycles in each spacing of the mesh.
double splineTransform(int order, double cycles);

/// What undoes the splines of both spreading and gathering, for a wave of up to half a cycle in each spacing.
/// Under a Gaussian it is that of smooth PME. Under a polynomial split it is the one of least squared error,
/// as waves near that limit then have some weight.
double sharpeningAt(int order, double cycles, bool isPolynomial);

} // namespace quadrille

// The choice of the cheapest polynomial split that is as accurate as an input's own PME settings. It follows
// from a model of the error and a table of costs, and no clock is read.
#pragma once

#include "comm/communicator.h"
#include "ewald/force_error.h"
#include "ewald/kernels/splines.h"
#include "gpu_utils/device.h"

namespace quadrille {

/// A split is chosen to have at most this share of the input's error. The rest allows for the model's own
/// error.
constexpr double errorMargin = 0.95;

constexpr int fewestPoints = 2 * highestOrder; ///< along a box vector
constexpr double mostMeshPoints = 1 << 30;

/// Whether the settings have a Coulomb mesh that a split may replace.
bool isTunable(const NonbondedSettings& settings);

/// Empty if the input has no Coulomb mesh to replace, or if its own settings are the cheapest. On a
/// reproducible device, neither the kind of device, nor the number of ranks, nor nstcalcenergy counts. All
/// ranks call it together, and get the first one's choice.
std::optional<PolynomialSplit> chooseSplit(const RunInput& input, const Box& box, const DeviceTraits& device,
                                           const Communicator& ranks = {});

/// The least size from `least` on that every library transforms quickly.
int smoothMeshSize(double least);

/// The meshes of about equal spacing along each box vector, from the coarsest to the first that has more
/// points than `mostPoints`.
std::vector<std::array<int, 3>> meshesFor(const Box& box, double mostPoints);

/// For the log: the settings in use, and their errors in this box. Empty without a Coulomb mesh.
std::string describeEwaldSum(const RunInput& input, const Box& box);

} // namespace quadrille

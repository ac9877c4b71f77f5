#pragma once

#include "awh/bias.h"

namespace quadrille::awh {

/// The arrays that `gmx awh` reads of one bias from a frame of the energy file. `friction` is what
/// Bias::sharedFriction gives.
std::vector<std::vector<float>> energyBlocksOf(const Bias& bias, std::span<const double> friction);

} // namespace quadrille::awh

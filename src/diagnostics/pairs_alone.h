// The pair kernels by themselves, outside a run.
#pragma once

#include "context/context.h"

namespace quadrille {

/// The input's start as every device gets it: in single precision, with the virtual sites placed by the host.
Frame startingFrame(const RunInput& input);

/// A context with no other force. The radii are in nm, and are cut down to what the box allows.
struct PairsAlone : Context {
    PairsAlone(Device& device, const RunInput& input, double outerRadius, double innerRadius);
};

/// Runs the pair kernel, with any lists that there are. An atom whose force the device fails to write gets
/// NaN.
std::vector<Float4> computePairForces(Context& context, bool energies);

} // namespace quadrille

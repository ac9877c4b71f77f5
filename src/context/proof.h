// A driver may report success and yet skip or miscompile a kernel, so a GPU has to prove itself on the input.
#pragma once

#include "context/context.h"

namespace quadrille {

/// Throws DeviceError unless the device agrees with the host on a sample of the forces, for the present
/// positions in the input's box. Throws a BlowUp for a fault. It does nothing on the host. All ranks call it
/// together.
void prove(Context& context);

/// The forces of these kinds on a few atoms of a whole frame, computed on the host.
ForceSample sampleForces(const RunInput& input, const ForceKinds& kinds, const Frame& frame);

} // namespace quadrille

#pragma once

#include "gpu_utils/gpus.h"

namespace quadrille {

/// The parts of IEEE 754 that OpenCL leaves to the driver. The other back ends offer them all.
struct OfferedArithmetic {
    bool roundsDivision = true; ///< and square roots
    bool keepsSubnormals = true, roundsToNearest = true;
};

/// What the driver says, which need not be true.
OfferedArithmetic arithmeticOfferedBy(const GpuDescription& gpu);

} // namespace quadrille

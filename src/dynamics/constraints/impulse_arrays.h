#pragma once

#include "gpu_utils/buffer.h"
#include "gpu_utils/kernels/dialect.h"

namespace quadrille {

/// What kernels make their `Impulses` from: see kernels/impulse.h.
struct ImpulseArrays {
    std::int64_t seed;
    int bathCount; ///< zero if there are no impulses, and then no buffer is read
    const Buffer<Float2>& forecast;
    const Buffer<int>& traits;
    const Buffer<int>& globalNumbers;
};

} // namespace quadrille

// The host has three builds of each per-item kernel. Only the first may fuse a multiplication with an
// addition by itself, as the whole project is compiled with -ffp-contract=off.
#pragma once

#include "gpu_utils/device.h"

// Baseline x86-64 has no rounding or fused instructions. A CPU with AVX2 that lacks PREFETCHW ignores it.
#ifdef __x86_64__
#define BUILT_AS_WRITTEN [[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2,lzcnt,popcnt,prfchw")]]
#else
#define BUILT_AS_WRITTEN [[gnu::flatten]]
#endif

// Processors from before AVX2 are too rare to be worth the time that optimising their build would take.
#ifdef __clang__
#define BUILT_FOR_SPEED BUILT_AS_WRITTEN
#define BUILT_FOR_ANY_CPU
#else
#define BUILT_FOR_SPEED BUILT_AS_WRITTEN [[gnu::optimize("fp-contract=fast")]]
#define BUILT_FOR_ANY_CPU [[gnu::flatten, gnu::optimize("O1")]]
#endif

namespace quadrille {

/// Whether this CPU can run what is BUILT_FOR_SPEED or BUILT_AS_WRITTEN.
bool runsFastBuilds();

template <auto kernel>
struct HostBuilds;

template <typename Result, typename... Parameters, Result (*kernel)(Parameters...)>
struct HostBuilds<kernel> {
    using Function = Result (*)(Parameters...);

    BUILT_FOR_SPEED static Result fast(Parameters... arguments) { return kernel(arguments...); }
    /// This and the next give the bits that a reproducible GPU gives.
    BUILT_AS_WRITTEN static Result asWritten(Parameters... arguments) { return kernel(arguments...); }
    BUILT_FOR_ANY_CPU static Result portable(Parameters... arguments) { return kernel(arguments...); }

    static Function forSpeed() { return runsFastBuilds() ? fast : portable; }
    static Function on(const Device& host)
    {
        return host.traits().reproducible && runsFastBuilds() ? asWritten : forSpeed();
    }
};

} // namespace quadrille

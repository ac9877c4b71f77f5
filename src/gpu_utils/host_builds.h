// The host has two builds of each per-item kernel.
#pragma once

#include "gpu_utils/device.h"

// Baseline x86-64 has no rounding or fused instructions. A CPU with AVX2 that lacks PREFETCHW ignores it.
#ifdef __x86_64__
#define BUILT_FOR_SPEED [[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2,lzcnt,popcnt,prfchw")]]
#else
#define BUILT_FOR_SPEED [[gnu::flatten]]
#endif

#ifdef __clang__
#define BUILT_AS_WRITTEN [[gnu::flatten]]
#else
#define BUILT_AS_WRITTEN [[gnu::flatten, gnu::optimize("fp-contract=off")]]
#endif

namespace quadrille {

/// Whether this CPU can run what is BUILT_FOR_SPEED.
bool runsFastBuilds();

template <auto kernel>
struct HostBuilds;

template <typename Result, typename... Parameters, Result (*kernel)(Parameters...)>
struct HostBuilds<kernel> {
    using Function = Result (*)(Parameters...);

    BUILT_FOR_SPEED static Result fast(Parameters... arguments) { return kernel(arguments...); }
    /// Every CPU runs this one, and gets the same bits.
    BUILT_AS_WRITTEN static Result asWritten(Parameters... arguments) { return kernel(arguments...); }

    static Function forSpeed() { return runsFastBuilds() ? fast : asWritten; }
    static Function on(const Device& host) { return host.traits().reproducible ? asWritten : forSpeed(); }
};

} // namespace quadrille

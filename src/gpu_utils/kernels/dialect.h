// Kernel files are written in the subset common to C++, CUDA and OpenCL C 1.2, and start by including
// this header. It is the host's dialect; a device compiler gets dialect_cuda.h or dialect_opencl.h in
// its place. docs/architecture.md gives the rules.
#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdint>

#define BEGIN_KERNELS namespace quadrille {
#define END_KERNELS }
#define STRUCT(name) struct name
#define GLOBAL
#define RESTRICT __restrict__
#define FUNCTION [[gnu::always_inline]] inline
#define UNROLL _Pragma("GCC unroll 8")
#define ON_HOST 1

/// Asks a CPU early for a cache line, which takes long to come if another core used it last. A GPU has other
/// threads to run meanwhile, and does nothing.
#define PREFETCH(address, toWrite) __builtin_prefetch(address, toWrite)

/// Call it through Program::launch, or else through HostBuilds.
#define KERNEL [[maybe_unused]] static

/// The body of a per-item kernel, whose first parameter is `Items items`. Leave it by `continue`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name of a variable
#define FOR_EACH_ITEM(item) for (int item = items.begin; item < items.end; ++item)

#include "gpu_utils/kernels/cxx_vectors.h"

namespace quadrille {

using Int64 = std::int64_t;
using UInt = std::uint32_t;

using std::abs, std::min, std::max, std::fabs, std::fmin, std::fmax, std::floor, std::rint, std::sqrt;

/// A GPU that is not reproducible takes an approximation of its own instead.
FUNCTION float inverseSqrt(float x)
{
    return 1.0F / sqrt(x);
}

/// a b + c, rounded once. Only an OpenCL device that is not reproducible may round it twice.
FUNCTION float mulAdd(float a, float b, float c)
{
    return std::fma(a, b, c);
}

FUNCTION UInt bitsOfFloat(float x)
{
    return std::bit_cast<UInt>(x);
}

FUNCTION float floatOfBits(UInt bits)
{
    return std::bit_cast<float>(bits);
}

FUNCTION int countBits(UInt bits)
{
    return std::popcount(bits);
}

FUNCTION int roundToInt(float x)
{
    return static_cast<int>(rint(x));
}

FUNCTION Int64 roundToInt64(float x)
{
    return static_cast<Int64>(rint(x));
}

/// Returns the value from before.
FUNCTION int atomicAddInt(int* sum, int x)
{
    return std::atomic_ref(*sum).fetch_add(x, std::memory_order_relaxed);
}

FUNCTION int atomicOrInt(int* bits, int x)
{
    return std::atomic_ref(*bits).fetch_or(x, std::memory_order_relaxed);
}

FUNCTION void atomicMaxInt(int* most, int x)
{
    const std::atomic_ref shared(*most);
    for (int seen = shared.load(std::memory_order_relaxed); seen < x;)
        if (shared.compare_exchange_weak(seen, x, std::memory_order_relaxed)) return;
}

FUNCTION Int64 atomicAddInt64(Int64* sum, Int64 x)
{
    return std::atomic_ref(*sum).fetch_add(x, std::memory_order_relaxed);
}

/// A number that differs between threads that run at once.
FUNCTION int threadNumber()
{
    return omp_get_thread_num();
}

} // namespace quadrille

// The CUDA dialect. dialect.h describes each name.
#pragma once

#define BEGIN_KERNELS
#define END_KERNELS
#define STRUCT(name) struct name
#define GLOBAL
#define RESTRICT __restrict__
#define FUNCTION __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define ON_HOST 0
#define PREFETCH(address, toWrite) (void)(address)
#define KERNEL extern "C" __global__
#define FOR_EACH_ITEM(item) for (int item = items.begin + threadNumber(); item < items.end; item = items.end)

#include "gpu_utils/kernels/cxx_vectors.h"

using Int64 = long long;
using UInt = unsigned int;

// clang-format off
#ifdef REPRODUCIBLE
FUNCTION float inverseSqrt(float x) { return 1.0F / sqrtf(x); }
#else
FUNCTION float inverseSqrt(float x) { return rsqrtf(x); }
#endif
FUNCTION float mulAdd(float a, float b, float c) { return fmaf(a, b, c); }
FUNCTION UInt bitsOfFloat(float x) { return __float_as_uint(x); }
FUNCTION float floatOfBits(UInt bits) { return __uint_as_float(bits); }
FUNCTION int countBits(UInt bits) { return __popc(bits); }
FUNCTION int roundToInt(float x) { return __float2int_rn(x); }
FUNCTION Int64 roundToInt64(float x) { return __float2ll_rn(x); }
FUNCTION int atomicAddInt(int* sum, int x) { return atomicAdd(sum, x); }
FUNCTION int atomicOrInt(int* bits, int x) { return atomicOr(bits, x); }
FUNCTION void atomicMaxInt(int* most, int x) { atomicMax(most, x); }
FUNCTION Int64 atomicAddInt64(Int64* sum, Int64 x) { return atomicAdd((unsigned long long*)sum, (unsigned long long)x); }
FUNCTION int threadNumber() { return blockIdx.x * blockDim.x + threadIdx.x; }

// For kernels in which a group of threads works together, and which the host has no part in. SHARED marks a
// variable in the group's fast memory, and LOCAL a pointer to one.
#define GROUP_KERNEL(size) extern "C" __global__ __launch_bounds__(size)
#define SHARED __shared__
#define LOCAL
FUNCTION int groupNumber() { return blockIdx.x; }
FUNCTION int placeInGroup() { return threadIdx.x; }
FUNCTION void syncGroup() { __syncthreads(); }
FUNCTION void atomicAddShared(int* sum, int x) { atomicAdd(sum, x); }
FUNCTION void atomicMaxShared(int* most, int x) { atomicMax(most, x); }
// clang-format on

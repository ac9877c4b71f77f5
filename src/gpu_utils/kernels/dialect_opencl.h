// The OpenCL C 1.2 dialect. dialect.h describes each name.
#pragma once
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

// clang-format off
#define BEGIN_KERNELS
#define END_KERNELS
#define STRUCT(name) typedef struct name name; struct name
#define GLOBAL __global
#define RESTRICT restrict
#define FUNCTION static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define ON_HOST 0
#define PREFETCH(address, toWrite) (void)(address)
#define KERNEL __kernel
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name of a variable
#define FOR_EACH_ITEM(item) for (int item = items.begin + threadNumber(); item < items.end; item = items.end)

typedef long Int64;
typedef uint UInt;
typedef float2 Float2;
typedef float3 Float3;
typedef float4 Float4;
typedef int4 Int4;
STRUCT(Items) { int begin, end; };

FUNCTION Float2 makeFloat2(float x, float y) { return (float2)(x, y); }
FUNCTION Float3 makeFloat3(float x, float y, float z) { return (float3)(x, y, z); }
FUNCTION Float4 makeFloat4(float x, float y, float z, float w) { return (float4)(x, y, z, w); }
FUNCTION Int4 makeInt4(int x, int y, int z, int w) { return (int4)(x, y, z, w); }
FUNCTION Float3 xyz(Float4 a) { return a.xyz; }
FUNCTION Float4 withW(Float3 a, float w) { return (float4)(a, w); }

FUNCTION UInt bitsOfFloat(float x) { return as_uint(x); }
FUNCTION float floatOfBits(UInt bits) { return as_float(bits); }
FUNCTION int countBits(UInt bits) { return (int)popcount(bits); }
FUNCTION int roundToInt(float x) { return convert_int_rte(x); }
FUNCTION Int64 roundToInt64(float x) { return convert_long_rte(x); }
FUNCTION int atomicAddInt(GLOBAL int* sum, int x) { return atomic_add(sum, x); }
FUNCTION int atomicOrInt(GLOBAL int* bits, int x) { return atomic_or(bits, x); }
FUNCTION void atomicMaxInt(GLOBAL int* most, int x) { atomic_max(most, x); }
FUNCTION Int64 atomicAddInt64(GLOBAL Int64* sum, Int64 x) { return atom_add(sum, x); }
FUNCTION int threadNumber(void) { return (int)get_global_id(0); }

// For kernels in which a group of threads works together. dialect_cuda.h describes them.
#define GROUP_KERNEL(size) __kernel __attribute__((reqd_work_group_size(size, 1, 1)))
#define SHARED __local
#define LOCAL __local
FUNCTION int groupNumber(void) { return (int)get_group_id(0); }
FUNCTION int placeInGroup(void) { return (int)get_local_id(0); }
FUNCTION void syncGroup(void) { barrier(CLK_LOCAL_MEM_FENCE); }
FUNCTION void atomicAddShared(LOCAL int* sum, int x) { atomic_add(sum, x); }
FUNCTION void atomicMaxShared(LOCAL int* most, int x) { atomic_max(most, x); }

#ifdef REPRODUCIBLE
#pragma OPENCL FP_CONTRACT OFF
FUNCTION float mulAdd(float a, float b, float c) { return fma(a, b, c); }
FUNCTION float inverseSqrt(float x) { return 1.0F / sqrt(x); }
// A driver's own dot and cross products may fuse their operations, or take them in another order.
FUNCTION float dotAsWritten(Float3 a, Float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
FUNCTION Float3 crossAsWritten(Float3 a, Float3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
#undef dot
#undef cross
#define dot dotAsWritten
#define cross crossAsWritten
#else
FUNCTION float inverseSqrt(float x) { return rsqrt(x); }
FUNCTION float mulAdd(float a, float b, float c) { return a * b + c; }
#endif
// clang-format on

// For C++ and CUDA, the part of OpenCL C's vector types that kernels use. Part of the dialect.
#pragma once

BEGIN_KERNELS

struct alignas(8) Float2 {
    float x, y;
};

/// For arithmetic only: its size differs between back ends, so buffers and arguments hold Float4.
struct Float3 {
    float x, y, z;
};

struct alignas(16) Float4 {
    float x, y, z, w;
};

struct alignas(16) Int4 {
    int x, y, z, w;
};

// clang-format off
FUNCTION Float2 makeFloat2(float x, float y) { return {x, y}; }
FUNCTION Float3 makeFloat3(float x, float y, float z) { return {x, y, z}; }
FUNCTION Float4 makeFloat4(float x, float y, float z, float w) { return {x, y, z, w}; }
FUNCTION Int4 makeInt4(int x, int y, int z, int w) { return {x, y, z, w}; }
FUNCTION Float3 xyz(Float4 a) { return {a.x, a.y, a.z}; }
FUNCTION Float4 withW(Float3 a, float w) { return {a.x, a.y, a.z, w}; }

FUNCTION Float3 operator+(Float3 a, Float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
FUNCTION Float3 operator-(Float3 a, Float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
FUNCTION Float3 operator-(Float3 a) { return {-a.x, -a.y, -a.z}; }
FUNCTION Float3 operator*(float s, Float3 a) { return {s * a.x, s * a.y, s * a.z}; }
FUNCTION void operator+=(Float3& a, Float3 b) { a = a + b; }
FUNCTION void operator-=(Float3& a, Float3 b) { a = a - b; }
FUNCTION float dot(Float3 a, Float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
FUNCTION Float3 cross(Float3 a, Float3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
FUNCTION Float4 operator+(Float4 a, Float4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
// clang-format on

/// The items that one call of a kernel is to work on.
struct Items {
    int begin, end;
};

END_KERNELS

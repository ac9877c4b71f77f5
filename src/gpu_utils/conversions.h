// Between the host's double-precision types and those of kernels.
#pragma once

#include "core/box.h"
#include "gpu_utils/kernels/periodic_box.h"

#include <span>
#include <vector>

namespace quadrille {

inline Float4 toFloat4(Vec3 v, double w = 0)
{
    return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z), static_cast<float>(w)};
}

inline std::vector<Float4> toFloat4s(std::span<const Vec3> vectors)
{
    std::vector<Float4> converted(vectors.size());
    std::ranges::transform(vectors, converted.begin(), [](Vec3 v) { return toFloat4(v); });
    return converted;
}

inline Vec3 toVec3(Float4 v)
{
    return {v.x, v.y, v.z};
}

inline std::vector<Vec3> toVec3s(std::span<const Float4> vectors)
{
    std::vector<Vec3> converted(vectors.size());
    std::ranges::transform(vectors, converted.begin(), toVec3);
    return converted;
}

inline PeriodicBox toPeriodicBox(const Box& box)
{
    return {toFloat4(box.a, 1 / box.a.x), toFloat4(box.b, 1 / box.b.y), toFloat4(box.c, 1 / box.c.z)};
}

inline Box toBox(const PeriodicBox& box)
{
    return {toVec3(box.a), toVec3(box.b), toVec3(box.c)};
}

} // namespace quadrille

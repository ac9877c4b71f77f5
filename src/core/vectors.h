// Double-precision vectors and tensors, for data on the host.
#pragma once

#include <array>
#include <cmath>

namespace quadrille {

struct Vec3 {
    double x = 0, y = 0, z = 0;

    double& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
    double operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
    bool operator==(const Vec3&) const = default;

    friend Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
    friend Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
    friend Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
    friend Vec3 operator*(double s, Vec3 a) { return {s * a.x, s * a.y, s * a.z}; }
    Vec3& operator+=(Vec3 b) { return *this = *this + b; }
    Vec3& operator-=(Vec3 b) { return *this = *this - b; }
};

inline double dot(Vec3 a, Vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

inline Vec3 cross(Vec3 a, Vec3 b)
{
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

inline double norm(Vec3 a)
{
    return std::sqrt(dot(a, a));
}

/// A 3 x 3 tensor, as rows.
struct Tensor {
    std::array<Vec3, 3> rows;

    Vec3& operator[](int row) { return rows[row]; }
    const Vec3& operator[](int row) const { return rows[row]; }
    bool operator==(const Tensor&) const = default;
    [[nodiscard]] double trace() const { return rows[0].x + rows[1].y + rows[2].z; }

    friend Tensor operator+(const Tensor& a, const Tensor& b)
    {
        return {{a[0] + b[0], a[1] + b[1], a[2] + b[2]}};
    }
    friend Tensor operator-(const Tensor& a, const Tensor& b)
    {
        return {{a[0] - b[0], a[1] - b[1], a[2] - b[2]}};
    }
    friend Tensor operator*(double s, const Tensor& a) { return {{s * a[0], s * a[1], s * a[2]}}; }
    Tensor& operator+=(const Tensor& b) { return *this = *this + b; }
};

inline Tensor outer(Vec3 a, Vec3 b)
{
    return {{a.x * b, a.y * b, a.z * b}};
}

inline Tensor isotropic(double diagonal)
{
    return {{Vec3{diagonal, 0, 0}, Vec3{0, diagonal, 0}, Vec3{0, 0, diagonal}}};
}

} // namespace quadrille

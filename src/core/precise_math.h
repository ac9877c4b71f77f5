// As gpu_utils/kernels/elementary.h, and for its reason, in double precision.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>

namespace quadrille {

/// ln x, for a positive x.
inline double preciseLogarithm(double x)
{
    int n = 0;
    std::frexp(x / std::numbers::sqrt2, &n);
    const double m = std::ldexp(x, -n), s = (m - 1) / (m + 1);
    double series = 0;
#pragma GCC unroll 11
    for (int power = 21; power > 0; power -= 2)
        series = 2.0 / power + s * s * series;
    return n * std::numbers::ln2 + s * series;
}

/// e^x. It is zero below 3e-308, and only very large above 8e307.
inline double preciseExponential(double x)
{
    if (!(x > -708)) return 0;
    x = std::min(x, 709.0);
    const auto n = static_cast<int>(x * std::numbers::log2e + (x < 0 ? -0.5 : 0.5));
    constexpr double ln2High = 0x1.62e42feep-1, ln2Low = 0x1.a39ef35793c76p-33;
    const double rest = x - n * ln2High - n * ln2Low;
    double series = 1;
#pragma GCC unroll 13
    for (int power = 13; power > 0; --power)
        series = 1 + rest * (1.0 / power) * series;
    return series * std::bit_cast<double>(static_cast<std::uint64_t>(n + 1023) << 52);
}

/// x^n, for a small n from zero on.
inline double wholePower(double x, int n)
{
    double power = 1;
    for (; n > 0; --n)
        power *= x;
    return power;
}

/// The cosine and sine of an angle in turns. They are exact at each quarter.
inline std::array<double, 2> precisePointOnCircle(double turns)
{
    const double quarters = std::rint(4 * turns), x = std::numbers::pi / 2 * (4 * turns - quarters);
    double cosine = 1, sine = 1;
#pragma GCC unroll 8
    for (int power = 16; power > 0; power -= 2) {
        cosine = 1 - x * x * (1.0 / (power * (power - 1))) * cosine;
        sine = 1 - x * x * (1.0 / (power * (power + 1))) * sine;
    }
    const std::array cosines{cosine, -x * sine, -cosine, x * sine};
    const auto quarter = static_cast<std::uint64_t>(static_cast<std::int64_t>(quarters));
    return {cosines[quarter % 4], cosines[(quarter + 3) % 4]};
}

/// arctan x, for an x whose square is finite.
inline double preciseArctangent(double x)
{
    constexpr int halvings = 3; // of the angle
    for (int n = 0; n < halvings; ++n)
        x /= 1 + std::sqrt(1 + x * x);
    double series = 0;
    for (int power = 23; power > 0; power -= 2)
        series = 1.0 / power - x * x * series;
    return (1 << halvings) * x * series;
}

/// Of numbers that are known by their logarithms, which may be hundreds apart.
inline double logOfSum(std::span<const double> logs)
{
    const double greatest = std::ranges::max(logs);
    double sum = 0;
    for (const double term : logs)
        sum += preciseExponential(term - greatest);
    return greatest + preciseLogarithm(sum);
}

inline double logOfSum(double one, double other)
{
    return logOfSum(std::array{one, other});
}

} // namespace quadrille

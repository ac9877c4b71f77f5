#include "dynamics/coupling/random_stream.h"

#include <Random123/threefry.h>

#include <cmath>
#include <numbers>

namespace quadrille {
namespace {

/// As `logarithm` of gpu_utils/kernels/elementary.h, and for its reason, in double precision.
double preciseLogarithm(double x)
{
    int n = 0;
    std::frexp(x / std::numbers::sqrt2, &n);
    const double m = std::ldexp(x, -n), s = (m - 1) / (m + 1);
    double series = 0;
    for (int power = 21; power > 0; power -= 2)
        series = 2.0 / power + s * s * series;
    return n * std::numbers::ln2 + s * series;
}

} // namespace

// The second word of the key is, for subject 0, that of GROMACS's thermostat.
RandomStream::RandomStream(std::int64_t seed, std::int64_t step, int subject)
    : key_{static_cast<std::uint64_t>(seed),
           0x7E00'0000'0000'5000 + (static_cast<std::uint64_t>(subject) << 16)},
      step_(static_cast<std::uint64_t>(step))
{
}

double RandomStream::uniform()
{
    const std::uint64_t bits = r123::Threefry2x64()({{step_, drawn_ / 2}}, {{key_[0], key_[1]}})[drawn_ % 2];
    ++drawn_;
    return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52;
}

// Marsaglia and Bray, SIAM Rev. 6, 260 (1964).
double RandomStream::normal()
{
    while (true) {
        const double x = 2 * uniform() - 1, y = 2 * uniform() - 1, radius2 = x * x + y * y;
        if (radius2 < 1) return x * std::sqrt(-2 * preciseLogarithm(radius2) / radius2);
    }
}

double RandomStream::chiSquared(double count)
{
    return count > 0 ? 2 * gamma(count / 2) : 0;
}

// Marsaglia and Tsang, ACM Trans. Math. Softw. 26, 363 (2000).
double RandomStream::gamma(double shape)
{
    if (shape < 1) {
        const double larger = gamma(shape + 1);
        return larger * std::pow(uniform(), 1 / shape);
    }
    const double d = shape - 1.0 / 3;
    while (true) {
        const double x = normal();
        const double root = 1 + x / std::sqrt(9 * d), v = root * root * root;
        if (v > 0 && preciseLogarithm(uniform()) < x * x / 2 + d * (1 - v + preciseLogarithm(v)))
            return d * v;
    }
}

} // namespace quadrille

#include "dynamics/coupling/random_stream.h"

#include "core/precise_math.h"

#include <Random123/threefry.h>

#include <cmath>

namespace quadrille {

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

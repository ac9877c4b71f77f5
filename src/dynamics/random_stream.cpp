#include "dynamics/random_stream.h"

#include <Random123/philox.h>

#include <cmath>
#include <numbers>

namespace quadrille {

RandomStream::RandomStream(std::int64_t seed, std::int64_t step, int subject)
    : key_{static_cast<std::uint64_t>(seed), static_cast<std::uint64_t>(subject)},
      step_(static_cast<std::uint64_t>(step))
{
}

double RandomStream::uniform()
{
    const std::uint64_t bits = r123::Philox4x64()({{step_, drawn_++, 0, 0}}, {{key_[0], key_[1]}})[0];
    return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52;
}

// Box and Muller, Ann. Math. Stat. 29, 610 (1958).
double RandomStream::normal()
{
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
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
        const double v = std::pow(1 + x / std::sqrt(9 * d), 3);
        if (v > 0 && std::log(uniform()) < x * x / 2 + d * (1 - v + std::log(v))) return d * v;
    }
}

} // namespace quadrille

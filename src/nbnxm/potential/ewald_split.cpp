#include "nbnxm/potential/ewald_split.h"

#include "core/errors.h"
#include "core/precise_math.h"

#include <numbers>
#include <numeric>

namespace quadrille {
namespace {

/// The integral of u^(m-1) exp(-x u^2) over u from 0 to 1, by a series whose terms are all positive.
double gaussianMoment(int m, double x)
{
    double sum = 0;
    for (double term = 1.0 / m; term > 1e-17 * sum; m += 2, term *= 2 * x / m)
        sum += term;
    return preciseExponential(-x) * sum;
}

double amplitudeOf(const EwaldSplit& split)
{
    // 2 beta^p / Gamma(p/2)
    return split.power == 1 ? 2 * std::numbers::inv_sqrtpi * split.beta : wholePower(split.beta, 6);
}

/// The share of 1/r^p that is short-range, where beta r = z.
double shortRangeShare(int power, double z)
{
    const double x = z * z;
    if (power != 1) return preciseExponential(-x) * (1 + x + x * x / 2);
    if (z < 2) return 1 - 2 * std::numbers::inv_sqrtpi * z * gaussianMoment(1, x);
    // Laplace's continued fraction for erfc z.
    double denominator = z;
    for (int n = 60; n > 0; --n)
        denominator = z + 0.5 * n / denominator;
    return std::numbers::inv_sqrtpi * preciseExponential(-x) / denominator;
}

EwaldSplit splitAt(int power, double cutoff, double tolerance)
{
    double low = 0, high = 30;
    for (int halving = 0; halving < 64; ++halving) {
        const double middle = (low + high) / 2;
        (shortRangeShare(power, middle) > tolerance ? low : high) = middle;
    }
    return {power, cutoff, tolerance, low / cutoff};
}

constexpr int nodeCount = 2 * mostSmoothTerms;
using Series = std::array<double, nodeCount>;

/// The coefficients of Chebyshev's polynomials, for a function of r^2 up to `end`.
template <typename Function>
Series chebyshevSeries(const Function& function, double end)
{
    Series series{};
    for (int node = 0; node < nodeCount; ++node) {
        const auto cosine = [&](int n) {
            return precisePointOnCircle(n * (node + 0.5) / (2 * nodeCount))[0];
        };
        const double value = function(end * (1 + cosine(1)) / 2);
        for (int n = 0; n < nodeCount; ++n)
            series[n] += (n == 0 ? 1 : 2) * value * cosine(n) / nodeCount;
    }
    return series;
}

/// Writes the sum of the first terms by powers, using T(n+1) = 2 t T(n) - T(n-1) from T(-1) = t on.
void expand(const Series& series, int termCount, std::span<float> byPower)
{
    Series sum{}, previous{0, 1}, current{1};
    for (int n = 0; n < termCount; ++n) {
        for (int k = 0; k <= n + 1; ++k) {
            sum[k] += series[n] * current[k];
            previous[k] = (k > 0 ? 2 * current[k - 1] : 0) - previous[k];
        }
        std::swap(previous, current);
    }
    std::copy_n(sum.begin(), termCount, byPower.begin());
}

} // namespace

EwaldSplit EwaldSplit::ofCoulomb(const NonbondedSettings& settings)
{
    return splitAt(1, settings.coulombCutoff, settings.mesh.coulombTolerance);
}

EwaldSplit EwaldSplit::ofDispersion(const NonbondedSettings& settings)
{
    return splitAt(6, settings.vdwCutoff, settings.mesh.dispersionTolerance);
}

double EwaldSplit::smoothEnergy(double r2) const
{
    return amplitudeOf(*this) * gaussianMoment(power, beta * beta * r2);
}

double EwaldSplit::smoothForceOverR(double r2) const
{
    return 2 * beta * beta * amplitudeOf(*this) * gaussianMoment(power + 2, beta * beta * r2);
}

SmoothPart EwaldSplit::fit() const
{
    const double end = cutoff * cutoff;
    const Series force = chebyshevSeries([&](double r2) { return smoothForceOverR(r2); }, end);
    const Series energy = chebyshevSeries([&](double r2) { return smoothEnergy(r2); }, end);

    // The error is to be well below the force that the cut-off drops, unless rounding is larger anyway.
    const double allowed =
        std::max(std::min(tolerance, 1e-5) * smoothForceOverR(end), 1e-7 * smoothForceOverR(0));
    const auto errorWith = [&](int termCount) {
        return std::accumulate(force.begin() + termCount, force.end(), 0.0,
                               [](double sum, double term) { return sum + std::abs(term); });
    };
    SmoothPart part{.termCount = fewestSmoothTerms, .scale = static_cast<float>(2 / end)};
    while (errorWith(part.termCount) > allowed) {
        part.termCount += 4;
        if (part.termCount > mostSmoothTerms)
            throw InputError("{} = {:g} is far beyond single precision. Raise it.",
                             power == 1 ? "ewald-rtol" : "ewald-rtol-lj", tolerance);
    }
    expand(force, part.termCount, part.forceOverR);
    expand(energy, part.termCount, part.energy);
    return part;
}

MeshDispersion::MeshDispersion(LennardJones withItself, DispersionMesh rule)
{
    if (rule == DispersionMesh::None || !(withItself.c6 > 0)) return;
    const bool hasSigma = rule == DispersionMesh::LorentzBerthelot && withItself.c12 > 0;
    const double sigma6 = hasSigma ? withItself.c12 / withItself.c6 : 1;
    radius = preciseExponential(preciseLogarithm(sigma6) / 6) / 2;
    strength = std::sqrt(withItself.c6 / sigma6);
}

double MeshDispersion::c6With(const MeshDispersion& other) const
{
    return strength * other.strength * wholePower(radius + other.radius, 6);
}

} // namespace quadrille

#include "nbnxm/potential/split_shape.h"

#include "core/precise_math.h"

#include <numeric>

namespace quadrille {
namespace {

using ByPower = SplitShape::ByPower;

/// The coefficients of p(offset + factor x), from those of p(x).
ByPower substituted(const ByPower& p, double offset, double factor)
{
    ByPower result{};
    for (size_t n = p.size(); n-- > 0;) {
        for (size_t k = result.size() - 1; k > 0; --k)
            result[k] = offset * result[k] + factor * result[k - 1];
        result[0] = offset * result[0] + p[n];
    }
    return result;
}

} // namespace

/// The weights are the terms of the series of I0(c sqrt(1 - t^2)), without the first.
SplitShape::SplitShape(int termCount, double bandwidth) : termCount_(termCount)
{
    double term = 1;
    for (int j = 1; j <= termCount; ++j)
        weights_.at(j) = term *= bandwidth * bandwidth / (4 * j * j);
    static const ByPower integrals = transformsOfPowers(0);
    const double integral = transform(integrals);
    for (double& weight : weights_)
        weight /= integral;
}

SplitPart SplitShape::pairPart(double cutoff) const
{
    // By powers of t^2.
    ByPower energy = substituted(weights_, 1, -1), forceOverR{};
    for (int n = 0; n <= termCount_; ++n) {
        energy[n] /= (2 * n + 1) * cutoff;
        if (n > 0) forceOverR[n - 1] = -2 * n * energy[n] / (cutoff * cutoff);
    }
    for (ByPower* series : {&energy, &forceOverR})
        *series = termCount_ <= mostPlainSplitTerms ? substituted(*series, 0, 1 / (cutoff * cutoff))
                                                    : substituted(*series, 0.5, 0.5);

    SplitPart part{termCount_, static_cast<float>(cutoff * cutoff),
                   static_cast<float>(2 / (cutoff * cutoff))};
    std::copy_n(forceOverR.begin(), termCount_, part.forceOverR);
    std::copy_n(energy.begin(), termCount_ + 1, part.energy);
    return part;
}

double SplitShape::atOrigin() const
{
    return std::accumulate(weights_.begin(), weights_.end(), 0.0);
}

double SplitShape::secondMoment() const
{
    return -slopeOverU(transformsOfPowers(0));
}

/// The recurrence is stable only where u is large, and the Taylor series only where it is not.
ByPower SplitShape::transformsOfPowers(double u)
{
    constexpr double leastForRecurrence = 8;
    ByPower transforms{};
    const auto count = static_cast<int>(transforms.size());
    if (u >= leastForRecurrence) {
        const auto [cosine, sine] = precisePointOnCircle(u / (2 * std::numbers::pi));
        transforms[0] = sine / u;
        transforms[1] = 2 * (transforms[0] - cosine) / (u * u);
        for (int j = 2; j < count; ++j)
            transforms[j] =
                (2 * j * (2 * j - 1) * transforms[j - 1] - 4 * j * (j - 1) * transforms[j - 2]) / (u * u);
        return transforms;
    }
    double integral = 1;
    for (int j = 0; j < count; integral *= (2.0 * j + 2) / (2 * j + 3), ++j) {
        double term = integral;
        for (int n = 1; std::abs(term) > 1e-18; ++n) {
            transforms[j] += term;
            term *= -u * u / (2 * n * (2 * n + 2 * j + 1));
        }
    }
    return transforms;
}

double SplitShape::transform(const ByPower& ofPowers) const
{
    return std::inner_product(weights_.begin(), weights_.end(), ofPowers.begin(), 0.0);
}

double SplitShape::slopeOverU(const ByPower& ofPowers) const
{
    double sum = 0;
    for (int j = 1; j <= termCount_; ++j)
        sum -= weights_[j] * ofPowers[j + 1] / (2 * j + 2);
    return sum;
}

} // namespace quadrille

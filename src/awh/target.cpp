#include "awh/target.h"

#include "core/precise_math.h"

#include <numeric>

namespace quadrille::awh {

double cutoffLevel(const AwhBiasSettings& settings, double kT, std::span<const AwhEstimate> estimates)
{
    double lowest = std::numeric_limits<double>::infinity();
    if (settings.target != AwhTarget::Cutoff) return lowest;
    for (const AwhEstimate& estimate : estimates)
        if (isInTarget(estimate)) lowest = std::min(lowest, estimate.freeEnergy);
    return lowest + settings.cutoff / kT;
}

void setTargets(const AwhBiasSettings& settings, double kT, std::span<const double> factors,
                std::span<AwhEstimate> estimates)
{
    const double level = cutoffLevel(settings, kT, estimates);
    const auto weightOf = [&](const AwhEstimate& estimate) {
        switch (settings.target) {
        case AwhTarget::Cutoff: return 1 / (1 + preciseExponential(estimate.freeEnergy - level));
        case AwhTarget::Boltzmann: return preciseExponential(-settings.betaScaling * estimate.freeEnergy);
        case AwhTarget::LocalBoltzmann: return estimate.reference;
        case AwhTarget::Constant: break;
        }
        return 1.0;
    };
    double sum = 0;
    for (size_t point = 0; point < estimates.size(); ++point)
        sum += estimates[point].target = factors[point] * weightOf(estimates[point]);
    for (AwhEstimate& estimate : estimates)
        estimate.target /= sum;
}

void scaleByMetric(std::span<double> factors, std::span<const double> volumes,
                   std::span<const AwhCounts> counts, double limit)
{
    const auto knownCount = std::ranges::count_if(volumes, [](double volume) { return volume > 0; });
    if (knownCount == 0) return;
    const double mean =
        std::accumulate(volumes.begin(), volumes.end(), 0.0) / static_cast<double>(knownCount);
    for (size_t point = 0; point < factors.size(); ++point) {
        // A few samples underrate the friction, and a lower target would keep them few.
        const double least = 1 / std::clamp(counts[point].weight, 1.0, limit);
        if (volumes[point] > 0) factors[point] *= std::clamp(volumes[point] / mean, least, limit);
    }
}

} // namespace quadrille::awh

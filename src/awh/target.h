// The distribution over the points that a bias aims at.
#pragma once

#include "core/awh_history.h"

#include <span>

namespace quadrille::awh {

inline bool isInTarget(const AwhEstimate& estimate)
{
    return estimate.target > 0;
}

/// The free energy, in kT, above which `cutoff` lets the target fade. It is infinite for the other targets.
double cutoffLevel(const AwhBiasSettings& settings, double kT, std::span<const AwhEstimate> estimates);

/// Sets each target from the rest of its estimate, times its `factor`, so that they add up to 1.
void setTargets(const AwhBiasSettings& settings, double kT, std::span<const double> factors,
                std::span<AwhEstimate> estimates);

/// Multiplies the factors so that most time is spent where the friction's `volumes` are greatest: Lundborg,
/// Lidmar and Hess, Protein J. 42, 477 (2023).
void scaleByMetric(std::span<double> factors, std::span<const double> volumes,
                   std::span<const AwhCounts> counts, double limit);

} // namespace quadrille::awh

// How a bias learns from its samples. The larger the reference histogram, the less an update changes. In the
// initial stage its size is held, and multiplied at each covering. Afterwards it grows as the samples come.
#include "awh/bias.h"
#include "awh/coverage.h"
#include "awh/target.h"
#include "core/errors.h"
#include "core/precise_math.h"

namespace quadrille::awh {

void Bias::update(std::int64_t step, std::vector<std::string>& notes)
{
    AwhStage& stage = history_.stage;
    const AwhStage before = stage;
    poolSamples();
    if (!stage.isInitial)
        stage.size += growth_;
    else if (checksCoverageAt(step))
        reviewStage(step, notes);

    const Fading fading = fadingBetween(before.size, stage.size);
    for (int point = 0; point < grid_.size(); ++point)
        if (AwhEstimate& estimate = history_.estimates[point]; isInTarget(estimate))
            learn(estimate, history_.samples[point].weight, fading);
    for (const int point : std::exchange(sampledPoints_, {}))
        history_.samples[point] = {};
    stage.logSampleWeight -= preciseLogarithm(fading.ofReference);
    ++stage.updateCount;

    recentre(step);
    if (settings_.target != AwhTarget::Constant || (settings_.scalesByMetric && !before.isInitial))
        retarget();
    setBiases();
    // The energy does not jump with the bias, so that the conserved energy still shows only drift.
    if (awh_.isConvolved) history_.offset += kT_ * (neighbourhood_.weigh(biases_) - convolvedBias_);
    if (!stage.isInitial && checksCoverageAt(step)) warnOfSoftUmbrellas(step, notes);
}

/// Replaces the weights of this walker's samples by those of all walkers, and counts them.
void Bias::poolSamples()
{
    std::vector<double> own;
    for (const int point : std::exchange(sampledPoints_, {})) {
        const auto [weight, visits, logPmf] = std::exchange(history_.samples[point], {});
        own.insert(own.end(), {static_cast<double>(point), weight, visits, logPmf});
        history_.counts[point].ownWeight += weight;
        history_.counts[point].coverWeight += weight;
    }
    const double logCount = preciseLogarithm(sharing_.count());
    for (const std::vector<double>& numbers : sharing_.gather(std::move(own)))
        for (size_t n = 0; n < numbers.size(); n += 4) {
            const auto point = static_cast<int>(numbers[n]);
            const AwhSamples samples{numbers[n + 1], numbers[n + 2], numbers[n + 3]};
            if (samples.weight > 0) samplesAt(point).weight += samples.weight;
            history_.counts[point].weight += samples.weight;
            history_.counts[point].visits += samples.visits;
            double& logPmf = history_.estimates[point].logPmf;
            if (samples.logPmf > logOfZero) logPmf = logOfSum(logPmf, samples.logPmf - logCount);
        }
}

/// No covering is quicker than one sample for each width of an umbrella, or for each state.
bool Bias::checksCoverageAt(std::int64_t step) const
{
    int fewestSamples = 0;
    for (const Axis& axis : grid_.axes()) {
        const double widths = axis.length * std::sqrt(axis.dimension.forceConstant / kT_);
        fewestSamples =
            std::max(fewestSamples, axis.isLambda() ? axis.count : static_cast<int>(std::ceil(widths)) + 1);
    }
    return step / awh_.updateInterval() % std::max(fewestSamples / awh_.samplesPerUpdate, 1) == 0;
}

/// Scripts look for these lines of the log, so they are GROMACS's.
void Bias::reviewStage(std::int64_t step, std::vector<std::string>& notes)
{
    if (!isCovered(grid_, history_, cutoffLevel(settings_, kT_, history_.estimates), sharing_)) return;
    AwhStage& stage = history_.stage;
    const auto tell = [&](std::string_view event, std::string_view ending) {
        notes.push_back(
            fmt::format("awh{}: {} at t = {:g}{}", number_ + 1, event, run_.timeAt(step), ending));
    };
    if (stage.awaitsEquilibrium) {
        stage.awaitsEquilibrium = !isEquilibrated(history_, settings_.histogramTolerance);
        if (!stage.awaitsEquilibrium)
            tell("equilibrated histogram", " ps.");
        else if (!std::exchange(stage.hasToldOfWait, true))
            tell("covered but histogram not equilibrated", " ps.");
    }
    // While the size is held, each sample weighs more than the last, and growth takes some of that back.
    // Later samples are better, so none must end up weighing less than those of an earlier covering.
    if (stage.awaitsEquilibrium || stage.logSampleWeight < stage.logCoveringWeight) return;
    tell("covering", " ps. Decreased the update size.");
    for (AwhCounts& counts : history_.counts)
        counts.coverWeight = 0;
    const double grown = stage.size * settings_.growthFactor;
    const double logWeightIfGrown =
        stage.logSampleWeight - preciseLogarithm(fadingBetween(stage.size, grown).ofReference);
    stage.isInitial = logWeightIfGrown > std::exchange(stage.logCoveringWeight, stage.logSampleWeight);
    if (stage.isInitial)
        stage.size = grown;
    else
        tell("out of the initial stage", ".");
}

Bias::Fading Bias::fadingBetween(double oldSize, double newSize) const
{
    return {newSize / (oldSize + growth_), preciseLogarithm(newSize / (oldSize + samplesInUpdate_))};
}

/// `weight` is what the samples have given the point.
void Bias::learn(AwhEstimate& estimate, double weight, Fading fading)
{
    const double expected = samplesInUpdate_ * estimate.target;
    const double ratio = (estimate.reference + weight) / (estimate.reference + expected);
    // Most points of a large grid have had no sample, and under a flat target those all change alike.
    if (std::exchange(lastRatio_, ratio) != ratio) lastChange_ = -preciseLogarithm(ratio);
    estimate.freeEnergy += lastChange_;
    estimate.reference +=
        settings_.target == AwhTarget::LocalBoltzmann ? settings_.betaScaling * weight : expected;
    estimate.reference *= fading.ofReference;
    estimate.logPmf += fading.logOfPmf;
}

/// Keeps the free energies where their exponentials can be taken.
void Bias::recentre(std::int64_t step)
{
    constexpr double widest = 700;
    double lowest = std::numeric_limits<double>::infinity(), highest = -lowest;
    for (const AwhEstimate& estimate : history_.estimates) {
        if (!isInTarget(estimate)) continue;
        lowest = std::min(lowest, estimate.freeEnergy);
        highest = std::max(highest, estimate.freeEnergy);
    }
    if (highest - lowest > widest)
        throw SimulationError(
            "At step {0}, the free energies of AWH's bias {1} differ by more than {2} kT. Either part of "
            "its range can't be reached, or it changes faster than the system follows: lower "
            "awh{1}-error-init or its diffusion.",
            step, number_ + 1, widest);
    if (std::max(highest, -lowest) <= widest / 2) return;
    for (AwhEstimate& estimate : history_.estimates) {
        estimate.freeEnergy -= lowest;
        estimate.logPmf += lowest;
    }
}

void Bias::retarget()
{
    std::vector<double> factors = priors_;
    if (settings_.scalesByMetric && !history_.stage.isInitial)
        scaleByMetric(factors, friction_.volumesOf(sharedFriction()), history_.counts,
                      settings_.metricScalingLimit);
    setTargets(settings_, kT_, factors, history_.estimates);
    takeLogsOfTargets();
}

void Bias::takeLogsOfTargets()
{
    logTargets_.resize(grid_.size());
    std::ranges::transform(history_.estimates, logTargets_.begin(), [](const AwhEstimate& estimate) {
        return isInTarget(estimate) ? preciseLogarithm(estimate.target) : logOfZero;
    });
}

void Bias::setBiases()
{
    biases_.resize(grid_.size());
    for (int point = 0; point < grid_.size(); ++point)
        biases_[point] = history_.estimates[point].freeEnergy + logTargets_[point];
}

void Bias::warnOfSoftUmbrellas(std::int64_t step, std::vector<std::string>& notes)
{
    constexpr int mostWarnings = 10;
    int& count = history_.stage.warningCount;
    const std::optional<int> point = count < mostWarnings ? findShunnedPoint(grid_, history_) : std::nullopt;
    if (!point) return;
    notes.push_back(fmt::format(
        "awh{} warning: at t = {:g} ps, the coordinates have been at {} less than half as often as\n"
        "its umbrella has. If that lasts, raise the force constant or narrow the interval.{}",
        number_ + 1, run_.timeAt(step), grid_.describe(*point),
        ++count == mostWarnings ? "\nThis is the last such warning." : ""));
}

} // namespace quadrille::awh

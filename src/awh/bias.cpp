// How a bias begins, resumes and takes samples. update.cpp has the rest.
#include "awh/bias.h"

#include "awh/first_guess.h"
#include "awh/target.h"
#include "core/errors.h"
#include "core/precise_math.h"
#include "core/units.h"

#include <fmt/ranges.h>

namespace quadrille::awh {
namespace {

bool isEmpty(const AwhSamples& samples)
{
    return samples.weight == 0 && samples.logPmf == logOfZero && samples.visits == 0;
}

} // namespace

Bias::Bias(const RunSettings& settings, int number, const Walkers* walkers)
    : run_(settings), number_(number), kT_(boltzmann * awh_.temperature),
      sharing_(walkers, settings_.shareGroup)
{
    FirstGuess guess(grid_, settings_, number_);
    priors_ = std::move(guess.priors);
    history_.stage = {.size = firstSize(),
                      .isInitial = settings_.hasInitialStage,
                      .awaitsEquilibrium = settings_.equilibratesHistogram};
    history_.counts.resize(grid_.size());
    history_.samples.resize(grid_.size());
    for (int point = 0; point < grid_.size(); ++point)
        history_.estimates.push_back(
            {.freeEnergy = guess.freeEnergies[point], .logPmf = guess.logPmfs[point]});
    setTargets(settings_, kT_, priors_, history_.estimates);
    takeLogsOfTargets();
    setBiases();

    // The guess of the PMF counts for as many samples as that of the free energies does.
    std::vector<double> logWeights, logPmfs;
    for (const AwhEstimate& estimate : history_.estimates) {
        logWeights.push_back(isInTarget(estimate) ? -estimate.freeEnergy : logOfZero);
        logPmfs.push_back(isInTarget(estimate) ? estimate.logPmf : logOfZero);
    }
    const double level =
        preciseLogarithm(firstSize() / sharing_.count()) + logOfSum(logWeights) - logOfSum(logPmfs);
    for (AwhEstimate& estimate : history_.estimates) {
        estimate.reference = history_.stage.size * estimate.target;
        estimate.logPmf += level;
    }

    Place start{};
    for (size_t d = 0; const Axis& axis : grid_.axes()) {
        start[d++] = static_cast<float>(axis.dimension.firstValue);
        history_.axes.insert(history_.axes.end(), {axis.valueAt(0), axis.exactSpacing, 1.0 * axis.count});
    }
    history_.umbrella = grid_.nearestTo(start);
}

/// A histogram that has grown for the time of one crossing gives an error of about kT.
double Bias::firstSize() const
{
    double crossingTime = 0;
    for (const Axis& axis : grid_.axes())
        crossingTime = std::max(crossingTime, axis.length * axis.length / (2 * axis.dimension.diffusion));
    const double error = settings_.initialError / kT_;
    const double size = crossingTime / (error * error * sampleTime_);
    if (!(size > 1e-30 && size < 1e30))
        throw InputError(
            "AWH's bias {} would begin with a histogram of {:g} samples. Check its intervals, its diffusion "
            "and its error-init.",
            number_ + 1, size);
    return size;
}

double Bias::expectedError() const
{
    return settings_.initialError / kT_ * std::sqrt(firstSize() / history_.stage.size);
}

std::string Bias::describe() const
{
    std::vector<int> counts(grid_.axes().size());
    std::ranges::transform(grid_.axes(), counts.begin(), &Axis::count);
    std::string line = fmt::format("awh{}: grid {} points", number_ + 1, fmt::join(counts, " x "));
    if (settings_.userData) line += ", first guess from " + settings_.userData->file;
    if (sharing_.count() > 1) return fmt::format("{}, shared among {} walkers", line, sharing_.count());
    return settings_.shareGroup > 0 ? line + ", shared with no other walker" : line;
}

void Bias::resume(AwhHistory history)
{
    constexpr std::string_view remedy =
        "To begin the bias anew, start from that checkpoint with `gmx grompp -t`.";
    if (history.axes.empty()) history.axes = history_.axes;
    const auto agree = [](double one, double other) {
        return std::abs(one - other) <= 1e-6 * std::abs(other);
    };
    if (std::ssize(history.estimates) != grid_.size() ||
        !std::ranges::equal(history.axes, history_.axes, agree))
        throw InputError(
            "In the checkpoint, AWH's bias {} has another grid than in the run input: an interval, a force "
            "constant or the temperature has changed. {}",
            number_ + 1, remedy);
    double sampleCount = 0;
    for (const AwhCounts& counts : history.counts)
        sampleCount += counts.weight;
    const auto updateCount = static_cast<double>(history.stage.updateCount);
    if (std::abs(sampleCount / samplesInUpdate_ - updateCount) > 0.99)
        throw InputError(
            "In the checkpoint, AWH's bias {} has had {:.0f} samples in {} updates, but this run has {} "
            "walker(s) with awh-nsamples-update = {}. Continue it with the walkers and intervals that it "
            "had. {}",
            number_ + 1, sampleCount, updateCount, sharing_.count(), awh_.samplesPerUpdate, remedy);
    history_ = std::move(history);

    const double size = history_.stage.size;
    const Fading fading = fadingBetween(size, history_.stage.isInitial ? size : size + growth_);
    for (int point = 0; const double missed : std::exchange(history_.missedUpdates, {})) {
        AwhEstimate& estimate = history_.estimates[point++];
        for (auto left = static_cast<std::int64_t>(missed); left > 0 && isInTarget(estimate); --left)
            learn(estimate, 0, fading);
    }
    evenOutPmfs();
    sampledPoints_.clear();
    for (int point = 0; point < grid_.size(); ++point)
        if (!isEmpty(history_.samples[point])) sampledPoints_.push_back(point);
    friction_.reindex();
    takeLogsOfTargets();
    setBiases();
}

/// In GROMACS's checkpoints, the PMF of each walker has its own latest samples in it.
void Bias::evenOutPmfs()
{
    std::vector<double> own(grid_.size()), logs(sharing_.count());
    std::ranges::transform(history_.estimates, own.begin(), &AwhEstimate::logPmf);
    const std::vector<std::vector<double>> all = sharing_.gather(own);
    if (std::ranges::count(all, own) == sharing_.count()) return;
    for (int point = 0; point < grid_.size(); ++point) {
        std::ranges::transform(all, logs.begin(),
                               [&](const std::vector<double>& ofWalker) { return ofWalker[point]; });
        history_.estimates[point].logPmf = logOfSum(logs) - preciseLogarithm(sharing_.count());
    }
}

void Bias::followUmbrella(int inSlice, double offset)
{
    history_.umbrella = grid_.pointOf(inSlice, state());
    if (!awh_.isConvolved) history_.offset = offset;
}

int Bias::state() const
{
    const Axis* lambda = grid_.lambdaAxis();
    return lambda != nullptr ? lambda->indexOf(history_.umbrella) : 0;
}

void Bias::drawState(const LambdaEnergies& lambdas, double draw)
{
    const int inSlice = grid_.inSliceOf(history_.umbrella);
    std::vector<double> logWeights(lambdas.differences.size());
    for (int state = 0; state < std::ssize(logWeights); ++state)
        logWeights[state] = biases_[grid_.pointOf(inSlice, state)] - lambdas.differences[state] / kT_;
    const double logSum = logOfSum(logWeights);
    for (int state = 0; state < std::ssize(logWeights) && draw >= 0; ++state) {
        const double probability = preciseExponential(logWeights[state] - logSum);
        if (probability > 0) history_.umbrella = grid_.pointOf(inSlice, state);
        draw -= probability;
    }
}

/// The caller must add something to them.
AwhSamples& Bias::samplesAt(int point)
{
    if (isEmpty(history_.samples[point])) sampledPoints_.push_back(point);
    return history_.samples[point];
}

void Bias::sample(std::int64_t step, const Place& place, const LambdaEnergies* lambdas)
{
    neighbourhood_.moveTo(place, lambdas);
    convolvedBias_ = neighbourhood_.weigh(biases_);
    const double time = static_cast<double>(step) * run_.timeStep;
    for (size_t n = 0; const auto& [point, logWeight, force] : neighbourhood_.neighbours()) {
        const double probability = neighbourhood_.probabilities()[n++];
        if (probability == 0) continue;
        samplesAt(point).weight += probability;
        friction_.add(point, probability, force, time);
    }

    // The PMF is a histogram of the coordinates themselves, in which the bias is undone. A sample counts for
    // every lambda state, by its Boltzmann factor there.
    if (!grid_.contains(place)) return;
    const Axis* lambda = grid_.lambdaAxis();
    const int nearest = grid_.nearestTo(place), inSlice = grid_.inSliceOf(nearest);
    for (int state = 0; state < (lambda != nullptr ? lambda->count : 1); ++state) {
        const int point = grid_.pointOf(inSlice, state);
        const double logWeight =
            -convolvedBias_ - (lambda != nullptr ? lambdas->differences[state] / kT_ : 0);
        if (!isInTarget(history_.estimates[point]) || logWeight <= logOfZero) continue;
        AwhSamples& samples = samplesAt(point);
        samples.logPmf = logOfSum(samples.logPmf, logWeight);
        if (point == nearest) ++samples.visits;
    }
}

std::vector<double> Bias::sharedFriction() const
{
    std::vector<double> tensors = friction_.tensors();
    if (sharing_.count() == 1) return tensors;
    for (size_t n = 0; n < tensors.size(); ++n) {
        const AwhCounts& counts = history_.counts[n / friction_.elementCount()];
        tensors[n] *= counts.weight > 0 ? counts.ownWeight / counts.weight : 0;
    }
    return sharing_.sum(std::move(tensors));
}

} // namespace quadrille::awh

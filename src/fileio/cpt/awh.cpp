#include "fileio/cpt/awh.h"

#include "core/awh_history.h"
#include "core/errors.h"
#include "core/precise_math.h"
#include "fileio/cpt/layout.h"

namespace quadrille::cpt {
namespace {

constexpr int versionWithOwnWeights = 23;
constexpr int levelCount = std::tuple_size_v<decltype(AwhCorrelation::levels)>;

int elementCountOf(int dimensionCount)
{
    return dimensionCount * (dimensionCount + 1) / 2;
}

/// Each level has a record for each element of the tensor. What they have in common is valid only in the
/// last.
void encodeCorrelation(XdrEncoder& out, AwhCorrelation correlation, int dimensionCount)
{
    for (AwhCorrelation::Level& level : correlation.levels) {
        const auto [weight, squaredWeights, force] = level.open += correlation.fresh;
        for (int row = 0, element = 0; row < dimensionCount; ++row)
            for (int column = 0; column <= row; ++column) {
                for (const double number :
                     {weight, squaredWeights, force[row], force[column], level.squaredBlockWeights,
                      level.squaredWeights, level.weightedForce[row], level.weightedForce[column],
                      correlation.blockLength})
                    out.float64(number);
                out.int32(static_cast<int>(level.openNumber));
                out.float64(level.scatter[element++]);
            }
        correlation.blockLength *= 2;
    }
}

/// Before release 2023.1, GROMACS stored all levels of one element together, and its rows in another order.
AwhCorrelation decodeCorrelation(tpr::Cursor& in, int dimensionCount)
{
    struct Record {
        double weight, squaredWeights, force, otherForce;
        double squaredBlockWeights, closedSquaredWeights, weightedForce, otherWeightedForce;
        double blockLength;
        int openNumber;
        double scatter;
    };
    const int elementCount = elementCountOf(dimensionCount);
    const auto number = [&] { return in.floating(8); };
    std::vector<Record> records(static_cast<size_t>(levelCount) * elementCount);
    for (Record& record : records)
        record = {number(), number(), number(), number(),     number(), number(),
                  number(), number(), number(), in.integer(), number()};
    const bool isByElement = records[0].blockLength > 0 && records[1].blockLength > records[0].blockLength;
    const auto recordOf = [&](int level, int element) {
        return records[isByElement ? element * levelCount + level : level * elementCount + element];
    };

    AwhCorrelation correlation{.blockLength = recordOf(0, elementCount - 1).blockLength};
    for (int n = 0; n < levelCount; ++n) {
        const Record last = recordOf(n, elementCount - 1);
        AwhCorrelation::Level& level = correlation.levels[n] = {static_cast<double>(last.openNumber),
                                                                {last.weight, last.squaredWeights},
                                                                last.closedSquaredWeights,
                                                                last.squaredBlockWeights};
        for (int row = 0; row < dimensionCount; ++row) {
            const Record first = recordOf(n, isByElement ? row : elementCountOf(row));
            level.open.force[row] = first.force;
            level.weightedForce[row] = first.weightedForce;
        }
        for (int element = 0; element < elementCount; ++element)
            level.scatter[element] = recordOf(n, element).scatter;
    }
    return correlation;
}

void encodeBias(XdrEncoder& out, const AwhHistory& history, int dimensionCount, double sampleTime)
{
    const AwhStage& stage = history.stage;
    const auto size = static_cast<int>(history.estimates.size());
    out.int32(stage.isInitial ? 1 : 0);
    out.int32(stage.awaitsEquilibrium ? 1 : 0);
    out.float64(stage.size);
    out.int32(size);
    for (int point = 0; point < size; ++point) {
        constexpr double biasOutsideTarget = -1e4;
        const auto [freeEnergy, target, reference, logPmf] = history.estimates[point];
        const AwhCounts& counts = history.counts[point];
        const AwhSamples& samples = history.samples[point];
        for (const double number :
             {target, freeEnergy, target > 0 ? freeEnergy + preciseLogarithm(target) : biasOutsideTarget,
              samples.weight, counts.coverWeight, counts.weight, reference})
            out.float64(number);
        out.int64(stage.updateCount);
        for (const double number : {logOfSum(logPmf, samples.logPmf), samples.visits, counts.visits})
            out.float64(number);
    }
    out.int32(history.umbrella);
    out.int32(0); // the corners of a box around the points that have new samples
    out.int32(size - 1);
    out.float64(stage.logSampleWeight);
    out.float64(stage.logCoveringWeight);
    out.int64(stage.updateCount);

    for (const int count : {size, elementCountOf(dimensionCount), levelCount})
        out.int32(count);
    const AwhCorrelation blank{.blockLength = sampleTime};
    std::vector<const AwhCorrelation*> byPoint(size, &blank);
    for (const AwhCorrelation& correlation : history.correlations)
        byPoint[static_cast<size_t>(correlation.point)] = &correlation;
    for (const AwhCorrelation* correlation : byPoint)
        encodeCorrelation(out, *correlation, dimensionCount);
}

AwhHistory decodeBias(tpr::Cursor& in, int fileVersion, int dimensionCount)
{
    AwhHistory history{.stage = {.isInitial = in.boolean(), .awaitsEquilibrium = in.boolean()}};
    AwhStage& stage = history.stage;
    stage.size = in.floating(8);
    const int size = in.count("ddddddd l ddd");
    for (int point = 0; point < size; ++point) {
        auto& [freeEnergy, target, reference, logPmf] = history.estimates.emplace_back();
        AwhCounts& counts = history.counts.emplace_back();
        AwhSamples& samples = history.samples.emplace_back();
        double bias = 0;
        for (double* number :
             {&target, &freeEnergy, &bias, &samples.weight, &counts.coverWeight, &counts.weight, &reference})
            *number = in.floating(8);
        history.missedUpdates.push_back(-static_cast<double>(in.integer64()));
        for (double* number : {&logPmf, &samples.visits, &counts.visits})
            *number = in.floating(8);
        if (fileVersion >= versionWithOwnWeights) counts.ownWeight = in.floating(8);
    }
    history.umbrella = in.integer();
    in.skip("ii");
    stage.logSampleWeight = in.floating(8);
    stage.logCoveringWeight = in.floating(8);
    stage.updateCount = in.integer64();
    for (double& missed : history.missedUpdates)
        missed += static_cast<double>(stage.updateCount);

    if (in.integers(3) != std::vector{size, elementCountOf(dimensionCount), levelCount})
        throw InputError("One of its AWH biases has another number of dimensions than in the run input. {}",
                         checkPairing);
    for (int point = 0; point < size; ++point) {
        AwhCorrelation correlation = decodeCorrelation(in, dimensionCount);
        correlation.point = point;
        const double allWeight = correlation.levels.back().open.weight;
        if (allWeight > 0) history.correlations.push_back(correlation);
        if (fileVersion < versionWithOwnWeights)
            history.counts[point].ownWeight = std::max(allWeight - history.samples[point].weight, 0.0);
    }
    return history;
}

} // namespace

void encodeAwh(XdrEncoder& out, const ForceHistory& arrays, const RunSettings& settings)
{
    const AwhSettings& awh = settings.awh.value();
    out.int32(std::ssize(awh.biases));
    double offset = 0;
    for (int number = 0; const AwhBiasSettings& bias : awh.biases) {
        const AwhHistory history = loadAwhHistory(arrays, number++);
        encodeBias(out, history, static_cast<int>(bias.dimensions.size()),
                   awh.sampleInterval * settings.timeStep);
        offset += history.offset;
    }
    out.float64(offset);
}

void decodeAwh(tpr::Cursor& in, int fileVersion, const AwhSettings& settings, ForceHistory& arrays)
{
    if (const int count = in.integer(); count != std::ssize(settings.biases))
        throw InputError("It has {} AWH biases, but the run input has {}. {}", count, settings.biases.size(),
                         checkPairing);
    std::vector<AwhHistory> histories;
    histories.reserve(settings.biases.size());
    for (const AwhBiasSettings& bias : settings.biases)
        histories.push_back(decodeBias(in, fileVersion, static_cast<int>(bias.dimensions.size())));
    // There is one offset for them all, which goes to the first that has an energy.
    double offset = in.floating(8);
    for (int number = 0; number < std::ssize(histories); ++number) {
        if (!std::ranges::all_of(settings.biases[number].dimensions, &AwhDimension::isLambda))
            histories[number].offset = std::exchange(offset, 0);
        storeAwhHistory(arrays, number, histories[number]);
    }
}

} // namespace quadrille::cpt

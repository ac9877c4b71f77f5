#include "awh/friction.h"

#include <cmath>

namespace quadrille::awh {
namespace {

constexpr int mostBlocks = 1 << (std::tuple_size_v<decltype(AwhCorrelation::levels)> - 1);

constexpr int placeInTriangle(int row, int column)
{
    return row * (row + 1) / 2 + column;
}

/// By Gauss's elimination, whose pivots multiply to the determinant.
double rootOfDeterminant(AwhCorrelation::Triangle tensor, int size)
{
    double determinant = 1;
    for (int k = 0; k < size; ++k) {
        const double pivot = tensor[placeInTriangle(k, k)];
        if (!(pivot > 0)) return 0;
        determinant *= pivot;
        for (int row = k + 1; row < size; ++row)
            for (int column = k + 1; column <= row; ++column)
                tensor[placeInTriangle(row, column)] -=
                    tensor[placeInTriangle(row, k)] * tensor[placeInTriangle(column, k)] / pivot;
    }
    return std::sqrt(determinant);
}

} // namespace

Friction::Friction(std::vector<AwhCorrelation>& correlations, int pointCount, int dimensionCount,
                   double sampleTime)
    : correlations_(correlations), placeOfPoint_(pointCount, -1), dimensionCount_(dimensionCount),
      sampleTime_(sampleTime)
{
}

void Friction::reindex()
{
    std::ranges::fill(placeOfPoint_, -1);
    for (int place = 0; place < std::ssize(correlations_); ++place)
        placeOfPoint_[static_cast<size_t>(correlations_[place].point)] = place;
}

void Friction::add(int point, double weight, const AwhCorrelation::Vector& force, double time)
{
    // The far tails of an umbrella would give blocks that hold next to nothing.
    constexpr double leastWeight = 1e-6;
    if (weight < leastWeight) return;
    if (placeOfPoint_[point] < 0) {
        placeOfPoint_[point] = static_cast<int>(correlations_.size());
        correlations_.push_back({.point = static_cast<double>(point), .blockLength = sampleTime_});
    }
    AwhCorrelation& correlation = correlations_[placeOfPoint_[point]];
    // The blocks are nested, so none ends unless a shortest one does.
    if (time > mostBlocks * correlation.blockLength ||
        std::floor(time / correlation.blockLength) != correlation.levels[0].openNumber)
        beginBlock(correlation, time);
    AwhCorrelation::Block& fresh = correlation.fresh;
    fresh.weight += weight;
    fresh.squaredWeights += weight * weight;
    for (int d = 0; d < dimensionCount_; ++d)
        fresh.force[d] += weight * force[d];
}

/// The last level has all samples in one open block, and so can serve for any greater length.
void Friction::beginBlock(AwhCorrelation& correlation, double time) const
{
    auto& [point, blockLength, fresh, levels] = correlation;
    for (AwhCorrelation::Level& level : levels)
        level.open += fresh;
    fresh = {};
    for (; time > mostBlocks * blockLength; blockLength *= 2)
        std::copy(levels.begin() + 1, levels.end(), levels.begin());
    double length = blockLength;
    for (AwhCorrelation::Level& level : std::span(levels).first(levels.size() - 1)) {
        const double number = std::floor(time / length);
        if (level.openNumber >= 0 && level.openNumber != number) closeBlock(level);
        level.openNumber = number;
        length *= 2;
    }
}

/// West's update of a weighted scatter, Commun. ACM 22, 532 (1979), which loses no digits to a large mean.
void Friction::closeBlock(AwhCorrelation::Level& level) const
{
    const auto [weight, squaredWeights, force] = std::exchange(level.open, {});
    const double before = level.squaredBlockWeights, after = before + weight * weight;
    AwhCorrelation::Vector surprise{};
    for (int d = 0; d < dimensionCount_; ++d) {
        if (before > 0) surprise[d] = force[d] - weight * level.weightedForce[d] / before;
        for (int other = 0; before > 0 && other <= d; ++other)
            level.scatter[placeInTriangle(d, other)] += surprise[d] * surprise[other] * before / after;
        level.weightedForce[d] += weight * force[d];
    }
    level.squaredBlockWeights = after;
    level.squaredWeights += squaredWeights;
}

std::vector<double> Friction::tensors() const
{
    std::vector<double> elements(placeOfPoint_.size() * elementCount());
    for (const AwhCorrelation& correlation : correlations_) {
        const AwhCorrelation::Level& level = correlation.levels[0];
        for (int n = 0; level.squaredWeights > 0 && n < elementCount(); ++n)
            elements[static_cast<size_t>(correlation.point) * elementCount() + n] =
                0.5 * sampleTime_ * level.scatter[n] / level.squaredWeights;
    }
    return elements;
}

std::vector<double> Friction::volumesOf(std::span<const double> tensors) const
{
    std::vector<double> volumes(placeOfPoint_.size());
    for (size_t point = 0; point < volumes.size(); ++point) {
        AwhCorrelation::Triangle tensor{};
        std::ranges::copy(tensors.subspan(point * elementCount(), elementCount()), tensor.begin());
        volumes[point] = rootOfDeterminant(tensor, dimensionCount_);
    }
    return volumes;
}

} // namespace quadrille::awh

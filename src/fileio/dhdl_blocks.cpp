#include "fileio/dhdl_blocks.h"

#include <algorithm>
#include <cmath>

namespace quadrille {
namespace {

enum BlockId { DescriptionBlock = 4, HistogramBlock, SamplesBlock };

EnergyBlock describeSampling(const DhdlTable& table, double firstTime, double timeStep)
{
    const AlchemySettings& alchemy = table.alchemy;
    const DhdlSettings& dhdl = alchemy.dhdl;
    std::vector<double> numbers{dhdl.temperature.value_or(0), firstTime, dhdl.interval * timeStep,
                                alchemy.start, dhdl.interval * alchemy.perStep};
    if (alchemy.start >= 0) return {DescriptionBlock, {numbers}};

    std::vector<std::int32_t> state{alchemy.state, static_cast<int>(table.kinds.size())};
    for (const LambdaKind kind : table.kinds) {
        state.push_back(static_cast<int>(kind));
        numbers.push_back(alchemy.states.at(alchemy.state)[kind]);
    }
    return {DescriptionBlock, {numbers, state}};
}

struct Histogram {
    std::int64_t firstBin = 0; ///< counted from zero energy
    std::vector<std::int32_t> counts;
};

/// The lowest energies weigh most in a free energy, so the bins start there, and the last takes all that lie
/// beyond it. Readers know by an empty last bin that none did. A negative spacing counts downwards.
Histogram histogramOf(const std::vector<float>& samples, double spacing, int mostBins)
{
    constexpr double farthestBin = 0x1p62;
    const auto binOf = [&](double sample) {
        return std::fmax(std::fmin(std::floor(sample / spacing), farthestBin), -farthestBin);
    };
    const double first = binOf(std::ranges::min(samples, {}, binOf));
    Histogram histogram{static_cast<std::int64_t>(first)};
    std::vector<std::int32_t>& counts = histogram.counts;
    for (const float sample : samples) {
        const auto bin = static_cast<size_t>(std::min(binOf(sample) - first, mostBins - 1.0));
        counts.resize(std::max(counts.size(), bin + 1));
        ++counts[bin];
    }
    if (std::ssize(counts) < mostBins) counts.push_back(0);
    return histogram;
}

/// The samples of one column, or their histograms.
EnergyBlock blockOfColumn(const DhdlTable& table, DhdlTable::Column column, const std::vector<float>& samples)
{
    const DhdlSettings& dhdl = table.alchemy.dhdl;
    const bool isDerivative = column.quantity == DhdlTable::Quantity::Derivative;
    const int quantity = static_cast<int>(column.quantity), component = isDerivative ? column.index : 0;
    std::vector<double> lambdas; // that the column belongs to, if any
    if (isDerivative) lambdas.push_back(table.alchemy.start);
    if (column.quantity == DhdlTable::Quantity::Difference)
        lambdas = table.componentsOf(table.alchemy.states[column.index]);
    if (dhdl.histogramSize <= 0) return {SamplesBlock, {std::vector{quantity, component}, lambdas, samples}};

    std::vector<Histogram> histograms;
    if (!samples.empty()) {
        histograms.push_back(histogramOf(samples, dhdl.histogramSpacing, dhdl.histogramSize));
        // A derivative also serves the way back, on which its highest values weigh most.
        if (isDerivative && histograms[0].counts.back() != 0)
            histograms.push_back(histogramOf(samples, -dhdl.histogramSpacing, dhdl.histogramSize));
    }
    std::vector<double> numbers{lambdas.size() == 1 ? lambdas[0] : -1, dhdl.histogramSpacing};
    if (lambdas.size() > 1) numbers.insert(numbers.end(), lambdas.begin(), lambdas.end());
    std::vector<std::int64_t> layout{std::ssize(histograms), quantity};
    for (const Histogram& histogram : histograms)
        layout.push_back(histogram.firstBin);
    layout.push_back(component);

    EnergyBlock block{HistogramBlock, {numbers, layout}};
    for (const Histogram& histogram : histograms)
        block.arrays.emplace_back(histogram.counts);
    return block;
}

} // namespace

std::vector<EnergyBlock> dhdlBlocks(const DhdlTable& table, const DhdlSamples& samples, double timeStep)
{
    std::vector<EnergyBlock> blocks{describeSampling(table, samples.firstTime, timeStep)};
    for (size_t n = 0; n < table.columns.size(); ++n)
        blocks.push_back(blockOfColumn(table, table.columns[n], samples.columns[n]));
    return blocks;
}

} // namespace quadrille

#include "fileio/awh_xvg.h"

#include "core/errors.h"
#include "fileio/file_kind.h"
#include "fileio/text_reader.h"

#include <algorithm>
#include <cmath>

namespace quadrille {
namespace {

using Coordinates = std::vector<std::vector<double>>; ///< by dimension, and then by row

/// A row has the coordinates, the PMF and the target, or else the columns of `gmx awh -more`.
Coordinates readAwhRows(TextReader& in, size_t dimensionCount, AwhUserData& data)
{
    constexpr double greatestPmf = 700; // kT
    Coordinates coordinates(dimensionCount);
    size_t columnCount = 0;
    while (in.advance()) {
        const std::vector<std::string_view> words =
            wordsOf(in.line().substr(0, in.line().find_first_of("#@&")));
        if (words.empty()) continue;
        if (columnCount == 0) columnCount = words.size();
        if (words.size() != columnCount) in.fail("has another number of columns than the first row");
        const size_t targetColumn = dimensionCount + (columnCount == dimensionCount + 2 ? 1 : 4);
        if (targetColumn >= columnCount)
            in.fail(fmt::format("should have {} coordinate(s), the PMF and the target, or else the columns "
                                "of `gmx awh -more`",
                                dimensionCount));
        const auto numberIn = [&](size_t column) {
            const std::optional<double> number = parseReal(words[column]);
            if (!number) in.fail(fmt::format("has no number in column {}", column + 1));
            return *number;
        };
        for (size_t d = 0; d < dimensionCount; ++d)
            coordinates[d].push_back(numberIn(d));
        if (std::abs(data.pmf.emplace_back(numberIn(dimensionCount))) > greatestPmf)
            in.fail(fmt::format("has a PMF of more than {} kT", greatestPmf));
        if (data.target.emplace_back(numberIn(targetColumn)) < 0) in.fail("has a negative target");
    }
    if (data.pmf.size() < 2) throw InputError("It has fewer than two rows of numbers.");
    return coordinates;
}

/// Of a column that goes on to its next value every `stride` rows. `period` is in its unit, or zero.
AwhUserData::Axis axisOfColumn(const std::vector<double>& values, size_t stride, double period, size_t column)
{
    size_t count = 1;
    while (count * stride < values.size() && values[count * stride] != values[0])
        ++count;
    const double first = values[0], last = values[(count - 1) * stride];
    const double spacing =
        count > 1 ? (last - first + (last < first ? period : 0)) / static_cast<double>(count - 1) : 0;
    for (size_t row = 0; row < values.size(); ++row) {
        const double error = values[row] - first - spacing * static_cast<double>(row / stride % count);
        if (std::abs(period > 0 ? std::remainder(error, period) : error) > 0.25 * spacing)
            throw InputError("Its rows are not a regular grid: see column {} of row {}. Each coordinate must "
                             "rise in equal steps, and the last must change fastest.",
                             column + 1, row + 1);
    }
    return {first, last, static_cast<int>(count)};
}

AwhUserData readAwhFile(const std::filesystem::path& path, const std::vector<AwhDimension>& dimensions)
try {
    const InputFile file(path);
    requireKind(file, FileKind::Table);
    TextReader in(file);
    AwhUserData data{.file = path.string(), .axes = std::vector<AwhUserData::Axis>(dimensions.size())};
    const Coordinates coordinates = readAwhRows(in, dimensions.size(), data);
    size_t stride = 1;
    for (size_t d = dimensions.size(); d-- > 0;) {
        data.axes[d] =
            axisOfColumn(coordinates[d], stride, dimensions[d].period * dimensions[d].shownUnit, d);
        stride *= data.axes[d].count;
    }
    if (stride != data.pmf.size())
        throw InputError("It has {} rows, but its coordinates make a grid of {} points.", data.pmf.size(),
                         stride);
    return data;
} catch (const InputError& error) {
    throw InputError("{}, of -awh: {}", path.string(), error.what());
}

} // namespace

/// GROMACS counts the biases from 0 here, but its manual says from 1. So users have files of both kinds.
void readAwhUserData(const std::filesystem::path& path, AwhSettings& settings)
{
    const auto pathOf = [&](size_t number) {
        if (settings.biases.size() == 1) return path;
        return path.parent_path() /
               fmt::format("{}{}{}", path.stem().string(), number, path.extension().string());
    };
    const auto areThereFrom = [&](size_t first) {
        std::error_code unknown;
        return std::ranges::all_of(settings.biases, [&](const AwhBiasSettings& bias) {
            return exists(pathOf(first++), unknown) || !bias.hasUserData;
        });
    };
    for (size_t number = !areThereFrom(0) && areThereFrom(1) ? 1 : 0;
         AwhBiasSettings & bias : settings.biases) {
        if (bias.hasUserData) bias.userData = readAwhFile(pathOf(number), bias.dimensions);
        ++number;
    }
}

} // namespace quadrille

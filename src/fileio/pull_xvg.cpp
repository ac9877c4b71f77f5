#include "fileio/pull_xvg.h"

#include "fileio/xvg.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace quadrille {
namespace {

std::string nameOfColumn(const PullSettings& settings, const PullColumn& column)
{
    using enum PullColumn::Quantity;
    const int number = column.coordinate + 1;
    const char axis = "XYZ"[column.axis];
    if (column.quantity == Reference) return fmt::format("{} ref", number);
    if (column.quantity == Centre) return fmt::format("{} g {} {}", number, column.place + 1, axis);
    if (column.quantity != Vector) return std::to_string(number);
    if (settings.coordinates[column.coordinate].groups.size() == 2)
        return fmt::format("{} d{}", number, axis);
    return fmt::format("{} g {}-{} d{}", number, 2 * column.place + 1, 2 * column.place + 2, axis);
}

/// A lone column has no name.
std::vector<std::string> namesOfColumns(const PullSettings& settings, PullTable table)
{
    std::vector<std::string> names;
    for (const PullColumn& column : columnsOf(settings, table))
        names.push_back(nameOfColumn(settings, column));
    if (names.size() == 1) names.clear();
    return names;
}

} // namespace

std::string pullHeading(const PullSettings& settings, PullTable table)
{
    const bool isOfForces = table == PullTable::Forces;
    const bool hasAngle = std::ranges::any_of(settings.coordinates, &PullCoordinate::isAngle);
    const std::string title = fmt::format("Pull {}{}", outputOf(settings, table).isAveraged ? "Average " : "",
                                          isOfForces ? "force" : "COM");
    const std::string quantity = isOfForces
                                     ? fmt::format("Force (kJ/mol/nm{})", hasAngle ? ", kJ/mol/rad" : "")
                                     : fmt::format("Position (nm{})", hasAngle ? ", deg" : "");
    return xvgTitles(title, quantity) + xvgLegend(namesOfColumns(settings, table));
}

std::string pullLine(std::span<const double> row)
{
    return fmt::format("{:.4f}\t{:g}\n", row[0], fmt::join(row.subspan(1), "\t"));
}

bool hasPullColumnsOf(const std::filesystem::path& path, const PullSettings& settings, PullTable table)
{
    return hasXvgColumns(path, namesOfColumns(settings, table), columnsOf(settings, table).size());
}

} // namespace quadrille

// What all tables for Grace have in common.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace quadrille {

/// The first lines of a table whose first column is the time.
std::string xvgTitles(std::string_view title, std::string_view quantity);

/// The lines that name the other columns. There are none without names.
std::string xvgLegend(std::span<const std::string> names);

/// Whether a file has that legend, and so many columns after the time in any first row.
bool hasXvgColumns(const std::filesystem::path& path, std::span<const std::string> names, size_t columnCount);

} // namespace quadrille

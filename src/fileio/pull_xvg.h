// pullx.xvg and pullf.xvg, as GROMACS writes them and `gmx wham` reads them.
#pragma once

#include "core/pull_tables.h"

#include <filesystem>
#include <span>

namespace quadrille {

std::string pullHeading(const PullSettings& settings, PullTable table);
/// The row begins with the time.
std::string pullLine(std::span<const double> row);

bool hasPullColumnsOf(const std::filesystem::path& path, const PullSettings& settings, PullTable table);

} // namespace quadrille

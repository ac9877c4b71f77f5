// The tables of `mdrun -tableb`.
#pragma once

#include "core/topology.h"

#include <filesystem>

namespace quadrille {

/// For terms of so many atoms. It appends Hermite's cubic between each two rows, and a straight piece after
/// the last, and returns the parameters that follow `tableParameter`. Throws InputError.
std::array<double, 3> readBondedTable(const std::filesystem::path& path, int atomCount,
                                      std::vector<SplinePiece>& pieces, std::string& warnings);

/// Reads the table of each tabulated interaction from the file whose name ends in its number, such as _b0.xvg
/// for a bond, _a0.xvg for an angle or _d0.xvg for a dihedral. Returns any warnings, as lines. Throws
/// InputError.
std::string readBondedTables(std::span<const std::filesystem::path> paths, Topology& topology);

} // namespace quadrille

// Which terms an energy file has, and in what order.
#pragma once

#include "core/energies.h"

#include <span>

namespace quadrille {

std::vector<EnergyTerm> concatenate(std::initializer_list<std::span<const EnergyTerm>> parts);

/// In the order of GROMACS 2026.
std::vector<EnergyTerm> columnsOf(const Energies& energies);

/// Those that release 0.1.0 wrote for the same run: fewer, and in another order.
std::vector<EnergyTerm> firstReleaseColumnsOf(const Energies& energies);

/// GROMACS 2026's name for a column, which it may have had another for in 2022.
std::string presentName(const std::string& column);

/// Such as "Vir-XY".
std::string tensorColumn(const std::string& prefix, int row, int column);

/// Frames that are only evaluated have no virial or pressure.
bool hasPressure(const Energies& energies);

} // namespace quadrille

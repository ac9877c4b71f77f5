// The samples of a free-energy run as an energy file holds them, for `gmx bar -g` and `gmx energy -odh`.
#pragma once

#include "fileio/dhdl_table.h"
#include "fileio/energy_history.h"

#include <variant>

namespace quadrille {

/// What a frame of an energy file may hold besides its terms.
struct EnergyBlock {
    /// The file numbers the types in this order.
    using Array = std::variant<std::vector<std::int32_t>, std::vector<float>, std::vector<double>,
                               std::vector<std::int64_t>>;

    int id = 0;
    std::vector<Array> arrays;
};

/// One block that describes the run, then one for each column, with its samples or their histogram.
std::vector<EnergyBlock> dhdlBlocks(const DhdlTable& table, const DhdlSamples& samples, double timeStep);

} // namespace quadrille

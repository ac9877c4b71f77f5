#pragma once

#include "core/vectors.h"

#include <cstdint>
#include <string>
#include <vector>

namespace quadrille {

/// A scalar observable, under the name and unit that `gmx energy` knows it by.
struct EnergyTerm {
    std::string name;
    double value = 0;
    std::string unit = "kJ/mol";
};

/// The observables of one step. Every step of a run has the same terms.
struct Energies {
    std::int64_t step = 0;
    double time = 0;                           ///< ps
    std::vector<EnergyTerm> terms;             ///< the log's "Energies" block, in GROMACS's order
    Tensor virial;                             ///< -1/2 the sum of r (x) F, in kJ/mol
    Tensor pressure;                           ///< bar
    std::vector<EnergyTerm> groupTemperatures; ///< "T-System" and so on
};

} // namespace quadrille

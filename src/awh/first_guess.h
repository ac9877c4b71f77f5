#pragma once

#include "awh/grid.h"

namespace quadrille::awh {

/// What is known of each point before the first sample.
struct FirstGuess {
    /// Throws InputError if the user's data is missing, or does not cover the grid.
    FirstGuess(const Grid& grid, const AwhBiasSettings& settings, int bias);

    std::vector<double> logPmfs;      ///< minus the PMF, in kT
    std::vector<double> freeEnergies; ///< of the umbrellas in that PMF
    std::vector<double> priors;       ///< by which the target is multiplied
};

} // namespace quadrille::awh

// Sums of a run's energies, from which the energy file and the log take their averages.
#pragma once

#include "core/energies.h"

namespace quadrille {

/// Over the steps that are multiples of nstcalcenergy. The vectors follow the columns of the energy file, and
/// are empty if no step has been counted.
struct EnergyHistory {
    struct Stretch {
        std::int64_t firstStep = 0, sampleCount = 0;
        std::vector<double> sums;
    };
    Stretch whole;
    Stretch unwritten;                     ///< since the file's last frame
    std::vector<double> squaredDeviations; ///< from the means of that stretch

    static EnergyHistory startingAt(std::int64_t step) { return {{step}, {step}}; }
};

} // namespace quadrille

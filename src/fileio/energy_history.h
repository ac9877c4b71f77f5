// Sums of a run's energies, from which the energy file and the log take their averages.
#pragma once

#include "core/energies.h"

namespace quadrille {

/// The samples of a free-energy run that wait for the energy file's next frame.
struct DhdlSamples {
    double firstTime = 0;                    ///< ps
    std::vector<std::vector<float>> columns; ///< those of a DhdlTable; none if the file takes no samples
};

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
    DhdlSamples dhdl;

    static EnergyHistory startingAt(std::int64_t step) { return {{step}, {step}}; }
};

} // namespace quadrille

// GROMACS's energy file.
#pragma once

#include "core/energies.h"
#include "core/settings.h"
#include "fileio/output_file.h"

namespace quadrille {

/// A frame holds the energies of its step, and their sums over the steps since the frame before, from which
/// `gmx energy` takes its averages. So pass each step that has energies to either `observe` or `write`.
class EdrWriter {
public:
    EdrWriter(const std::filesystem::path& path, const RunSettings& settings);

    /// Counts a step towards the sums, if it is a multiple of nstcalcenergy.
    void observe(const Energies& energies);

    /// Observes the step and appends it as a frame.
    void write(const Energies& energies);

private:
    struct Sums {
        double values = 0;
        double squaredDeviations = 0; ///< from the mean
    };

    OutputFile file_;
    double timeStep_;
    int energyInterval_;
    std::int64_t firstUnwrittenStep_;
    bool hasHeader_ = false;
    int sampleCount_ = 0;
    std::vector<Sums> sums_;
};

} // namespace quadrille

// GROMACS's checkpoint.
#pragma once

#include "core/run_state.h"
#include "fileio/energy_history.h"
#include "fileio/output_file.h"

namespace quadrille {

/// A run just before one of its steps: nothing of that step is in the sums or in the outputs yet.
struct Checkpoint {
    RunState state;
    int part = 1; ///< counts the runs of a chain
    EnergyHistory energies;
    std::vector<OutputMark> outputs; ///< the log first
    bool isByGromacs = false;
    bool isDouble = false;         ///< whether the outputs are a double-precision GROMACS's
    std::vector<double> exchanges; ///< the tally of replica exchange, if there is one
};

/// File version 22, in single precision, followed by a trailer that GROMACS ignores.
std::string encodeCheckpoint(const Checkpoint& checkpoint, const RunInput& input, std::string_view release);

/// Reads ours, and those of GROMACS 2022 to 2026. Throws InputError if the file is missing or damaged, or
/// belongs to another system, other algorithms or other lambdas than the input's.
Checkpoint readCheckpoint(const std::filesystem::path& path, const RunInput& input);

/// Only the step, the time, the box and the positions, which any run with as many atoms may have written.
Frame readCheckpointFrame(const std::filesystem::path& path, const RunInput& input);

} // namespace quadrille

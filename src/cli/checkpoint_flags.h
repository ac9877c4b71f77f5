#pragma once

#include "cli/file_names.h"
#include "comm/communicator.h"
#include "fileio/cpt.h"

namespace quadrille::cli {

/// The flags that say where a run starts and stops, and when it writes checkpoints.
struct CheckpointFlags {
    std::optional<std::int64_t> stepCount;
    double intervalMinutes = 15, mostHours = -1;
    bool numbered = false;
    std::optional<bool> append;

    void addTo(Options& options);

    /// The checkpoint that -cpi names, unless that file is absent. All ranks call it together.
    [[nodiscard]] std::optional<Checkpoint> load(const FileNames& names, const RunInput& input,
                                                 const Communicator& ranks) const;

    /// Applies -nsteps, which counts from `firstStep`. Throws InputError if that is past the end.
    void setLength(RunSettings& settings, std::int64_t firstStep) const;
};

} // namespace quadrille::cli

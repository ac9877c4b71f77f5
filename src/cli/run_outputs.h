#pragma once

#include "cli/output_plan.h"
#include "fileio/edr.h"
#include "fileio/log.h"
#include "fileio/trr.h"
#include "fileio/xtc.h"
#include "simulation/simulation.h"

#include <future>

namespace quadrille::cli {

/// The files that a run writes.
class RunOutputs {
public:
    /// Backs up the files of an earlier run, or cuts them back to `start`, which may be null.
    RunOutputs(OutputPlan plan, const RunInput& input, const Checkpoint* start);

    /// A frame of the .xtc is compressed and written while the run goes on, so a later call reports its
    /// failure.
    void write(Report report);

    /// Nothing of the state's step may have been written yet. Returns the file's name.
    std::filesystem::path writeCheckpoint(RunState state, bool numbered);

    /// A network's file system may report a failed write only now.
    void sync();

    void writeStatistics() { log_->writeStatistics(edr_->history(), edr_->names()); }
    LogWriter& log() { return *log_; }

private:
    void writeFrame(const Frame& frame, const DueOutputs& due);
    void writeCompressed(Frame frame, std::function<std::vector<Vec3>()> positions);
    void awaitCompressed();

    const RunInput& input_;
    OutputPlan plan_;
    std::optional<LogWriter> log_;
    std::optional<EdrWriter> edr_;
    std::optional<TrrWriter> trr_;
    std::optional<XtcWriter> xtc_;
    std::future<void> compressing_;
};

} // namespace quadrille::cli

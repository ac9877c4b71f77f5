#pragma once

#include "run/output_plan.h"

namespace quadrille {

/// The files that a run writes: the log, an observer for each output, and the checkpoints.
class Outputs {
public:
    /// Backs up the files of an earlier run, or cuts them back to the checkpoint.
    Outputs(const RunSetup& setup, const OutputPlan& plan);

    void write(const Report& report);
    /// The first step, from `step` on, that any observer is due at.
    [[nodiscard]] std::int64_t nextDue(std::int64_t step) const;
    /// Adds what the outputs know. Nothing of its step may have been written yet. Returns the file's name.
    std::string writeCheckpoint(Checkpoint checkpoint);
    void finish();

    LogWriter& log() { return *log_; }

private:
    const RunSetup& setup_;
    const OutputPlan& plan_;
    std::optional<LogWriter> log_;
    std::vector<std::unique_ptr<Observer>> observers_;
};

} // namespace quadrille

#pragma once

#include "cli/mdrun_flags.h"
#include "cli/rank_report.h"
#include "cli/run_outputs.h"
#include "cli/run_record.h"
#include "cli/timing.h"
#include "comm/job.h"
#include "diagnostics/trace.h"

namespace quadrille::cli {

/// What surrounds the steps of `mdrun`: the device, the files and the log's head and tail. Every rank has
/// one, and the first writes. The arguments must outlive it.
class MdrunHost {
public:
    /// Checks the outputs, opens the device and sets the simulation at `start`, if that is not null.
    /// `parameters` lists the input's options.
    MdrunHost(const CommandLine& line, const MdrunFlags& flags, const Job& job,
              const Decomposition& decomposition, const RunInput& input, const Checkpoint* start,
              const std::string& parameters);

    [[nodiscard]] Simulation& simulation() { return simulation_; }

    /// No file is touched before the first report, which shows that the input and the device work.
    void write(Report report);

    /// Returns the file's name, on the first rank.
    std::string writeCheckpoint(RunState state);

    void log(const std::string& paragraph);
    /// In the log and on standard error.
    void announce(const std::string& paragraph);
    /// If the log can still be written.
    void logError(const std::exception& error);

    void restartTimers();
    /// The averages; unless the frames were only evaluated, the costs; and the speed.
    void finish();
    /// The log's last line, once nothing else can fail.
    void logEnd() { log(finishedLine()); }

private:
    void open();

    const CommandLine& line_;
    const MdrunFlags& flags_;
    const RunInput& input_;
    const Checkpoint* start_;
    const std::string& parameters_;
    Communicator ranks_;
    std::unique_ptr<Trace> trace_; ///< with -trace
    std::optional<Phase> startUp_;
    Environment environment_ = readEnvironment();
    std::optional<OutputPlan> plan_; ///< these two on the first rank
    std::optional<RunOutputs> outputs_;
    Selection selection_;
    DevicePath path_;
    Simulation simulation_;
    StepTimer timer_;
    RankReport rankReport_;
    CoreTimer coreTimer_;
    std::int64_t reportCount_ = 0;
};

} // namespace quadrille::cli

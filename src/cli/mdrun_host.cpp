#include "cli/mdrun_host.h"

#include "cli/gromacs_flags.h"
#include "cli/lincs_warning.h"
#include "cli/run_summary.h"
#include "cli/terminal.h"
#include "cli/version.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace quadrille::cli {
namespace {

OutputWishes wishesOf(const MdrunFlags& flags, const Environment& environment)
{
    const bool isRerun = flags.files.isGiven(RunFile::Rerun);
    return {.finalConfiguration = flags.finalConfiguration && !isRerun,
            .checkpoints = flags.checkpoints.intervalMinutes >= 0 && !isRerun,
            .append = flags.checkpoints.append,
            .backupLimit = flags.backups ? environment.mostBackups : -1,
            .rerun = isRerun ? flags.files[RunFile::Rerun] : ""};
}

Device& traced(Device& device, Trace* trace)
{
    if (trace != nullptr) device.traceTo(trace->timeline());
    return device;
}

} // namespace

MdrunHost::MdrunHost(const CommandLine& line, const MdrunFlags& flags, const Job& job,
                     const Decomposition& decomposition, const RunInput& input, const Checkpoint* start,
                     const std::string& parameters)
    : line_(line), flags_(flags), input_(input), start_(start), parameters_(parameters),
      ranks_(decomposition.ranks),
      trace_(flags.files.isGiven(RunFile::Trace) ? std::make_unique<Trace>(ranks_) : nullptr),
      startUp_(std::in_place, trace_ ? &trace_->timeline() : nullptr, "start-up"),
      plan_(ranks_.isFirst()
                ? std::optional(OutputPlan(flags.files, input, wishesOf(flags, environment_), start))
                : std::nullopt),
      selection_(flags.device.open(environment_, ranks_, job.ranks().onThisNode())),
      path_(settleDevicePath(
          *selection_.device, ranks_,
          {job.isCudaAware(), environment_.forceGpuAwareMpi, environment_.disableDirectGpuComm})),
      simulation_(traced(*selection_.device, trace_.get()), input, decomposition),
      timer_(*selection_.device, simulation_, input.settings.timeStep), rankReport_(simulation_)
{
    if (!flags.finalConfiguration) simulation_.forgoFinalFrame();
    if (start != nullptr) {
        simulation_.resume(start->state);
        restartTimers();
    }
    startUp_.reset();
}

void MdrunHost::open()
{
    if (plan_) outputs_.emplace(*plan_, input_, start_);
    if (plan_ && trace_) trace_->create((*plan_)[RunFile::Trace]);
    if (plan_ && plan_->appends()) log(std::string(79, '-'));
    log(fmt::format("Quadrille {}\nCommand line:\n  {}", version, asTyped(line_)));
    announce(fmt::format("{}", fmt::join(flags_.notes, "\n")));
    log(describeHosts(ranks_, selection_.processors) + '\n' + selection_.report);
    const size_t gpuCount =
        std::min<size_t>(flags_.device.threadRankCount(), selection_.offeredGpuIds.size());
    if (ranks_.isAlone() && gpuCount > 1)
        announce(severalGpusWarning(line_, std::span(selection_.offeredGpuIds).first(gpuCount)));
    log(rankReport_.layout(path_, selection_.summary));
    if (plan_) log(describeParameters(parameters_, plan_->appends() ? (*plan_)[RunFile::Log] : ""));
    log(describeRun(input_, simulation_.plan(), selection_.device->traits()));
    if (plan_ && start_ != nullptr)
        announce(fmt::format("Continuing from {} at step {}, {} {}.",
                             flags_.files[RunFile::Continuation].string(), start_->state.frame.step,
                             plan_->appends() ? "appending to" : "in new files such as",
                             (*plan_)[RunFile::Log].string()));
    if (plan_) announce(plan_->energyTerms().note);
    log(startedLine(input_.settings));
}

void MdrunHost::write(Report report)
{
    const std::int64_t step = report.step;
    if (reportCount_++ == 0) open();
    log(report.listNote);
    announce(describeWarnings(report.constraintWarnings, input_.settings));
    if (outputs_) {
        const Phase phase(*selection_.device, "output");
        outputs_->write(std::move(report));
    }
    if (trace_ && trace_->flush())
        announce(
            fmt::format("Note: the trace is full at step {}, and leaves out the rest of the run.", step));
}

std::string MdrunHost::writeCheckpoint(RunState state)
{
    if (!outputs_) return {};
    const Phase phase(*selection_.device, "checkpoint");
    return outputs_->writeCheckpoint(std::move(state), flags_.checkpoints.numbered);
}

void MdrunHost::log(const std::string& paragraph)
{
    if (outputs_ && !paragraph.empty()) outputs_->log().writeParagraph(paragraph);
}

void MdrunHost::announce(const std::string& paragraph)
{
    if (outputs_ && !paragraph.empty()) tellUser("{}\n", paragraph);
    log(paragraph);
}

void MdrunHost::logError(const std::exception& error)
{
    try {
        log(fmt::format("Error: {}", error.what()));
    } catch (const std::exception&) {
        // The first failure is the one to report.
    }
}

void MdrunHost::restartTimers()
{
    timer_.restart();
    coreTimer_ = {};
    rankReport_.restart();
}

void MdrunHost::finish()
{
    const Timing timing = timer_.read();
    const std::string times = coreTimer_.describe(ranks_, timing.wallSeconds);
    if (outputs_) outputs_->writeStatistics();
    if (outputs_) outputs_->sync();
    const bool isRerun = flags_.files.isGiven(RunFile::Rerun);
    if (!isRerun) {
        log(timing.table());
        log(rankReport_.costs(timing));
        log(MemoryUse(*selection_.device).describe(input_.topology.atomCount()));
    }
    // Each frame of a rerun counts as a step.
    const double speed =
        isRerun ? nsPerDay(reportCount_, input_.settings.timeStep, timing.wallSeconds) : timing.nsPerDay;
    if (outputs_) tellUser("{}", outputs_->log().writePerformance(times, speed));
}

} // namespace quadrille::cli

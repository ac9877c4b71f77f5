#include "cli/blow_up_file.h"
#include "cli/commands.h"
#include "cli/lincs_warning.h"
#include "cli/mdrun_agreement.h"
#include "cli/minimise.h"
#include "cli/progress.h"
#include "cli/rank_agreement.h"
#include "cli/run_watch.h"
#include "cli/terminal.h"
#include "core/errors.h"
#include "fileio/rerun_reader.h"
#include "fileio/tpr.h"
#include "simulation/descent.h"

namespace quadrille::cli {
namespace {

constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

/// The first step that the timers cover, or `never` if no step restarts them.
std::int64_t stepOfReset(const MdrunFlags& flags, std::int64_t firstStep, std::int64_t lastStep)
{
    if (flags.resetHalfway && lastStep == never) {
        if (flags.checkpoints.mostHours > 0) return never;
        throw InputError("-resethway needs a run that has an end.");
    }
    const std::int64_t stepsBefore =
        flags.resetHalfway ? (lastStep - firstStep) / 2 : flags.resetStep.value_or(0);
    return stepsBefore > 0 ? firstStep + stepsBefore : never;
}

/// The clocks and signals are consulted only before a pair search. The host waits there anyway, and a run
/// that continues from there builds the very list that an unbroken one would.
Interruption simulate(MdrunHost& host, RunWatch& watch, const MdrunFlags& flags, const RunSettings& settings)
{
    Simulation& simulation = host.simulation();
    const std::int64_t firstStep = simulation.nextStep();
    const std::int64_t lastStep = simulation.lastStep();
    std::int64_t resetStep = stepOfReset(flags, firstStep, lastStep);
    bool mayReset = flags.resetHalfway;
    Progress progress(settings, flags.verbose);

    host.write(progress.advance(simulation, firstStep + 1));
    while (!simulation.finished()) {
        const std::int64_t step = simulation.nextStep(), period = simulation.plan().searchInterval;
        Interruption due;
        if (step == lastStep)
            due.checkpointIsDue = flags.finalConfiguration && flags.checkpoints.intervalMinutes >= 0;
        else if (step % period == 0)
            due = watch.consult(simulation.domain().ranks());
        if (due.progressIsDue) progress.show(step - 1);
        if (step == resetStep || (mayReset && due.halfTheTimeIsUp)) {
            host.restartTimers();
            resetStep = never;
            mayReset = false;
        }

        // A state is saved once its step has run without a fault, and before that step's outputs.
        std::optional<RunState> state;
        if (due.checkpointIsDue) state = simulation.state();
        const bool isOneStep = state || !due.stopCause.empty() || step == lastStep;
        Report report = progress.advance(
            simulation, isOneStep ? step + 1 : std::min({(step / period + 1) * period, resetStep, lastStep}));
        const std::string checkpoint = state ? host.writeCheckpoint(std::move(*state)) : "";
        host.write(std::move(report));

        if (due.stopCause.empty()) continue;
        host.announce(fmt::format("Stopped by {} at step {}. {}", due.stopCause, step,
                                  state ? "To go on, add: " + asTyped({"-cpi", checkpoint})
                                        : "There is no checkpoint, as -cpt is negative."));
        return due;
    }
    return {};
}

Interruption rerun(MdrunHost& host, RunWatch& watch, const MdrunFlags& flags, RerunReader& trajectory)
{
    const std::filesystem::path& path = trajectory.path();
    std::int64_t count = 0;
    Interruption due;
    for (std::optional<Frame> frame; due.stopCause.empty() && (frame = trajectory.next()); ++count) {
        try {
            host.write(host.simulation().evaluate(*frame, flags.rerunPlacesSites));
        } catch (const OutputError&) {
            throw;
        } catch (const Error& error) {
            throw Error("{}, in the frame of step {}: {}", path.string(), frame->step, error.what());
        }
        due = watch.consult(host.simulation().domain().ranks());
        if (due.progressIsDue) tellUser("frame {}, of step {}\n", count + 1, frame->step);
    }
    host.announce(fmt::format("Evaluated {} frames of {}{}.", count, path.string(),
                              due.stopCause.empty() ? "" : ", and stopped by " + due.stopCause));
    return due;
}

/// Each frame has its energies written, and with them at most its positions and forces.
void adaptToRerun(RunSettings& settings)
{
    settings.integrator = IntegratorKind::LeapFrog;
    settings.energyInterval = 1;
    settings.output.compressed = settings.output.velocities = 0;
    for (TemperatureGroup& group : settings.thermostat.groups)
        group.annealing = {};
}

/// Every rank reads the inputs and runs the steps.
Interruption run(const CommandLine& line, const MdrunFlags& flags, const Job& job,
                 const Decomposition& decomposition)
{
    RunWatch watch(flags.checkpoints);
    const bool isRerun = flags.files.isGiven(RunFile::Rerun);
    std::string parameters;
    RunInput input = readTpr(flags.files[RunFile::Input], {.parameters = &parameters});
    const bool minimises = input.settings.integrator == IntegratorKind::SteepestDescent && !isRerun;
    if (minimises) adaptToMinimisation(input);
    const std::optional<Checkpoint> start =
        minimises ? std::nullopt : flags.checkpoints.load(flags.files, input, decomposition.ranks);
    flags.checkpoints.setLength(input.settings, start ? start->state.frame.step : input.settings.firstStep);
    if (isRerun || start) input.settings.continuation = true;
    std::optional<RerunReader> trajectory;
    if (isRerun) {
        adaptToRerun(input.settings);
        trajectory.emplace(flags.files[RunFile::Rerun], input);
    }

    std::optional<MdrunHost> host;
    const auto runToEnd = [&] {
        try {
            host.emplace(line, flags, job, decomposition, input, start ? &*start : nullptr, parameters);
            if (minimises) return minimise(*host, watch, input, flags.verbose);
            Interruption end = isRerun ? rerun(*host, watch, flags, *trajectory)
                                       : simulate(*host, watch, flags, input.settings);
            host->finish();
            return end;
        } catch (const BlowUp& blowUp) {
            if (host)
                host->announce(describeWarnings(host->simulation().lastConstraintWarnings(), input.settings));
            throw saveStructure(blowUp, input.topology, flags.files[RunFile::Log], decomposition.ranks);
        }
    };
    try {
        Interruption end = runToEnd();
        host->logEnd();
        return end;
    } catch (const std::exception& error) {
        if (host) host->logError(error);
        throw;
    }
}

} // namespace

int mdrun(const CommandLine& line, std::optional<Job>& job)
{
    const auto [launched, place] = readLaunch();
    MdrunFlags flags;
    std::shared_ptr<Device> gpu;
    try {
        if (!flags.parse(line, launched.isOne())) return EXIT_SUCCESS;
        if (!launched.isOne()) gpu = openCudaAheadOfMpi(flags.device.request(), readEnvironment(), place);
    } catch (const Error&) {
        job.emplace(launched); // so that one rank reports it for all
        throw;
    }
    joinJob(job, launched, gpu, line);
    const Decomposition decomposition = flags.ranks.enter(job->ranks());
    try {
        agreeOnRun(flags, decomposition);
        // As with GROMACS, a script's next stage follows -maxh but not a signal.
        return run(line, flags, *job, decomposition).bySignal ? EXIT_FAILURE : EXIT_SUCCESS;
    } catch (const Error& error) {
        if (flags.ranks.folder().empty()) throw;
        throw Error("In {}: {}", flags.ranks.folder(), error.what());
    }
}

} // namespace quadrille::cli

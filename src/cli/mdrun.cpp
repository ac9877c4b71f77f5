#include "cli/commands.h"
#include "cli/device_flags.h"
#include "cli/progress.h"
#include "cli/rank_flags.h"
#include "cli/rank_report.h"
#include "cli/run_outputs.h"
#include "cli/run_summary.h"
#include "cli/version.h"
#include "core/errors.h"
#include "fileio/tpr.h"

namespace quadrille::cli {
namespace {

constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();
/// Leaves room to add a step count to a first step.
constexpr std::int64_t mostSteps = 1'000'000'000'000'000'000;

struct MdrunFlags {
    FileNames files;
    DeviceFlags device;
    RankFlags ranks;
    std::optional<std::int64_t> stepCount, resetStep;
    bool resetHalfway = false, finalConfiguration = true, verbose = false;

    bool parse(const CommandLine& line)
    {
        Options options("Simulates a GROMACS run input. Defaults are in parentheses.");
        files.addTo(options);
        options.flag("confout", finalConfiguration, "Write the final configuration");
        options.flag("v", verbose, "Show progress");
        options.integer("nsteps", stepCount, "Steps to run; -1 for no end, -2 for the input's (-2)", -2,
                        mostSteps);
        device.addTo(options);
        ranks.addTo(options);
        options.integer("resetstep", resetStep, "Restart the timers after this many steps", -1, mostSteps);
        options.flag("resethway", resetHalfway, "Restart the timers half way through the run");
        if (!options.parse(line)) return false;
        files.check();
        return true;
    }

    /// The first step that the timers cover, or `never` if they are not restarted.
    [[nodiscard]] std::int64_t stepOfReset(const RunSettings& settings) const
    {
        if (resetHalfway && settings.stepCount < 0)
            throw InputError("-resethway needs a run that has an end.");
        const std::int64_t stepsBefore = resetHalfway ? settings.stepCount / 2 : resetStep.value_or(0);
        return stepsBefore > 0 ? settings.firstStep + stepsBefore : never;
    }
};

/// Every rank reads the input and runs the steps, and the first writes the outputs.
void simulate(const CommandLine& line, const MdrunFlags& flags, const Job& job,
              const Decomposition& decomposition)
{
    const Communicator& ranks = decomposition.ranks;
    const Communicator node = job.ranks().onThisNode();
    RunInput input = readTpr(flags.files[RunFile::Input]);
    RunSettings& settings = input.settings;
    if (flags.stepCount.value_or(-2) != -2) settings.stepCount = *flags.stepCount;
    const std::int64_t resetStep = flags.stepOfReset(settings);

    const Environment environment = readEnvironment();
    std::optional<RunOutputs> outputs;
    if (ranks.isFirst())
        outputs.emplace(flags.files, input, flags.finalConfiguration, environment.mostBackups);
    const Selection selection = flags.device.open(environment, ranks, node);
    Device& device = *selection.device;
    const DevicePath path =
        chooseDevicePath(device.traits().backend,
                         {job.isCudaAware(), environment.forceGpuAwareMpi, environment.disableDirectGpuComm});
    useDevicePath(ranks, path);
    Simulation simulation(device, input, decomposition);

    StepTimer timer(device, simulation, settings.timeStep);
    RankReport rankReport(simulation);
    Progress progress(settings, flags.verbose);
    const auto advance = [&] {
        if (simulation.nextStep() == resetStep) {
            timer.restart();
            rankReport.restart();
        }
        return progress.advance(simulation, simulation.nextStep() < resetStep ? resetStep : never);
    };
    const auto write = [&](const Report& report) {
        const Stopwatch writing;
        if (outputs) outputs->write(report);
        timer.countAsOutput(writing);
    };

    const auto log = [&](const std::string& paragraph) {
        if (outputs && !paragraph.empty()) outputs->log().writeParagraph(paragraph);
    };

    // No file is touched until the first step has shown that the input and the device work.
    const Report first = advance();
    if (outputs) outputs->open();
    log(fmt::format("Quadrille {}\nCommand line:\n  {}", version, asTyped(line)));
    log(selection.report);
    log(rankReport.layout(path, selection.summary));
    log(describeRun(input, simulation.plan(), device.traits()));
    try {
        write(first);
        while (!simulation.finished())
            write(advance());
    } catch (const Error& error) {
        log(fmt::format("Error: {}", error.what()));
        throw;
    }

    const Timing timing = timer.read();
    if (outputs) outputs->log().writeStatistics();
    log(timing.table());
    log(rankReport.costs(timing));
    log(MemoryUse(device).describe(input.topology.atomCount()));
    if (outputs) fmt::print(stderr, "{}", outputs->log().writePerformance(timing.nsPerDay));
}

} // namespace

void mdrun(const CommandLine& line, const Job& job)
{
    MdrunFlags flags;
    if (!flags.parse(line)) return;
    const Decomposition decomposition = flags.ranks.enter(job.ranks());
    try {
        simulate(line, flags, job, decomposition);
    } catch (const Error& error) {
        if (flags.ranks.folder().empty()) throw;
        throw Error("In {}: {}", flags.ranks.folder(), error.what());
    }
}

} // namespace quadrille::cli

#include "cli/commands/bench_result.h"
#include "cli/commands/commands.h"
#include "cli/flags/device_flags.h"
#include "cli/terminal.h"
#include "gpu_utils/host_device.h"
#include "nbnxm/potential/pair_model.h"
#include "run/progress.h"
#include "systems/systems.h"

#include <fmt/format.h>

namespace quadrille::cli {
namespace {

constexpr int defaultAtomCount = 12000;
constexpr int pairSampleSize = 12000; ///< atoms

struct BenchFlags {
    std::string system = "poly-ch2";
    std::optional<std::int64_t> atomCount, stepCount;
    DeviceFlags device;
    bool json = false, verbose = Terminal::isInteractive();

    bool parse(const CommandLine& line)
    {
        Options options("Generates a system, poly-ch2 unless another is named, warms it up and times it.");
        options.operand(system, {"poly-ch2", "water"});
        options.integer("atoms", atomCount, fmt::format("Atoms, with virtual sites ({})", defaultAtomCount),
                        fewestBuiltInAtoms, mostBuiltInAtoms);
        options.integer("nsteps", stepCount, "Steps to time (a few seconds' worth)", 1,
                        std::numeric_limits<int>::max());
        device.addTo(options);
        options.flag("json", json, "Print the result as JSON");
        options.flag("v", verbose, "Show progress, by default on a terminal");
        return options.parse(line);
    }
};

/// A rough guess that sets only the length of the run. No clock is read, so that runs repeat.
double guessSecondsPerStep(const RunInput& input, int threadCount, bool openclOnCpu)
{
    // Water has some ten times as many pairs for each atom, and no bonded terms.
    const bool isWater = input.topology.find(Interaction::Settle) != nullptr;
    const double work = input.topology.atomCount() * (isWater ? 1 : 0.3);
    if (openclOnCpu) return 1e-3 + 1e-5 * work;
    return threadCount > 0 ? 3e-5 + 3e-7 * work / threadCount : 3e-5 + 1e-9 * work;
}

/// At least one.
std::int64_t inWholeSearchIntervals(double stepCount, const ListPlan& plan)
{
    return std::max(std::llround(stepCount / plan.searchInterval), 1LL) * plan.searchInterval;
}

std::vector<Vec3> activePositions(const RunInput& input, const Frame& frame)
{
    const PairModel model(input.topology, input.settings.nonbonded);
    std::vector<Vec3> positions;
    positions.reserve(model.activeAtoms.size());
    for (const int atom : model.activeAtoms)
        positions.push_back(frame.positions[atom]);
    return positions;
}

} // namespace

void bench(const CommandLine& line)
{
    BenchFlags flags;
    if (!flags.parse(line)) return;

    const Environment environment = readEnvironment();
    const Selection selection = flags.device.open(environment);
    Device& device = *selection.device;
    const Backend backend = device.traits().backend;
    const int threadCount = backend == Backend::Host ? hostThreadCount(device) : 0;

    const int atomCount = static_cast<int>(flags.atomCount.value_or(defaultAtomCount));
    RunInput input = flags.system == "water" ? makeWater(atomCount) : makePolyCh2(atomCount);

    constexpr double wantedSeconds = 2;
    const ListPlan plan = planPairList(input, device.traits());
    const double secondsPerStep =
        guessSecondsPerStep(input, threadCount, backend == Backend::OpenCL && environment.openclOnCpus);
    const std::int64_t timedSteps =
        flags.stepCount.value_or(inWholeSearchIntervals(wantedSeconds / secondsPerStep, plan));
    const std::int64_t warmUpSteps = inWholeSearchIntervals(0.5 * static_cast<double>(timedSteps), plan);
    input.settings.stepCount = warmUpSteps + timedSteps;

    Simulation simulation(device, input);
    simulation.runAhead();
    Terminal terminal;
    const Console console = terminal.console(flags.verbose);
    Progress progress(simulation, console);
    progress.runUntil(warmUpSteps);
    const StepTimer timer(device, {}, input.settings.timeStep, warmUpSteps);
    progress.runUntil(input.settings.stepCount);
    const Timing timing = timer.read(input.settings.stepCount);
    // The last step fetches the positions, which no timed one should.
    const Report last = progress.runUntil(input.settings.stepCount + 1);
    const MemoryUse memory(device);

    const std::vector<Vec3> active = activePositions(input, last.frame.value());
    const BenchResult result{.system = flags.system,
                             .input = input,
                             .device = device.traits(),
                             .threadCount = threadCount,
                             .plan = simulation.plan(),
                             .timing = timing,
                             .memory = memory,
                             .activeAtomCount = static_cast<int>(active.size()),
                             .useful = countPairsInRange(active, input.start.box,
                                                         input.settings.nonbonded.cutoff(), pairSampleSize),
                             .listedPairs = simulation.context().pairs.listedPairCount(),
                             .temperature = last.energies.value().groupTemperatures.at(0).value};
    fmt::print("{}", flags.json ? result.json() : result.table());
}

} // namespace quadrille::cli

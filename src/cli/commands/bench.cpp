#include "cli/commands/bench_result.h"
#include "cli/commands/bench_scaling.h"
#include "cli/commands/commands.h"
#include "cli/flags/device_flags.h"
#include "cli/flags/rank_agreement.h"
#include "cli/terminal.h"
#include "ewald/tuning.h"
#include "gpu_utils/host_device.h"
#include "nbnxm/potential/pair_model.h"
#include "run/progress.h"
#include "systems/systems.h"

#include <fmt/format.h>

namespace quadrille::cli {
namespace {

constexpr int defaultAtomCount = 12000, gpuScalingAtomCount = 768000, cpuScalingAtomCount = 96000;
constexpr int pairSampleSize = 12000; ///< atoms

struct BenchFlags {
    std::string system = "poly-ch2";
    std::optional<std::int64_t> atomCount, stepCount;
    DeviceFlags device;
    std::optional<bool> scales;
    bool json = false, verbose = Terminal::isInteractive();

    bool parse(const CommandLine& line)
    {
        Options options("Generates a system, poly-ch2 unless another is named, warms it up and times it.");
        options.operand(system, {"poly-ch2", "water", "water-pme"});
        options.integer("atoms", atomCount,
                        fmt::format("Atoms, with virtual sites ({}; more for -scaling)", defaultAtomCount),
                        fewestBuiltInAtoms, mostBuiltInAtoms);
        options.integer("nsteps", stepCount, "Steps to time (a few seconds' worth)", 1,
                        std::numeric_limits<int>::max());
        device.addTo(options);
        options.flag("scaling", scales,
                     "Time it on 1, 2, 4... ranks; by default under a launcher, without -json");
        options.flag("json", json, "Print the result as JSON");
        options.flag("v", verbose, "Show progress, by default on a terminal");
        return options.parse(line);
    }
};

RunInput makeSystem(std::string_view name, int atomCount)
{
    RunInput input = name == "poly-ch2" ? makePolyCh2(atomCount) : makeWater(atomCount);
    if (name != "water-pme") return input;
    constexpr double spacing = 0.12; // nm, GROMACS's default
    input.settings.nonbonded.coulomb = CoulombForm::ShiftedEwald;
    for (int axis = 0; axis < 3; ++axis)
        input.settings.nonbonded.mesh.size[axis] = smoothMeshSize(input.start.box.heights()[axis] / spacing);
    return input;
}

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

struct Length {
    std::int64_t warmUp, timed; ///< steps
};

bool isOnCpu(const Device& device, const Environment& environment)
{
    const Backend backend = device.traits().backend;
    return backend == Backend::Host || (backend == Backend::OpenCL && environment.openclOnCpus);
}

int threadCountOf(const Device& device)
{
    return device.traits().backend == Backend::Host ? hostThreadCount(device) : 0;
}

Length lengthOf(const BenchFlags& flags, const RunInput& input, const Device& device,
                const Environment& environment)
{
    constexpr double wantedSeconds = 2;
    const ListPlan plan = planPairList(input, device.traits());
    const int threadCount = threadCountOf(device);
    const double secondsPerStep =
        guessSecondsPerStep(input, threadCount, threadCount == 0 && isOnCpu(device, environment));
    const std::int64_t timed =
        flags.stepCount.value_or(inWholeSearchIntervals(wantedSeconds / secondsPerStep, plan));
    return {inWholeSearchIntervals(0.5 * static_cast<double>(timed), plan), timed};
}

/// Leaves the last step, which fetches the positions, as no timed one should.
Timing timeSteps(Simulation& simulation, Progress& progress, Length length)
{
    const Context& context = simulation.context();
    simulation.runAhead();
    progress.runUntil(length.warmUp);
    const StepTimer timer(context.device, context.domain.ranks(), context.input.settings.timeStep,
                          length.warmUp);
    progress.runUntil(length.warmUp + length.timed);
    return timer.read(length.warmUp + length.timed);
}

ScalingResult::Row timeOnRanks(Device& device, RunInput& input, const Communicator& ranks, PathFacts facts,
                               Length length)
{
    facts.atomCount = input.topology.atomCount();
    const DevicePath path = settleDevicePath(device, ranks, facts);
    input.settings.nonbonded.split = chooseSplit(input, input.start.box, device.traits(), ranks);
    Simulation simulation(device, input, {ranks});
    const Console silent;
    Progress progress(simulation, silent);
    const Timing timing = timeSteps(simulation, progress, length);
    ScalingResult::Row row{ranks.size(), ranks.deviceCount(),
                           ranks.maximumOf(timing.wallSeconds) / static_cast<double>(length.timed)};
    if (const PairHalo* halo = simulation.context().pairs.halo()) {
        row.haloAtoms = halo->statistics().usedSlots / ranks.size();
        row.path = path.description;
    }
    return row;
}

/// The first so many ranks run the system, while the others wait.
void benchScaling(const BenchFlags& flags, const Environment& environment, const Job& job)
{
    const Communicator& all = job.ranks();
    const Selection selection = flags.device.open(environment, all, all.onThisNode());
    Device& device = *selection.device;
    const auto atomCount = static_cast<int>(
        flags.atomCount.value_or(isOnCpu(device, environment) ? cpuScalingAtomCount : gpuScalingAtomCount));
    requireAgreement(all, {{"The system", flags.system},
                           {"-atoms", fmt::format("{}", atomCount)},
                           {"-reprod", device.traits().reproducible ? "yes" : "no"}});
    RunInput input = makeSystem(flags.system, atomCount);
    const Length own = lengthOf(flags, input, device, environment);
    const Length length = all.allGather(std::span(&own, 1)).front();
    input.settings.stepCount = length.warmUp + length.timed;

    const PathFacts facts =
        pathFactsOf(job.isCudaAware(), environment, selection.gpu ? &*selection.gpu : nullptr);
    ScalingResult result{flags.system, input, device.traits(), length.timed};
    for (int count = 1; count < 2 * all.size(); count *= 2) {
        const Communicator part = all.split(all.rank() < count ? 0 : 1);
        if (all.rank() < count) result.rows.push_back(timeOnRanks(device, input, part, facts, length));
        all.barrier();
    }
    if (all.isFirst()) fmt::print("{}", flags.json ? result.json() : result.table());
}

void benchAlone(const BenchFlags& flags, const Environment& environment)
{
    const Selection selection = flags.device.open(environment);
    Device& device = *selection.device;
    RunInput input = makeSystem(flags.system, static_cast<int>(flags.atomCount.value_or(defaultAtomCount)));
    input.settings.nonbonded.split = chooseSplit(input, input.start.box, device.traits());
    const Length length = lengthOf(flags, input, device, environment);
    input.settings.stepCount = length.warmUp + length.timed;

    Simulation simulation(device, input);
    Terminal terminal;
    const Console console = terminal.console(flags.verbose);
    Progress progress(simulation, console);
    const Timing timing = timeSteps(simulation, progress, length);
    const Report last = progress.runUntil(input.settings.stepCount + 1);
    const MemoryUse memory(device);

    const std::vector<Vec3> active = activePositions(input, last.frame.value());
    const BenchResult result{.system = flags.system,
                             .input = input,
                             .device = device.traits(),
                             .threadCount = threadCountOf(device),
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

} // namespace

int bench(const CommandLine& line, std::optional<Job>& job)
{
    BenchFlags flags;
    if (!flags.parse(line)) return EXIT_SUCCESS;
    const Environment environment = readEnvironment();
    const auto [launched, place] = readLaunch();
    // Scripts read one result from each process.
    if (!flags.scales.value_or(!launched.isOne() && !flags.json)) {
        benchAlone(flags, environment);
        return EXIT_SUCCESS;
    }
    joinJob(job, launched,
            launched.isOne() ? nullptr : openCudaAheadOfMpi(flags.device.request(), environment, place),
            line);
    benchScaling(flags, environment, *job);
    return EXIT_SUCCESS;
}

} // namespace quadrille::cli

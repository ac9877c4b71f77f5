#include "cli/commands/commands.h"
#include "cli/flags/gromacs_flags.h"
#include "cli/flags/mdrun_flags.h"
#include "cli/flags/rank_agreement.h"
#include "cli/plumed_kernel.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "comm/pulse.h"
#include "core/errors.h"
#include "run/exchange/walkers.h"
#include "run/simulation_set.h"

#include <malloc.h>

namespace quadrille::cli {
namespace {

/// The other thread may be waiting for that rank, in MPI or for a kernel, and has no way out.
[[noreturn]] void endForSilence(const std::string& error)
{
    std::fprintf(stderr, "Error: %s\n", error.c_str());
    std::_Exit(EXIT_FAILURE);
}

/// A device, and another rank of the node that has the same one.
struct Opened {
    Selection selection;
    std::optional<int> cardSharer;
};

/// The ranks of the node call it together.
Opened withSharer(Selection selection, const Communicator& node)
{
    const std::optional<int> sharer = findCardSharer(node, selection.gpu ? &*selection.gpu : nullptr);
    return {std::move(selection), sharer};
}

/// One command, on one rank of its job.
struct Mdrun {
    const CommandLine& line;
    const MdrunFlags& flags;
    const Job& job;
    const Environment& environment;
    std::optional<bool> isCudaAware = job.isCudaAware();

    [[nodiscard]] RunDevice connect(Opened opened, const RunOptions& options, int atomCount) const
    {
        const Communicator& ranks = options.decomposition.ranks;
        Selection& selection = opened.selection;
        announceDevice(selection, ranks, options.console);
        // A node may hold a hundred such ranks, whose arrays grow as their atoms stray. Left to itself, glibc
        // would keep the memory that those arrays leave behind.
        if (!ranks.isAlone() && !selection.gpu) mallopt(M_MMAP_THRESHOLD, 128 << 10);
        PathFacts facts = pathFactsOf(isCudaAware, environment, selection.gpu ? &*selection.gpu : nullptr);
        facts.atomCount = atomCount;
        facts.cardSharer = opened.cardSharer;
        const DevicePath path = settleDevicePath(*selection.device, ranks, facts);
        const size_t gpuCount =
            std::min<size_t>(flags.device.threadRankCount(), selection.offeredGpuIds.size());
        std::string warning;
        if (ranks.isAlone() && gpuCount > 1 && flags.set.folders().size() < 2)
            warning = severalGpusWarning(line, std::span(selection.offeredGpuIds).first(gpuCount));
        return {std::move(selection), path, warning};
    }

    Interruption simulate(RunOptions options, const std::function<Opened()>& open) const
    {
        agreeOnRun(options, flags.device);
        std::optional<Pulse> pulse;
        options.openDevice = [&](int atomCount) {
            RunDevice device = connect(open(), options, atomCount);
            constexpr double patience = 8; // s, which is less than a kernel's
            if (device.path.peers)
                pulse.emplace(options.decomposition.ranks.onThisNode(), patience, endForSilence);
            return device;
        };
        return runToEnd(options);
    }

    /// Both return whether a signal has stopped the run.
    [[nodiscard]] bool runOne(RunOptions options) const
    {
        Terminal terminal;
        options.console = terminal.console(flags.verbose);
        const auto open = [&] {
            const Communicator node = job.ranks().onThisNode();
            return withSharer(selectDevice(flags.device.requestOf(job.ranks()), environment, node), node);
        };
        return simulate(options, open).bySignal;
    }

    /// Whatever the ranks of different folders do together comes first, as any of those may fail.
    [[nodiscard]] bool runSet(RunOptions options) const
    {
        options.console = Terminal::plainConsole(flags.verbose);
        options.membership.isWalker = areWalkers(flags.set.folders(), options, job.ranks());
        SimulationSet set(job.ranks(), flags.set.folders());
        const Communicator node = job.ranks().onThisNode();
        Seats seats(flags.device.requestOf(set.ranks()), environment, node, set.ownCount(),
                    /*atOnce=*/options.exchange.interval > 0 || options.membership.isWalker);
        std::optional<Opened> ofGroup;
        if (job.ranks().size() > std::ssize(flags.set.folders())) ofGroup = withSharer(seats.open(0), node);
        return set.run(options, seats.count(), [&](const RunOptions& own, int seat) {
            return simulate(own, [&] { return ofGroup ? std::move(*ofGroup) : Opened{seats.open(seat)}; });
        });
    }
};

} // namespace

int mdrun(const CommandLine& line, std::optional<Job>& job)
{
    const auto [launched, place] = readLaunch();
    MdrunFlags flags;
    std::shared_ptr<Device> gpu;
    try {
        if (!flags.parse(line, launched.isOne())) return EXIT_SUCCESS;
        if (flags.run.files.isGiven(plumedRole))
            flags.run.plumed = loadPlumedKernel(readEnvironment().plumedKernel, line);
        const bool mayShareRanks = std::ssize(flags.set.folders()) > launched.least;
        if (mayShareRanks) askForAllGpuQueues();
        if (!launched.isExact || (launched.least > 1 && !mayShareRanks))
            gpu = openCudaAheadOfMpi(flags.device.request(), readEnvironment(), place);
    } catch (const Error&) {
        job.emplace(launched); // so that one rank reports it for all
        throw;
    }
    joinJob(job, launched, gpu, line);
    RunOptions& options = flags.run;
    options.decomposition = flags.ranks.share(job->ranks());
    flags.set.agree(job->ranks(), options);
    const Environment environment = readEnvironment();
    options.poolsDistanceRestraints = environment.distanceEnsembleSize > 1;
    options.backupLimit = flags.backups ? environment.mostBackups : -1;
    options.pollSignals = catchSignals();
    options.sinceStart = {};
    const Mdrun command{line, flags, *job, environment};
    const bool bySignal = flags.set.folders().empty() ? command.runOne(options) : command.runSet(options);
    // As with GROMACS, a script's next stage follows -maxh but not a signal.
    return bySignal ? EXIT_FAILURE : EXIT_SUCCESS;
}

} // namespace quadrille::cli

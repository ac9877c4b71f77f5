#include "cli/commands/commands.h"
#include "cli/flags/gromacs_flags.h"
#include "cli/flags/mdrun_flags.h"
#include "cli/flags/rank_agreement.h"
#include "cli/terminal.h"
#include "comm/pulse.h"
#include "core/errors.h"

#include <malloc.h>

namespace quadrille::cli {
namespace {

/// The other thread may be waiting for that rank, in MPI or for a kernel, and has no way out.
[[noreturn]] void endForSilence(const std::string& error)
{
    std::fprintf(stderr, "Error: %s\n", error.c_str());
    std::_Exit(EXIT_FAILURE);
}

RunDevice openDevice(const CommandLine& line, const MdrunFlags& flags, const Job& job,
                     const Environment& environment, int atomCount)
{
    const Communicator& ranks = flags.run.decomposition.ranks;
    const Communicator node = job.ranks().onThisNode();
    Selection selection = flags.device.open(environment, ranks, node);
    // A node may hold a hundred such ranks, whose arrays grow as their atoms stray. Left to itself, glibc
    // would keep the memory that those arrays leave behind.
    if (!ranks.isAlone() && !selection.gpu) mallopt(M_MMAP_THRESHOLD, 128 << 10);
    const GpuDescription* gpu = selection.gpu ? &*selection.gpu : nullptr;
    PathFacts facts = pathFactsOf(job.isCudaAware(), environment, gpu);
    facts.atomCount = atomCount;
    facts.cardSharer = findCardSharer(node, gpu);
    const DevicePath path = settleDevicePath(*selection.device, ranks, facts);
    const size_t gpuCount = std::min<size_t>(flags.device.threadRankCount(), selection.offeredGpuIds.size());
    std::string warning;
    if (ranks.isAlone() && gpuCount > 1)
        warning = severalGpusWarning(line, std::span(selection.offeredGpuIds).first(gpuCount));
    return {std::move(selection), path, warning};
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
    RunOptions& options = flags.run;
    options.decomposition = flags.ranks.share(job->ranks());
    if (!flags.ranks.folder().empty())
        options.files.folder = std::filesystem::canonical(flags.ranks.folder());
    try {
        agreeOnRun(flags);
        const Environment environment = readEnvironment();
        Terminal terminal;
        options.console = terminal.console(flags.verbose);
        options.backupLimit = flags.backups ? environment.mostBackups : -1;
        std::optional<Pulse> pulse;
        options.openDevice = [&](int atomCount) {
            RunDevice device = openDevice(line, flags, *job, environment, atomCount);
            constexpr double patience = 8; // s, which is less than a kernel's
            if (device.path.peers)
                pulse.emplace(options.decomposition.ranks.onThisNode(), patience, endForSilence);
            return device;
        };
        options.pollSignals = catchSignals();
        // As with GROMACS, a script's next stage follows -maxh but not a signal.
        return runToEnd(options).bySignal ? EXIT_FAILURE : EXIT_SUCCESS;
    } catch (const Error& error) {
        if (flags.ranks.folder().empty()) throw;
        throw Error("In {}: {}", flags.ranks.folder(), options.files.asNamed(error.what()));
    }
}

} // namespace quadrille::cli

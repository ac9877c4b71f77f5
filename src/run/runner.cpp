#include "run/runner.h"

#include "context/post_mortem.h"
#include "domdec/first_rank.h"
#include "ewald/split_keeper.h"
#include "fileio/gro.h"
#include "run/record.h"

namespace quadrille {
namespace {

/// Writes the structure beside the log, under a name that no file has yet. Returns the error to report, which
/// gives that name or else why there is none. All ranks call it together, and so none ends the job meanwhile.
SimulationError saveStructure(const BlowUp& blowUp, const Topology& topology,
                              const std::filesystem::path& log, const Communicator& ranks)
{
    std::string outcome;
    if (ranks.isFirst()) {
        std::filesystem::path path;
        try {
            path = claimFreeName(withSuffix(log, fmt::format("_blowup_step{}", blowUp.structure->step))
                                     .replace_extension(".gro"));
            writeGro(path, topology, *blowUp.structure);
            outcome = fmt::format("The structure is in {}.", path.string());
        } catch (const OutputError& error) {
            std::remove(path.c_str());
            outcome = fmt::format("The structure could not be saved. {}", error.what());
        }
    }
    return SimulationError("{}\n{}", blowUp.what(), ranks.broadcast(outcome));
}

RerunReader framesOf(const RunSetup& setup)
{
    RerunReader frames;
    if (setup.options.isRerun())
        onFirst(setup.ranks, [&] { frames = openRerun(setup.options.files[rerunRole], setup.input); });
    return frames;
}

} // namespace

Runner::Runner(const RunOptions& options) : watch_(options), setup_(options), frames_(framesOf(setup_)) {}

Interruption Runner::start()
{
    if (surroundings_.awaitMemory())
        if (Interruption late = watch_.consultAfterWait(); late.stops()) return late;
    recordingFailure([&] {
        setup_.tunePme(surroundings_.device().traits());
        surroundings_.startPlumed(watch_);
        loop_ = makeLoop();
    });
    surroundings_.endStartUp();
    return {};
}

std::unique_ptr<Loop> Runner::makeLoop()
{
    if (setup_.options.isRerun()) return makeRerun(setup_, surroundings_, watch_, frames_);
    if (setup_.input.settings.minimises()) return makeMinimisation(setup_, surroundings_, watch_);
    return std::make_unique<DynamicsLoop>(setup_, surroundings_, watch_);
}

void Runner::remake(const std::optional<RunState>& state)
{
    // A barostat may have refined the mesh.
    NonbondedSettings& nonbonded = setup_.input.settings.nonbonded;
    if (state && nonbonded.split) nonbonded.split = storedSplit(state->forces, nonbonded);
    if (DynamicsLoop* loop = dynamics()) return loop->remake(state);
    loop_ = makeLoop();
}

Interruption Runner::advance(std::int64_t untilStep)
{
    Interruption due;
    recordingFailure([&] { due = loop_->advance(untilStep); });
    return due;
}

void Runner::finish(const Interruption& end)
{
    recordingFailure([&] { loop_->finish(end); });
    surroundings_.log("Finished mdrun on rank 0 " + dateAndTime());
    surroundings_.close();
}

void Runner::recordingFailure(const std::function<void()>& work)
try {
    try {
        work();
    } catch (const BlowUp& blowUp) {
        if (!setup_.options.writesFiles) throw;
        throw saveStructure(blowUp, setup_.input.topology, setup_.options.files[logRole], setup_.ranks);
    }
} catch (const std::exception& error) {
    try {
        surroundings_.log(fmt::format("Error: {}", error.what()));
    } catch (const std::exception&) {
        // The first failure is the one to report.
    }
    surroundings_.close();
    throw;
}

Interruption runToEnd(const RunOptions& options)
{
    Runner runner(options);
    if (Interruption late = runner.start(); late.stops()) return late;
    Interruption end = runner.advance(never);
    runner.finish(end);
    return end;
}

} // namespace quadrille

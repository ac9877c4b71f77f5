#include "run/run.h"

#include "context/post_mortem.h"
#include "domdec/first_rank.h"
#include "fileio/gro.h"
#include "run/loops.h"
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

} // namespace

Interruption runToEnd(const RunOptions& options)
{
    RunWatch watch(options);
    RunSetup setup(options);
    RerunReader frames;
    if (options.isRerun())
        onFirst(setup.ranks, [&] { frames = openRerun(options.files[rerunRole], setup.input); });
    Surroundings surroundings(setup);
    if (surroundings.awaitMemory())
        if (Interruption late = watch.consultAfterWait(); !late.stopCause.empty()) return late;

    const auto loop = [&] {
        try {
            setup.tunePme(surroundings.device().traits());
            surroundings.startPlumed(watch);
            if (options.isRerun()) return rerun(setup, surroundings, watch, frames);
            return (setup.input.settings.minimises() ? minimise : simulate)(setup, surroundings, watch);
        } catch (const BlowUp& blowUp) {
            throw saveStructure(blowUp, setup.input.topology, options.files[logRole],
                                options.decomposition.ranks);
        }
    };
    try {
        Interruption end = loop();
        surroundings.log("Finished mdrun on rank 0 " + dateAndTime());
        return end;
    } catch (const std::exception& error) {
        try {
            surroundings.log(fmt::format("Error: {}", error.what()));
        } catch (const std::exception&) {
            // The first failure is the one to report.
        }
        throw;
    }
}

} // namespace quadrille

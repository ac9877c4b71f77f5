#include "cli/mdrun_flags.h"

#include "cli/gromacs_flags.h"
#include "core/errors.h"

namespace quadrille::cli {

bool MdrunFlags::parse(const CommandLine& line, bool isAlone)
{
    Options options(
        "Simulates a GROMACS run input. Defaults are in parentheses. The other flags of `gmx mdrun` are\n"
        "accepted with a note if they only tune it, and refused if they change the physics.");
    files.addTo(options);
    options.flag("confout", finalConfiguration, "Write the final configuration and checkpoint");
    options.flag("backup", backups, "Rename earlier outputs, rather than overwrite them");
    options.flag("v", verbose, "Show progress");
    checkpoints.addTo(options);
    options.flag("rerunvsite", rerunPlacesSites, "Place virtual sites anew in the frames of -rerun");
    device.addTo(options);
    device.addThreadLayoutTo(options);
    ranks.addTo(options);
    options.integer("resetstep", resetStep, "Restart the timers after this many steps", -1, mostSteps);
    options.flag("resethway", resetHalfway, "Restart the timers half way through the run");
    addGromacsFlags(options);
    if (!options.parse(line)) return false;

    notes = reviewGromacsFlags(options);
    files.take(options);
    if (files.isGiven(RunFile::Rerun) && files.isGiven(RunFile::Continuation))
        throw InputError("-rerun can't be combined with -cpi: it writes no checkpoints.");
    if (files.isGiven(RunFile::Rerun) && checkpoints.stepCount)
        notes.emplace_back("Note: -nsteps has no effect: -rerun evaluates every frame.");
    if (device.threadRankCount() > 1)
        notes.emplace_back(isAlone ? "Note: -ntmpi starts no ranks: one takes the threads of them all."
                                   : "Note: -ntmpi has no effect: the launcher sets the number of ranks.");
    const std::string meshRanks = options.given("npme").value_or("0");
    if (options.given("dd") &&
        ((device.threadRankCount() > 1 && isAlone) || (meshRanks != "0" && meshRanks != "-1"))) {
        ranks.forgetShape();
        notes.emplace_back(
            "Note: -dd has no effect: with -ntmpi or -npme, it counts other ranks than there are here.");
    }
    return true;
}

} // namespace quadrille::cli

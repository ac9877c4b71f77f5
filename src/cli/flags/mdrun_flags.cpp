#include "cli/flags/mdrun_flags.h"

#include "cli/flags/gromacs_flags.h"
#include "core/errors.h"
#include "fileio/text_reader.h"

#include <fmt/ranges.h>

namespace quadrille::cli {

bool MdrunFlags::parse(const CommandLine& line, bool isAlone)
{
    Options options(
        "Simulates a GROMACS run input. Defaults are in parentheses. The other flags of `gmx mdrun` are\n"
        "accepted with a note if they only tune it, and refused if they change the physics.");
    std::vector roles{runInputRole, continuationRole, rerunRole, awhRole, plumedRole};
    for (const OutputKind& output : standardOutputs())
        roles.push_back(output.role);
    roles.insert(roles.end(), {checkpointRole, traceRole});
    for (const FileRole& role : roles)
        options.file(role.flag,
                     fmt::format("{} ({}{})", role.help, role.defaultStem, firstWordOf(role.extensions)));
    options.words("tableb", run.files.bondedTables, "FILE...",
                  "Tables of bonds, angles and dihedrals, such as table_b0.xvg");
    options.text("deffnm", run.files.stem, "NAME", "Default name of every file, without its extension");
    options.flag("confout", run.finalConfiguration, "Write the final configuration and checkpoint");
    options.flag("backup", backups, "Rename earlier outputs, rather than overwrite them");
    options.flag("v", verbose, "Show progress");
    options.integer("nsteps", run.stepCount, "Steps to run; -1 for no end, -2 for the input's (-2)", -2,
                    mostSteps);
    options.real("maxh", run.mostHours, "Stop at a checkpoint after 0.99 of so many hours, if positive");
    options.real("cpt", run.checkpointMinutes, "Minutes between checkpoints; none at all if negative");
    options.flag("cpnum", run.numbersCheckpoints, "Keep every checkpoint, named by its step");
    options.flag("append", run.append, "Continue the checkpoint's outputs, not numbered parts (if possible)");
    options.flag("rerunvsite", run.rerunPlacesSites, "Place virtual sites anew in the frames of -rerun");
    options.flag("tunepme", run.tunesPme, "Use the cheapest Ewald sum that is as accurate as the input's");
    device.addTo(options);
    device.addThreadLayoutTo(options);
    ranks.addTo(options);
    set.addTo(options);
    options.integer("resetstep", run.resetStep, "Restart the timers after this many steps", -1, mostSteps);
    options.flag("resethway", run.resetHalfway, "Restart the timers half way through the run");
    addGromacsFlags(options);
    if (!options.parse(line)) return false;

    std::vector<std::string> notes = reviewGromacsFlags(options);
    for (const FileRole& role : roles) {
        if (const std::optional<std::string> name = options.given(role.flag))
            run.files.given[role.flag] = *name;
        std::ignore = run.files[role]; // a wrong extension is refused even if the run will not make the file
    }
    std::ranges::move(set.applyTo(run), std::back_inserter(notes));
    // Only an evaluation finds one replica's bias on another's configuration.
    run.exchange.evaluates |= run.exchange.interval > 0 && run.files.isGiven(plumedRole);
    if (run.isRerun() && run.files.isGiven(continuationRole))
        throw InputError("-rerun can't be combined with -cpi: it writes no checkpoints.");
    if (run.isRerun() && run.stepCount)
        notes.emplace_back("Note: -nsteps has no effect: -rerun evaluates every frame.");
    if (run.stepCount == -2) run.stepCount.reset();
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
    run.commandLine = asTyped(line);
    run.notes = fmt::format("{}", fmt::join(notes, "\n"));
    return true;
}

} // namespace quadrille::cli

#include "cli/output_plan.h"

#include "cli/terminal.h"
#include "core/errors.h"
#include "fileio/backup.h"

namespace quadrille::cli {
namespace {

namespace fs = std::filesystem;

/// Extensions keep the names apart, but links may still join the files.
void refuseIfSame(const fs::path& output, const fs::path& other, const char* role)
{
    std::error_code absent;
    if (fs::equivalent(output, other, absent))
        throw OutputError("The output {} is the same file as {} {}. Choose another name.", output.string(),
                          role, other.string());
}

bool isNumberedPart(const fs::path& name)
{
    const std::string ending = name.stem().extension();
    return ending.starts_with(".part") && ending.size() >= 9 &&
           ending.find_first_not_of("0123456789", 5) == std::string::npos;
}

bool wasInParts(const Checkpoint& start)
{
    return !start.outputs.empty() && isNumberedPart(start.outputs.front().name);
}

bool chooseAppending(std::optional<bool> wish, const Checkpoint& start)
{
    const bool inParts = wasInParts(start);
    if (!inParts && !start.isDouble) return wish.value_or(true);
    if (wish == true)
        throw InputError("-append is not possible, because the checkpoint's outputs are {}. Use -noappend.",
                         inParts ? "numbered parts" : "in double precision");
    return false;
}

} // namespace

OutputPlan::OutputPlan(const FileNames& names, const RunInput& input, const OutputWishes& wishes,
                       const Checkpoint* start)
    : continuation_(names[RunFile::Continuation]), backupLimit_(wishes.backupLimit),
      part_(start != nullptr ? start->part + 1 : 1), continues_(start != nullptr),
      appends_(start != nullptr && chooseAppending(wishes.append, *start))
{
    const bool inParts = continues_ ? !appends_ : wishes.append == false;
    const auto add = [&](RunFile file, bool wanted) {
        if (!wanted) return;
        fs::path path = names[file];
        const std::string extension = path.extension();
        if (inParts && file != RunFile::Checkpoint)
            path.replace_extension(fmt::format(".part{:04}{}", part_, extension));
        refuseIfSame(path, names[RunFile::Input], "the input");
        refuseIfSame(path, wishes.rerun, "the input");
        for (const auto& [other, otherPath] : paths_)
            refuseIfSame(path, otherPath, "the output");
        paths_[file] = path;
        if (!appends_) return;
        // The content identifies a file, so a run's files may be moved or renamed together.
        const auto mark = std::ranges::find_if(
            start->outputs, [&](const OutputMark& any) { return any.name.extension() == extension; });
        if (mark != start->outputs.end() && mark->size > 0) kept_[file] = *mark;
    };
    const OutputSettings& intervals = input.settings.output;
    const bool minimises = input.settings.integrator == IntegratorKind::SteepestDescent;
    add(RunFile::Log, true);
    add(RunFile::Energies, true);
    add(RunFile::Trajectory,
        minimises || intervals.positions > 0 || intervals.velocities > 0 || intervals.forces > 0);
    add(RunFile::CompressedTrajectory, intervals.compressed > 0);
    add(RunFile::FinalConfiguration,
        wishes.finalConfiguration && (minimises || input.settings.stepCount >= 0));
    add(RunFile::Checkpoint, wishes.checkpoints && !minimises);
    add(RunFile::Trace, names.isGiven(RunFile::Trace));
    check();
    if (start == nullptr) return;
    energyTerms_ =
        appends_ ? termsToAppend(input, *start, paths_.at(RunFile::Energies), keptBytes(RunFile::Energies))
                 : termsOfNewPart(input, *start, wasInParts(*start));
}

std::int64_t OutputPlan::keptBytes(RunFile file) const
{
    return kept_.contains(file) ? kept_.at(file).size : 0;
}

/// A run that starts afresh backs up the checkpoint with the outputs that it belongs to.
std::vector<fs::path> OutputPlan::newFiles() const
{
    std::vector<fs::path> files;
    for (const auto& [file, path] : paths_)
        if (!kept_.contains(file) && !(continues_ && file == RunFile::Checkpoint)) files.push_back(path);
    return files;
}

void OutputPlan::check() const
{
    for (const auto& [file, path] : paths_)
        OutputFile::refuseIfLocked(path);
    for (const auto& [file, mark] : kept_) {
        try {
            mark.check(paths_.at(file));
        } catch (const InputError& error) {
            throw InputError(
                "Can't append to the checkpoint's outputs. {}\nRestore the file, which was named {}, "
                "or use -noappend to go on in new files.{}",
                error.what(), mark.name.string(), pointerToPrevious(continuation_));
        }
        checkOutputs(std::array{paths_.at(file)}, -1);
    }
    checkOutputs(newFiles(), backupLimit_);
    for (const RunFile file : {RunFile::Checkpoint, RunFile::FinalConfiguration})
        if (has(file)) checkReplaceable(paths_.at(file));
}

void OutputPlan::backUp() const
{
    check();
    for (const Backup& backup : quadrille::backUp(newFiles(), backupLimit_))
        tellUser("Backed up {} as {}\n", backup.original.string(), backup.renamed.string());
}

fs::path previousCheckpoint(const fs::path& path)
{
    return withSuffix(path, "_prev");
}

std::string pointerToPrevious(const fs::path& path)
{
    std::error_code unknown;
    const fs::path previous = previousCheckpoint(path);
    if (!fs::exists(previous, unknown)) return {};
    return fmt::format("\nThe checkpoint before it is {}: give that to -cpi to go on from there.",
                       previous.string());
}

} // namespace quadrille::cli

#include "run/output_plan.h"

#include "core/errors.h"
#include "fileio/backup.h"

namespace quadrille {
namespace {

namespace fs = std::filesystem;

/// Under -deffnm two .xvg files have one name, and links may join any files.
void refuseIfSame(const fs::path& output, const fs::path& other, const char* role)
{
    std::error_code absent;
    if (output == other || fs::equivalent(output, other, absent))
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

/// The content identifies a file, so a run's files may be moved or renamed together. The name only chooses
/// among marks with the same extension.
OutputMark takeMark(std::vector<OutputMark>& marks, const fs::path& path)
{
    auto mark = std::ranges::find(marks, path.filename(), [](auto& any) { return any.name.filename(); });
    if (mark == marks.end())
        mark = std::ranges::find(marks, path.extension(), [](auto& any) { return any.name.extension(); });
    return mark == marks.end() ? OutputMark{} : std::exchange(*mark, {});
}

fs::path pathAmong(std::span<const OutputKind> outputs, const FileRole& role, const RunFiles& names)
{
    const auto clashes = [&](const OutputKind& other) { return names[other.role] == names[role]; };
    const bool isNamed = names.isGiven(role) && !names.given.at(role.flag).empty();
    if (!role.avoidsClashes || isNamed || std::ranges::count_if(outputs, clashes) == 1) return names[role];
    return withSuffix(names[role], fmt::format("_{}", role.defaultStem));
}

bool isCheckpoint(const OutputKind& kind)
{
    return std::string_view(kind.role.flag) == checkpointRole.flag;
}

} // namespace

OutputPlan::OutputPlan(const RunSetup& setup)
    : part(setup.start ? setup.start->part + 1 : 1),
      appends(setup.start && chooseAppending(setup.options.append, *setup.start)), setup_(setup)
{
    const RunOptions& options = setup.options;
    const RunInput& input = setup.input;
    const std::optional<Checkpoint>& start = setup.start;
    std::vector<OutputMark> marks = appends ? start->outputs : std::vector<OutputMark>{};
    std::vector<OutputKind> wanted;
    for (const std::vector<OutputKind>& kinds : {standardOutputs(), options.moreOutputs})
        for (const OutputKind& kind : kinds)
            if (kind.isWanted(input, options)) wanted.push_back(kind);
    for (const OutputKind& kind : wanted)
        add(kind, pathAmong(wanted, kind.role, options.files), marks);
    if (options.checkpointMinutes >= 0 && !options.isRerun() && !input.settings.minimises())
        add({.role = checkpointRole, .isWrittenWhole = true}, options.files[checkpointRole], marks);
    if (options.files.isGiven(traceRole)) add({traceRole}, options.files[traceRole], marks);
    check();

    energyHistory = appends ? start->energies : EnergyHistory::startingAt(setup.firstStep());
    if (!start) return;
    if (!appends) energyHistory.dhdl = samplesOfNewPart(input, *start, options.files);
    const File& edr = (*this)[energiesRole];
    energyTerms = appends ? termsToAppend(input, *start, edr.path, edr.kept.size)
                          : termsOfNewPart(input, *start, options.files, wasInParts(*start));
}

void OutputPlan::add(const OutputKind& kind, fs::path path, std::vector<OutputMark>& marks)
{
    const RunFiles& names = setup_.options.files;
    const bool inParts = setup_.start ? !appends : setup_.options.append == false;
    if (inParts && !isCheckpoint(kind)) path = withSuffix(path, fmt::format(".part{:04}", part));
    refuseIfSame(path, names[runInputRole], "the input");
    if (names.isGiven(rerunRole)) refuseIfSame(path, names[rerunRole], "the input");
    for (const File& other : files)
        refuseIfSame(path, other.path, "the output");
    files.push_back({kind, path, takeMark(marks, path)});
}

const OutputPlan::File& OutputPlan::operator[](const FileRole& role) const
{
    const auto flagOf = [](const File& file) { return std::string_view(file.kind.role.flag); };
    return files.at(std::ranges::find(files, role.flag, flagOf) - files.begin());
}

/// A run that starts afresh backs up the checkpoint with the outputs that it belongs to.
std::vector<fs::path> OutputPlan::newFiles() const
{
    std::vector<fs::path> paths;
    for (const auto& [kind, path, kept] : files)
        if (kept.size == 0 && !(setup_.start && isCheckpoint(kind))) paths.push_back(path);
    return paths;
}

void OutputPlan::check() const
{
    for (const File& file : files)
        OutputFile::refuseIfLocked(file.path);
    for (const auto& [kind, path, kept] : files) {
        if (kept.size == 0) continue;
        try {
            kept.check(path);
        } catch (const InputError& error) {
            throw InputError(
                "Can't append to the checkpoint's outputs. {}\nRestore the file, which was named {}, "
                "or use -noappend to go on in new files.{}",
                error.what(), kept.name.string(), pointerToPrevious(setup_.options.files[continuationRole]));
        }
        if (kind.checkAppending != nullptr) kind.checkAppending(setup_.input, setup_.start.value(), path);
        checkOutputs(std::array{path}, -1);
    }
    checkOutputs(newFiles(), setup_.options.backupLimit);
    for (const File& file : files)
        if (file.kind.isWrittenWhole) checkReplaceable(file.path);
}

void OutputPlan::backUp() const
{
    check();
    for (const Backup& backup : quadrille::backUp(newFiles(), setup_.options.backupLimit))
        setup_.tell(fmt::format("Backed up {} as {}", backup.original.string(), backup.renamed.string()));
}

} // namespace quadrille

#include "run/outputs.h"

#include "core/errors.h"
#include "core/slab_cell.h"
#include "fileio/input_file.h"
#include "run/record.h"

namespace quadrille {
namespace {

namespace fs = std::filesystem;

/// At every instant, the name belongs to a whole checkpoint.
void replaceAndKeep(const fs::path& path, std::string_view bytes)
{
    std::string old;
    try {
        if (fs::is_regular_file(path)) old = readBytes(path, 0, sizeOfFile(path));
    } catch (const InputError& error) {
        throw OutputError("Can't keep {}. {}", path.string(), error.what());
    }
    replaceFile(path, bytes);
    if (!old.empty()) replaceFile(previousCheckpoint(path), old);
}

/// A network's file system may report a failed write only now.
void syncFileOf(Observer& observer)
{
    if (const OutputFile* file = observer.file()) file->sync();
}

} // namespace

Outputs::Outputs(const RunSetup& setup, const OutputPlan& plan) : setup_(setup), plan_(plan)
{
    plan.backUp();
    log_.emplace(plan[logRole].path, setup.input.topology.atomCount(), plan[logRole].kept.size);
    for (const auto& [kind, path, kept] : plan.files)
        if (kind.make != nullptr)
            observers_.push_back(kind.make({setup.input, setup.options, path, kept.size, *log_, plan}));
}

void Outputs::write(const Report& inCell)
{
    std::optional<Report> inBox;
    if (setup_.input.settings.slab && inCell.frame)
        inBox.emplace(inCell).frame->box = boxOfCell(inCell.frame->box, setup_.input.settings);
    const Report& report = inBox ? *inBox : inCell;
    for (const auto& observer : observers_) {
        observer->observe(report);
        if (report.due.last) syncFileOf(*observer);
    }
}

std::int64_t Outputs::nextDue(std::int64_t step) const
{
    std::int64_t first = never;
    for (const auto& observer : observers_)
        first = std::clamp(observer->nextDue(step), step, first);
    return first;
}

std::string Outputs::writeCheckpoint(Checkpoint checkpoint)
{
    const RunOptions& options = setup_.options;
    const std::int64_t step = checkpoint.state.frame.step;
    log_->writeParagraph(fmt::format("Writing checkpoint, step {} at {}", step, dateAndTime()));
    checkpoint.part = plan_.part;
    checkpoint.state.frame.box = boxOfCell(checkpoint.state.frame.box, setup_.input.settings);
    for (const auto& observer : observers_) {
        observer->save(checkpoint);
        if (const OutputFile* file = observer->file()) checkpoint.outputs.push_back(file->mark());
    }
    for (OutputMark& mark : checkpoint.outputs)
        mark.name = options.files.asNamed(mark.name);
    const fs::path path = withSuffix(plan_[checkpointRole].path,
                                     options.numbersCheckpoints ? fmt::format("_step{}", step) : "");
    if (!fs::is_other(fs::status(path)))
        replaceAndKeep(path, encodeCheckpoint(checkpoint, setup_.input, version));
    return options.files.asNamed(path);
}

void Outputs::finish()
{
    for (const auto& observer : observers_)
        observer->finish();
    for (const auto& observer : observers_)
        syncFileOf(*observer);
}

} // namespace quadrille

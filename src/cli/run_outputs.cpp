#include "cli/run_outputs.h"

#include "cli/run_record.h"
#include "cli/terminal.h"
#include "cli/version.h"
#include "core/errors.h"
#include "fileio/input_file.h"
#include "fileio/structure_file.h"

#include <fmt/format.h>

namespace quadrille::cli {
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

} // namespace

RunOutputs::RunOutputs(OutputPlan plan, const RunInput& input, const Checkpoint* start)
    : input_(input), plan_(std::move(plan))
{
    using enum RunFile;
    const RunSettings& settings = input.settings;
    EnergyHistory history =
        EnergyHistory::startingAt(start != nullptr ? start->state.frame.step : settings.firstStep);
    if (start != nullptr && plan_.appends()) history = start->energies;
    plan_.backUp();
    log_.emplace(plan_[Log], input.topology.atomCount(), plan_.keptBytes(Log));
    edr_.emplace(plan_[Energies], settings, std::move(history), plan_.keptBytes(Energies),
                 plan_.energyTerms().names);
    if (plan_.has(Trajectory)) trr_.emplace(plan_[Trajectory], plan_.keptBytes(Trajectory));
    if (plan_.has(CompressedTrajectory))
        xtc_.emplace(plan_[CompressedTrajectory], settings.output.compressedPrecision,
                     plan_.keptBytes(CompressedTrajectory));
}

fs::path RunOutputs::writeCheckpoint(RunState state, bool numbered)
{
    awaitCompressed();
    const std::int64_t step = state.frame.step;
    log_->writeParagraph(fmt::format("Writing checkpoint, step {} at {}", step, dateAndTime()));
    Checkpoint checkpoint{
        std::move(state), plan_.part(), edr_->history(), {log_->file().mark(), edr_->file().mark()}};
    if (trr_) checkpoint.outputs.push_back(trr_->file().mark());
    if (xtc_) checkpoint.outputs.push_back(xtc_->file().mark());
    fs::path path = withSuffix(plan_[RunFile::Checkpoint], numbered ? fmt::format("_step{}", step) : "");
    if (!fs::is_other(fs::status(path))) replaceAndKeep(path, encodeCheckpoint(checkpoint, input_, version));
    return path;
}

void RunOutputs::sync()
{
    awaitCompressed();
    log_->file().sync();
    edr_->file().sync();
    if (trr_) trr_->file().sync();
    if (xtc_) xtc_->file().sync();
}

void RunOutputs::write(Report report)
{
    if (compressing_.valid() && compressing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
        awaitCompressed();
    if (report.energies) {
        log_->observe(*report.energies);
        if (report.due.log)
            log_->write(*report.energies, describeAnnealing(input_.settings, report.energies->time));
        if (report.due.energies)
            edr_->write(*report.energies);
        else
            edr_->observe(*report.energies);
    }
    if (!report.frame) return;
    const Frame& frame = *report.frame;
    if (report.compressed) writeCompressed({frame.step, frame.time, frame.box}, std::move(report.compressed));
    writeFrame(frame, report.due);
}

void RunOutputs::writeFrame(const Frame& frame, const DueOutputs& due)
{
    if (due.positions || due.velocities || due.forces) {
        // The frame may hold more, for the other files.
        Frame asked{frame.step, frame.time, frame.box};
        if (due.positions) asked.positions = frame.positions;
        if (due.velocities) asked.velocities = frame.velocities;
        if (due.forces) asked.forces = frame.forces;
        trr_->write(asked);
    }
    if (!due.last) return;
    sync();
    if (plan_.has(RunFile::FinalConfiguration))
        writeStructure(plan_[RunFile::FinalConfiguration], input_.topology, frame);
}

void RunOutputs::writeCompressed(Frame frame, std::function<std::vector<Vec3>()> positions)
{
    awaitCompressed();
    auto write = [this, frame = std::move(frame), positions = std::move(positions)]() mutable {
        std::vector<Vec3> all = positions();
        const std::vector<int>& group = input_.settings.output.compressedAtoms;
        for (const int atom : group)
            frame.positions.push_back(all[atom]);
        if (group.empty()) frame.positions = std::move(all);
        xtc_->write(std::exchange(frame, {})); // so that this thread frees it
    };
    compressing_ = std::async(std::launch::async, std::move(write));
}

void RunOutputs::awaitCompressed()
{
    if (compressing_.valid()) compressing_.get();
}

} // namespace quadrille::cli

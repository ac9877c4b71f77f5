#include "cli/run_outputs.h"

#include "core/errors.h"
#include "fileio/backup.h"
#include "fileio/gro.h"

namespace quadrille::cli {
namespace {

/// Extensions keep the names apart, but links may still join the files.
void refuseIfSame(const std::filesystem::path& output, const std::filesystem::path& other, const char* role)
{
    std::error_code absent;
    if (std::filesystem::equivalent(output, other, absent))
        throw OutputError("The output {} is the same file as {} {}. Choose another name.", output.string(),
                          role, other.string());
}

} // namespace

RunOutputs::RunOutputs(const FileNames& names, const RunInput& input, bool finalConfiguration,
                       int backupLimit)
    : input_(input), backupLimit_(backupLimit)
{
    const auto add = [&](RunFile file, bool wanted) {
        if (!wanted) return;
        refuseIfSame(names[file], names[RunFile::Input], "the input");
        for (const auto& [other, path] : paths_)
            refuseIfSame(names[file], path, "the output");
        paths_[file] = names[file];
    };
    const OutputSettings& intervals = input.settings.output;
    add(RunFile::Log, true);
    add(RunFile::Energies, true);
    add(RunFile::Trajectory, intervals.positions > 0 || intervals.velocities > 0 || intervals.forces > 0);
    add(RunFile::CompressedTrajectory, intervals.compressed > 0);
    add(RunFile::FinalConfiguration, finalConfiguration && input.settings.stepCount >= 0);
    checkOutputs(allPaths(), backupLimit_);
}

std::vector<std::filesystem::path> RunOutputs::allPaths() const
{
    std::vector<std::filesystem::path> all;
    all.reserve(paths_.size());
    for (const auto& [file, path] : paths_)
        all.push_back(path);
    return all;
}

void RunOutputs::open()
{
    for (const Backup& backup : backUp(allPaths(), backupLimit_))
        fmt::print(stderr, "Backed up {} as {}\n", backup.original.string(), backup.renamed.string());
    log_.emplace(paths_.at(RunFile::Log), input_.topology.atomCount());
    edr_.emplace(paths_.at(RunFile::Energies), input_.settings);
    if (paths_.contains(RunFile::Trajectory)) trr_.emplace(paths_.at(RunFile::Trajectory));
    if (paths_.contains(RunFile::CompressedTrajectory))
        xtc_.emplace(paths_.at(RunFile::CompressedTrajectory), input_.settings.output.compressedPrecision);
}

void RunOutputs::write(const Report& report)
{
    if (report.energies) {
        log_->observe(*report.energies, report.due.averages);
        if (report.due.log) log_->write(*report.energies);
        if (report.due.energies)
            edr_->write(*report.energies);
        else
            edr_->observe(*report.energies);
    }
    if (report.frame) writeFrame(*report.frame, report.due);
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
    if (due.compressed) xtc_->write(frame);
    if (due.last && paths_.contains(RunFile::FinalConfiguration))
        writeGro(paths_.at(RunFile::FinalConfiguration), input_.topology, frame);
}

} // namespace quadrille::cli

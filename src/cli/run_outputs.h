#pragma once

#include "cli/file_names.h"
#include "fileio/edr.h"
#include "fileio/log.h"
#include "fileio/trr.h"
#include "fileio/xtc.h"
#include "simulation/simulation.h"

#include <map>

namespace quadrille::cli {

/// The files that a run writes: those of the trajectories only if the input asks for frames.
class RunOutputs {
public:
    /// Throws if an output can't be written, or is the input or another output. Touches no file.
    RunOutputs(const FileNames& names, const RunInput& input, bool finalConfiguration, int backupLimit);

    /// Backs up the files of an earlier run and creates this one's. The calls below need it first.
    void open();

    void write(const Report& report);
    LogWriter& log() { return *log_; }

private:
    [[nodiscard]] std::vector<std::filesystem::path> allPaths() const;
    void writeFrame(const Frame& frame, const DueOutputs& due);

    const RunInput& input_;
    int backupLimit_;
    std::map<RunFile, std::filesystem::path> paths_;
    std::optional<LogWriter> log_;
    std::optional<EdrWriter> edr_;
    std::optional<TrrWriter> trr_;
    std::optional<XtcWriter> xtc_;
};

} // namespace quadrille::cli

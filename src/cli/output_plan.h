// Which files a run writes, and how it treats those that are there already.
#pragma once

#include "cli/continued_terms.h"
#include "cli/file_names.h"
#include "fileio/cpt.h"

#include <map>
#include <optional>

namespace quadrille::cli {

struct OutputWishes {
    bool finalConfiguration = true, checkpoints = true;
    std::optional<bool> append; ///< unless given, a run appends if it can
    int backupLimit = 0;
    std::filesystem::path rerun; ///< the trajectory that is read, if any
};

/// It has trajectories only if the input asks for frames.
class OutputPlan {
public:
    /// `start` is the checkpoint that the run continues from, or null. Checks as below, and refuses to
    /// append to an energy file that has other terms than the input.
    OutputPlan(const FileNames& names, const RunInput& input, const OutputWishes& wishes,
               const Checkpoint* start);

    /// Throws if an output can't be written, is an input or another output, is in use, or is not as the
    /// checkpoint left it. Touches no file.
    void check() const;

    /// Checks again, then renames the earlier files that this run would overwrite.
    void backUp() const;

    [[nodiscard]] bool has(RunFile file) const { return paths_.contains(file); }
    [[nodiscard]] const std::filesystem::path& operator[](RunFile file) const { return paths_.at(file); }
    [[nodiscard]] std::int64_t keptBytes(RunFile file) const;

    [[nodiscard]] bool appends() const { return appends_; }
    [[nodiscard]] const ContinuedTerms& energyTerms() const { return energyTerms_; }
    [[nodiscard]] int part() const { return part_; }

private:
    [[nodiscard]] std::vector<std::filesystem::path> newFiles() const;

    std::map<RunFile, std::filesystem::path> paths_;
    std::map<RunFile, OutputMark> kept_;
    ContinuedTerms energyTerms_;
    std::filesystem::path continuation_;
    int backupLimit_, part_;
    bool continues_, appends_;
};

/// Where the checkpoint before the one at `path` is kept.
std::filesystem::path previousCheckpoint(const std::filesystem::path& path);

/// A line that points to that checkpoint, to follow the reason why this one won't do. Empty if there is none.
std::string pointerToPrevious(const std::filesystem::path& path);

} // namespace quadrille::cli

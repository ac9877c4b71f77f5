#pragma once

#include "core/run_state.h"
#include "fileio/output_file.h"

#include <set>

namespace quadrille {

/// The files that PLUMED writes, such as HILLS and COLVAR. They are all the history that it restarts from, so
/// a checkpoint records their lengths, and a run that goes on from it cuts off what came later.
class PlumedFiles {
public:
    /// Checkpoints name the files relative to `folder`.
    explicit PlumedFiles(const std::filesystem::path& folder) : folder_(canonical(folder)) {}

    /// PLUMED can't be asked for its files, so they are taken to be those that `work` leaves open for
    /// writing.
    void findThoseOpenedBy(const std::function<void()>& work);

    /// Flushes and syncs them. Throws OutputError.
    void save(ForceHistory& history) const;

    /// Before PLUMED reads them. Returns a warning of those that are no longer as the checkpoint left them.
    [[nodiscard]] std::string cutBack(const ForceHistory& history);
    /// Takes off what PLUMED has appended since.
    void cutBackAgain() const;

private:
    std::filesystem::path folder_;
    std::set<std::filesystem::path> paths_;
    std::vector<OutputMark> marks_; ///< of those that were cut back
};

} // namespace quadrille

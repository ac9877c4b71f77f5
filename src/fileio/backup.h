// Keeping a run from overwriting the results of an earlier one.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

namespace quadrille {

struct Backup {
    std::filesystem::path original;
    std::filesystem::path renamed; ///< `#name.1#` in the same folder, or the first such name that is free
};

/// Throws OutputError if an output can't be written, is named twice, or already has `limit` backups.
/// Changes nothing. As with GROMACS's GMX_MAXBACKUP, a limit below 1 means that outputs are overwritten.
void checkOutputs(std::span<const std::filesystem::path> outputs, int limit);

/// Throws OutputError unless a file can be made beside this one, to be renamed over it.
void checkReplaceable(const std::filesystem::path& output);

/// Checks all the outputs as above, then renames those that exist.
std::vector<Backup> backUp(std::span<const std::filesystem::path> outputs, int limit);

} // namespace quadrille

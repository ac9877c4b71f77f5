#include "fileio/backup.h"

#include "core/errors.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace quadrille {
namespace {

namespace fs = std::filesystem;

void requireAccess(const fs::path& output, const fs::path& target, int mode)
{
    if (access(target.c_str(), mode) != 0)
        throw OutputError("Can't write {}: {}.", output.string(), std::strerror(errno));
}

fs::path freeBackupName(const fs::path& output, int limit)
{
    for (int taken = 0; taken < limit; ++taken) {
        fs::path name = output.parent_path() / fmt::format("#{}.{}#", output.filename().string(), taken + 1);
        if (!fs::exists(fs::symlink_status(name))) return name;
    }
    throw OutputError(
        "{} already has {} backups. Remove some, raise GMX_MAXBACKUP, or set it to -1 to overwrite.",
        output.string(), limit);
}

std::vector<Backup> planBackups(std::span<const fs::path> outputs, int limit)
{
    std::vector<Backup> backups;
    std::vector<fs::path> seen;
    for (const fs::path& output : outputs) {
        try {
            const fs::file_status status = fs::status(output);
            if (fs::is_directory(status) || !output.has_filename())
                throw OutputError("Can't write '{}': it names a folder, not a file.", output.string());
            if (fs::is_other(status)) { // such as /dev/null, which holds nothing to keep
                requireAccess(output, output, W_OK);
                continue;
            }
            const fs::path canonical = fs::weakly_canonical(fs::absolute(output));
            if (std::ranges::count(seen, canonical) > 0)
                throw OutputError("Two outputs are both named {}.", output.string());
            seen.push_back(canonical);

            const bool overwrites = fs::exists(status) && limit < 1;
            requireAccess(output, overwrites ? output : output.parent_path() / ".", W_OK);
            if (fs::exists(status) && !overwrites) backups.push_back({output, freeBackupName(output, limit)});
        } catch (const fs::filesystem_error& error) {
            throw OutputError("Can't write {}: {}.", output.string(), error.code().message());
        }
    }
    return backups;
}

} // namespace

void checkOutputs(std::span<const fs::path> outputs, int limit)
{
    planBackups(outputs, limit);
}

void checkReplaceable(const fs::path& output)
{
    std::error_code absent;
    if (fs::is_directory(output, absent))
        throw OutputError("Can't write '{}': it names a folder, not a file.", output.string());
    requireAccess(output, output.parent_path() / ".", W_OK);
}

std::vector<Backup> backUp(std::span<const fs::path> outputs, int limit)
{
    std::vector<Backup> backups = planBackups(outputs, limit);
    for (const auto& [original, renamed] : backups) {
        std::error_code error;
        fs::rename(original, renamed, error);
        if (error)
            throw OutputError("Can't back up {} as {}: {}.", original.string(), renamed.string(),
                              error.message());
    }
    return backups;
}

} // namespace quadrille

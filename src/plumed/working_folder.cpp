#include "plumed/working_folder.h"

#include <sched.h>

#include <mutex>

namespace quadrille {

WorkingFolder::WorkingFolder(std::filesystem::path folder, std::shared_mutex& turns)
    : folder_(std::move(folder)), turns_(turns)
{
    if (folder_.empty()) return;
    const std::scoped_lock lock(turns_);
    previous_ = std::filesystem::current_path();
    takesTurns_ = unshare(CLONE_FS) != 0;
    if (!takesTurns_) std::filesystem::current_path(folder_);
}

WorkingFolder::~WorkingFolder()
{
    std::error_code gone;
    if (!folder_.empty() && !takesTurns_) std::filesystem::current_path(previous_, gone);
}

void WorkingFolder::run(const std::function<void()>& work, bool isAlone) const
{
    if (!takesTurns_ && !isAlone) {
        const std::shared_lock lock(turns_);
        return work();
    }
    const std::scoped_lock lock(turns_);
    if (!takesTurns_) return work();
    std::filesystem::current_path(folder_);
    try {
        work();
    } catch (...) {
        std::filesystem::current_path(previous_);
        throw;
    }
    std::filesystem::current_path(previous_);
}

} // namespace quadrille

#include "cli/rank_flags.h"

#include "core/errors.h"

#include <charconv>
#include <filesystem>
#include <set>

namespace quadrille::cli {

void RankFlags::addTo(Options& options)
{
    options.words("dd", shape_, "X Y Z", "Domains along each axis; zeros choose (0 0 0)");
    options.choice("dlb", balancing_, {"auto", "yes", "no"},
                   "Move the domains' boundaries to balance the work");
    options.words("multidir", folders_, "FOLDER...",
                  "Run a simulation in each, on an equal share of the ranks");
}

GridShape RankFlags::shape() const
{
    GridShape shape{};
    bool isValid = shape_.empty() || shape_.size() == shape.size();
    for (size_t axis = 0; isValid && axis < shape_.size(); ++axis) {
        const char* end = shape_[axis].data() + shape_[axis].size();
        const auto [stop, error] = std::from_chars(shape_[axis].data(), end, shape[axis]);
        isValid = error == std::errc() && stop == end;
    }
    if (!isValid) throw InputError("-dd takes three whole numbers, as in -dd 2 2 1.");
    return shape;
}

Decomposition RankFlags::enter(const Communicator& job)
{
    Decomposition decomposition{job, shape(), balancing_ != "no"};
    if (folders_.empty()) return decomposition;

    const auto count = static_cast<int>(folders_.size());
    if (job.size() % count != 0)
        throw InputError(
            "-multidir names {0} folders, so it needs a multiple of {0} ranks, not {1}: start it with "
            "mpirun -np {0}.",
            count, job.size());
    std::set<std::filesystem::path> seen;
    for (const std::string& folder : folders_) {
        std::error_code error;
        const std::filesystem::path path = std::filesystem::canonical(folder, error);
        if (error || !std::filesystem::is_directory(path))
            throw InputError("-multidir names '{}', which is not a folder.", folder);
        if (!seen.insert(path).second) throw InputError("-multidir names the folder '{}' twice.", folder);
    }
    const int member = job.rank() / (job.size() / count);
    decomposition.ranks = job.split(member);
    folder_ = folders_[member];
    std::filesystem::current_path(folder_);
    return decomposition;
}

} // namespace quadrille::cli

#include "cli/flags/rank_flags.h"

#include "cli/flags/rank_agreement.h"
#include "core/errors.h"
#include "fileio/text_reader.h"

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
    for (size_t axis = 0; !shape_.empty() && axis < shape.size(); ++axis) {
        // GROMACS reads a vector of reals, for which one value may stand.
        const std::optional<double> count = parseReal(shape_[axis % shape_.size()]);
        if ((shape_.size() != 1 && shape_.size() != shape.size()) || !count || *count != std::rint(*count) ||
            std::abs(*count) > 1e6)
            throw InputError("-dd takes three whole numbers, as in -dd 2 2 1, or one for all three axes.");
        shape[axis] = static_cast<int>(*count);
    }
    return shape;
}

Decomposition RankFlags::share(const Communicator& job)
{
    Decomposition decomposition{job, shape(), balancing_ != "no"};
    CommandLine plainNames;
    for (const std::string& folder : folders_)
        plainNames.push_back((std::filesystem::path(folder) / "").lexically_normal().parent_path());
    requireAgreement(job, {{"-multidir", folders_.empty() ? "not given" : asTyped(plainNames)}});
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
    return decomposition;
}

} // namespace quadrille::cli

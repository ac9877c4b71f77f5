#include "cli/flags/mdrun_flags.h"
#include "cli/flags/rank_agreement.h"
#include "core/errors.h"
#include "fileio/digest.h"
#include "fileio/tpr.h"

#include <fmt/ranges.h>
#include <sys/stat.h>

namespace quadrille::cli {
namespace {

/// Whether every rank has this text, and it is not empty.
bool isOnEveryRank(const std::string& text, const Communicator& ranks)
{
    return ranks.sumOf(ranks.broadcast(text) == text && !text.empty() ? 0 : 1) == 0;
}

/// Whether the ranks all see the very same file, as on a shared file system.
bool isOneFile(const std::string& path, const Communicator& ranks)
{
    struct stat status = {};
    const bool exists = stat(path.c_str(), &status) == 0;
    const std::string identity =
        fmt::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                    status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    return isOnEveryRank(exists ? identity : "", ranks);
}

std::string digestOfRunInput(const std::filesystem::path& path)
{
    try {
        std::string digest;
        readTpr(path, {.digest = &digest});
        return digest;
    } catch (const Error&) {
        return digestOfFile(path); // the ranks that hold this file may still be the odd ones
    }
}

/// If the file is unreadable on all the ranks, they agree, and its reader will say why.
SharedTerm contentsOf(const std::string& name, const std::string& path,
                      decltype(digestOfFile) digester = digestOfFile)
{
    if (path.empty()) return {name, "not given"};
    try {
        const std::string digest = digester(path);
        const std::vector<unsigned char> start(digest.begin(), digest.begin() + 8);
        return {name, fmt::format("checksum {:02x}", fmt::join(start, "")), path};
    } catch (const InputError&) {
        std::error_code unknown;
        return {name, std::filesystem::exists(path, unknown) || unknown ? "unreadable" : "missing", path};
    }
}

/// Copies of one file, as on the nodes' own disks. Unlike parsing them, this takes next to no memory.
bool haveSameBytes(const std::string& path, const Communicator& ranks)
{
    std::string digest;
    try {
        digest = digestOfFile(path);
    } catch (const InputError&) {
        digest.clear(); // `contentsOf` will say what is wrong with it
    }
    return isOnEveryRank(digest, ranks);
}

std::string yesOrNo(bool answer)
{
    return answer ? "yes" : "no";
}

/// All values below `least` mean the same.
template <typename Number>
std::string numberOr(const char* otherwise, Number value, Number least)
{
    return value >= least ? fmt::format("{}", value) : otherwise;
}

} // namespace

void agreeOnRun(RunOptions& run, const DeviceFlags& device)
{
    const Decomposition& decomposition = run.decomposition;
    const Communicator& ranks = decomposition.ranks;
    if (ranks.isAlone()) return;
    const RunFiles& files = run.files;
    const auto pathIfGiven = [&](const FileRole& file) {
        return files.isGiven(file) ? files[file].string() : "";
    };

    // The first rank alone writes, so the outputs' names and -append are its own affair.
    std::vector<SharedTerm> terms{
        contentsOf("The checkpoint of -cpi", pathIfGiven(continuationRole)),
        {"-nsteps", numberOr<std::int64_t>("the input's", run.stepCount.value_or(-2), -1)},
        {"-maxh", run.mostHours > 0 ? fmt::format("{}", run.mostHours) : "no limit"},
        {"-cpt", numberOr("no checkpoints", run.checkpointMinutes, 0.0)},
        {"-reprod", yesOrNo(device.request().reproducible)},
        {"-dd", fmt::format("{}", fmt::join(decomposition.shape, " "))},
        {"-dlb", yesOrNo(decomposition.balances)},
        {"-confout", yesOrNo(run.finalConfiguration)},
        {"-tunepme", yesOrNo(run.tunesPme)},
        {"-rerunvsite", yesOrNo(run.rerunPlacesSites)},
        {"-resetstep", numberOr<std::int64_t>("none", run.resetStep.value_or(0), 1)},
        {"-resethway", yesOrNo(run.resetHalfway)},
        {"-trace", yesOrNo(files.isGiven(traceRole))}};
    // These may be far too long to read twice without need.
    if (const std::string input = files[runInputRole];
        !isOneFile(input, ranks) && !haveSameBytes(input, ranks))
        terms.insert(terms.begin(), contentsOf("The run input", input, digestOfRunInput));
    if (const std::string frames = pathIfGiven(rerunRole); !isOneFile(frames, ranks))
        terms.push_back(contentsOf("The trajectory of -rerun", frames));
    requireAgreement(ranks, terms);
    run.console.verbose = ranks.sumOf(ranks.isFirst() && run.console.verbose ? 1 : 0) > 0;
}

} // namespace quadrille::cli

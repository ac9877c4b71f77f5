// Ranks that were given different things to run would mix them into one simulation, or wait for each other
// for ever. So they compare notes first. Each function is called by all the ranks together.
#pragma once

#include "cli/flags/options.h"
#include "comm/job.h"

namespace quadrille::cli {

/// One thing that the ranks must have in common.
struct SharedTerm {
    std::string name;   ///< such as "-nsteps"
    std::string value;  ///< what is compared, in words for the user
    std::string source; ///< shown beside the value, if there is one, but not compared
};

/// Throws InputError on all the ranks, naming the lowest that differs from the first, and all that it differs
/// in.
void requireAgreement(const Communicator& ranks, const std::vector<SharedTerm>& terms);

/// Starts `job`, and throws InputError unless all its ranks run one command of one release. What it exchanges
/// must stay as it is from release to release.
void joinJob(std::optional<Job>& job, LaunchedCount launched, std::shared_ptr<void> gpu,
             const CommandLine& line);

} // namespace quadrille::cli

#pragma once

#include "cli/flags/options.h"
#include "run/run.h"

namespace quadrille::cli {

/// The flags that make a set of simulations, and exchange replicas among them.
class SetFlags {
public:
    void addTo(Options& options);

    /// Once they are parsed. Throws InputError if they don't go together, or with the other options. Returns
    /// notes on those that have no effect.
    std::vector<std::string> applyTo(RunOptions& run) const;

    /// The ranks of the job call it together. Throws InputError unless they all have the same folders, which
    /// exist, and replicas would all stop together.
    void agree(const Communicator& job, const RunOptions& run) const;

    /// As they were typed; none without -multidir.
    [[nodiscard]] const std::vector<std::string>& folders() const { return folders_; }

private:
    std::vector<std::string> folders_;
    std::optional<std::int64_t> interval_, trialCount_, seed_;
    bool evaluates_ = false;
};

} // namespace quadrille::cli

#pragma once

#include "cli/flags/options.h"
#include "domdec/domain.h"

namespace quadrille::cli {

/// The flags that share out a job's ranks.
class RankFlags {
public:
    void addTo(Options& options);

    /// As if -dd had not been given.
    void forgetShape() { shape_.clear(); }

    /// Finds the ranks that run this one's simulation, and its folder under -multidir.
    [[nodiscard]] Decomposition share(const Communicator& job);

    /// As it was typed; empty without -multidir.
    [[nodiscard]] const std::string& folder() const { return folder_; }

private:
    [[nodiscard]] GridShape shape() const;

    std::vector<std::string> shape_, folders_;
    std::string balancing_ = "auto", folder_;
};

} // namespace quadrille::cli

#pragma once

#include "cli/flags/options.h"
#include "domdec/domain.h"

namespace quadrille::cli {

/// The flags that share out a simulation among its ranks.
class RankFlags {
public:
    void addTo(Options& options);

    /// As if -dd had not been given.
    void forgetShape() { shape_.clear(); }

    [[nodiscard]] Decomposition share(const Communicator& ranks) const
    {
        return {ranks, shape(), balancing_ != "no"};
    }

private:
    [[nodiscard]] GridShape shape() const;

    std::vector<std::string> shape_;
    std::string balancing_ = "auto";
};

} // namespace quadrille::cli

#pragma once

#include "run/run.h"

namespace quadrille {

/// The conditions that a replica keeps, whichever configuration it has.
struct Rung {
    double temperature = 0; ///< K
    double pressure = 0;    ///< bar; zero without a barostat
    int state = -1;         ///< init-lambda-state, if it has one
};

/// The replicas of a set, in the order of their folders, and how they are exchanged.
struct Ladder {
    std::vector<Rung> rungs;
    ExchangeOptions options;
    std::int64_t seed = 0;
    std::string warnings; ///< for the user

    [[nodiscard]] int size() const { return static_cast<int>(rungs.size()); }

    template <typename T>
    [[nodiscard]] bool differsIn(T Rung::*quantity) const
    {
        return std::ranges::adjacent_find(rungs, std::not_equal_to(), quantity) != rungs.end();
    }

    /// For the head of the log.
    [[nodiscard]] std::string describe() const;
};

} // namespace quadrille

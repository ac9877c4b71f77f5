#pragma once

#include "run/exchange/attempt.h"

namespace quadrille {

/// Counts the exchanges of a whole run, and puts them in the words that GROMACS's log has.
class ExchangeTally {
public:
    /// It goes on from the `numbers` of a checkpoint, if they are for such a ladder, which must outlive it.
    ExchangeTally(const Ladder& ladder, std::span<const double> numbers);

    void add(const Attempt& attempt);
    [[nodiscard]] std::vector<double> numbers() const;

    /// For the log of this replica, once the attempt has been added. `time` is in ps.
    [[nodiscard]] std::string describe(const Attempt& attempt, double time, int replica) const;
    /// The closing statistics.
    [[nodiscard]] std::string describe() const;

private:
    [[nodiscard]] std::string describeNeighbours() const;

    const Ladder& ladder_;
    int size_ = ladder_.size();
    std::vector<double> attempts_{0, 0}; ///< at even and at odd multiples of the interval
    std::vector<double> probabilities_;  ///< summed, of each replica with the one before it
    std::vector<double> moves_;          ///< a row for the replica that gets a configuration, by its source
    std::vector<double> origins_;        ///< the replica in which each one's configuration began
};

} // namespace quadrille

#pragma once

#include "domdec/domain.h"
#include "dynamics/constraints/constraint_warning.h"
#include "dynamics/kernels/atom_groups.h"

#include <optional>

namespace quadrille {

/// For TimeStep::leastCosine.
inline constexpr float recordsNoTurn = -2;

/// The constraints that have turned further than lincs-warnangle. Kernels record them on the device, and the
/// host looks when it has to wait anyway. Those that find the records full in between are left out.
class TurnLog {
public:
    /// The domain must outlive it. `whole` is the topology of the whole system.
    TurnLog(Device& device, const Topology& whole, const Domain& domain);

    [[nodiscard]] Buffer<int>& count() { return count_; }
    [[nodiscard]] Buffer<Turn>& turns() { return turns_; }

    /// Before the first step of the atoms that the domain has now.
    void adopt();

    /// Forgets the steps from this one on, which are to be run again.
    void rewind(std::int64_t step);

    /// On the first rank, the warnings since the last call, which are all put down to `step` if that is
    /// given. After the first few steps that deserve one, only the 16th, the 32nd and so on get one. All
    /// ranks call it together. Waits for the device, if the system has such constraints.
    std::vector<ConstraintWarning> take(std::optional<std::int64_t> step = {});

private:
    void fetch();

    const Domain& domain_;
    Buffer<int> count_;              ///< one
    Buffer<Turn> turns_;             ///< empty if the system has no constraints for LINCS
    std::vector<int> globalNumbers_; ///< of the atoms that the device's records name; empty on one rank
    std::vector<Turn> fetched_;      ///< with global numbers
    std::uint64_t warnedStepCount_ = 0;
};

} // namespace quadrille

#pragma once

#include "comm/device_exchange.h"
#include "domdec/domain.h"
#include "nbnxm/nonbonded.h"

#include <optional>

namespace quadrille {

/// How the ranks have shared the pairs, on average over the searches.
struct HaloStatistics {
    double imbalance = 0;   ///< by how much the greatest counted work exceeds the mean, as a share of that
    double haloSlots = 0;   ///< of all ranks together
    int migrationCount = 0; ///< in all
};

/// Runs a Nonbonded on a domain, with halo clusters for the pairs that cross to other domains. The first
/// four calls are Nonbonded's own, which is all that they are on one rank. All ranks make them together.
class PairHalo {
public:
    PairHalo(Device& device, const Domain& domain, Nonbonded& nonbonded, std::int64_t firstStep);

    void search(Particles& particles, double radius);
    /// Also sends the positions on their way. `compute` must follow. The guard may be null.
    void follow(Particles& particles, const MoveGuard* guard = nullptr);
    void prune(double radius);
    /// The pairs at home are computed while the positions travel, and the others on the halo's stream.
    void compute(Particles& particles, PairOutputs outputs);

    /// Whether atoms should migrate before a search at this step. The ranks agree on it without asking.
    [[nodiscard]] bool wantsMigration(std::int64_t step) const;
    /// Takes on the domain's new atoms, at this step.
    void adopt(std::int64_t step);

    /// This rank's, as the last search counted it.
    [[nodiscard]] double work() const { return work_; }
    /// All ranks call it together.
    [[nodiscard]] HaloStatistics statistics() const;

private:
    void exchangeClusters(Particles& particles, double radius);

    Device& device_;
    const Domain& domain_;
    Nonbonded& nonbonded_;
    DeviceExchange descriptions_, positions_, forces_;
    std::optional<double> radiusToPrune_; ///< of the halo's rows, once their positions are here

    std::int64_t migrationStep_;
    int migrationCount_ = 0;
    double stray_ = 0, strayAllowed_ = 0; ///< nm, over all ranks
    bool isUneven_ = false;               ///< the work, and boundaries may move to mend that
    bool isFresh_ = true;                 ///< no search has followed the last migration yet

    double work_ = 0;
    std::int64_t searchCount_ = 0, workSum_ = 0, haloSlotSum_ = 0; ///< this rank's
    double greatestWorkSum_ = 0;
};

} // namespace quadrille

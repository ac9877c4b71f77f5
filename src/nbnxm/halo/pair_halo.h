#pragma once

#include "comm/device_exchange.h"
#include "domdec/domain.h"
#include "nbnxm/kernels/halo_atom.h"
#include "nbnxm/list/cluster_grid.h"

namespace quadrille {

/// How the ranks have shared the pairs, on average over the searches.
struct HaloStatistics {
    double imbalance = 0;   ///< by how much the greatest counted work exceeds the mean, as a share of that
    double haloSlots = 0;   ///< of all ranks together
    int migrationCount = 0; ///< in all
};

/// The clusters of other ranks that this rank's atoms meet, and the exchange of their positions and forces.
/// All ranks make each call together.
class PairHalo {
public:
    /// The arguments must outlive it.
    PairHalo(Device& device, const Domain& domain, ClusterGrid& grid, PairKernels& kernels,
             std::int64_t firstStep);

    /// Whether atoms should migrate before a search at this step. The ranks agree on it without asking.
    [[nodiscard]] bool wantsMigration(std::int64_t step) const;
    void noteMigration(std::int64_t step);
    /// This rank's, as the last search counted it.
    [[nodiscard]] double work() const { return work_; }
    [[nodiscard]] HaloStatistics statistics() const;

private:
    friend class Nonbonded;

    void adopt(const PairAtoms& atoms);
    /// Once the home clusters are formed. Returns how far any cluster reaches out of its domain, in nm.
    double exchangeClusters(Particles& particles, double radius);
    void countWork(std::int64_t listedPairs, int atomCount);
    void sendPositions();
    /// Computes the rows at home while the positions travel, and the halo's on its stream.
    void overlap(Particles& particles, const std::function<void(Rows)>& addRows);
    /// By slot of the halo.
    [[nodiscard]] const Buffer<HaloAtom>& atoms() const { return arrivals_; }

    Device& device_;
    const Domain& domain_;
    ClusterGrid& grid_;
    PairKernels& kernels_;
    Program program_;
    DeviceExchange descriptions_, positions_, forces_;

    int firstRemotePartner_ = 0, remotePartnerCount_ = 0, leavingSlots_ = 0, arrivingSlots_ = 0;
    Buffer<int> globalNumbers_, remotePartners_;
    Buffer<int> leaving_;                    ///< home clusters, which may repeat
    Buffer<HaloAtom> departures_, arrivals_; ///< these and the rest are by slot, cluster after cluster
    Buffer<Float4> packedPositions_;
    Buffer<FixedForce> takenForces_, returnedForces_;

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

#pragma once

#include "nbnxm/halo/halo_choice.h"
#include "nbnxm/halo/halo_end.h"
#include "nbnxm/halo/migration_rule.h"
#include "nbnxm/kernels/halo_atom.h"

namespace quadrille {

/// How the ranks have shared the pairs.
struct HaloStatistics {
    // On average over the searches.
    double imbalance = 0; ///< by how much the greatest counted work exceeds the mean, as a share of that
    double haloSlots = 0; ///< of all ranks together

    double usedSlots = 0;   ///< of those, in the last pruned lists
    int migrationCount = 0; ///< in all
};

/// The clusters of other ranks that this rank's atoms meet, and the exchange of their positions and forces.
/// All ranks make each call together.
class PairHalo {
public:
    /// The arguments must outlive it.
    PairHalo(Device& device, const Domain& domain, ClusterGrid& grid, PairKernels& kernels,
             const RunInput& input);

    /// Whether atoms should migrate before a search at this step. The ranks agree on it without asking.
    [[nodiscard]] bool wantsMigration(std::int64_t step) const { return migrations_.isDue(step); }
    void noteMigration(std::int64_t step) { migrations_.note(step); }
    /// This rank's, as the last search counted it.
    [[nodiscard]] double work() const { return work_; }
    [[nodiscard]] HaloStatistics statistics() const;

private:
    friend class Nonbonded;

    void adopt(const PairAtoms& atoms);
    /// Once the home clusters are formed, unless the search keeps its room: plans the messages.
    void plan(Particles& particles, double radius, bool sparesRoom);
    /// Then fills the halo's slots. Among peers it may be replayed.
    void exchangeClusters(Particles& particles);
    /// While that plan holds, no atom is further out of its domain, in nm.
    [[nodiscard]] double stray() const { return stray_; }
    [[nodiscard]] Region extent(double move) const { return choice_.extent(move); }
    void countWork(std::int64_t listedPairs, int atomCount);

    // In the order of a step. They work on the halo's stream, which the last one joins.
    void sendPositions(const ForceWork& work);
    /// Among peers, any rank's `staleListFault` or `fullListFault` comes with them.
    void receivePositions(Particles& particles);
    void sendForces(const PairList& list);
    void receiveForces(Particles& particles);

    /// By slot of the halo.
    [[nodiscard]] const Buffer<HaloAtom>& atoms() const { return arrivals_; }
    void setRoutes();

    Device& device_;
    const Domain& domain_;
    ClusterGrid& grid_;
    PairKernels& kernels_;
    Program program_;
    HaloChoice choice_;
    double stray_ = 0;
    DeviceExchange descriptions_, positions_, forces_;
    HaloEnd leaving_, arriving_; ///< home clusters, which may repeat; and those of the halo
    int leastUse_ = 0;           ///< of the clusters whose positions travel in this step
    bool mayNarrow_ = false;     ///< the messages still have clusters that the search found no use for

    int firstRemotePartner_ = 0, remotePartnerCount_ = 0;
    Buffer<int> globalNumbers_, remotePartners_;
    Buffer<HaloAtom> arrivals_;

    MigrationRule migrations_;
    double work_ = 0;
    std::int64_t searchCount_ = 0, workSum_ = 0, haloSlotSum_ = 0; ///< this rank's
    double greatestWorkSum_ = 0;
};

} // namespace quadrille

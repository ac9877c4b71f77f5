// The short-range nonbonded forces, on any device and any number of ranks.
#pragma once

#include "core/atom_lists.h"
#include "forces/provider.h"
#include "nbnxm/group_energies.h"
#include "nbnxm/halo/pair_halo.h"
#include "nbnxm/halo/stale_vote.h"
#include "nbnxm/list/list_watch.h"
#include "nbnxm/list/pair_search.h"
#include "nbnxm/pair_potentials.h"
#include "nbnxm/plan/list_plan.h"

namespace quadrille {

/// Its provider is a Nonbonded.
extern const ForceKind shortRangeForces;
/// The same for a calculator. It looks for charges that coincide in every computation, where dynamics does so
/// only on steps with energies.
extern const ForceKind checkedShortRangeForces;

/// The force on all the atoms that acted from one periodic image. With x the atoms' positions in the brick
/// [0, a.x) x [0, b.y) x [0, c.z) as of the last search, the virial is -1/2 (sum x (x) F + sum shift (x)
/// force).
struct ShiftForce {
    Vec3 shift; ///< nm
    Vec3 force; ///< kJ/mol/nm
};

/// Its owner gives it a plan, and says with each computation what is due for the lists. Where there are no
/// lists, as at the start and after a migration, it searches unasked. The owner must ask for a search after
/// moving an atom by a box vector.
class Nonbonded final : public ForceProvider {
public:
    /// The input's start gives the box, and the density that the grid is sized for.
    explicit Nonbonded(const ForceSetup& setup, bool alwaysChecks = false);

    /// After a new box, or a plan for another outer list, the next computation searches. Between searches the
    /// lists follow the box on the device by themselves.
    void setPlan(const ListPlan& plan);
    void followBox(const Box& box);
    [[nodiscard]] const ListPlan& plan() const { return plan_; }
    /// As `followBox` was last told.
    [[nodiscard]] const Box& box() const { return box_; }
    [[nodiscard]] bool hasLists() const { return isListed_; }

    /// What lists that miss no pair need for these positions, on any rank. Waits for the device. A GPU that
    /// is alone is otherwise never asked: it prunes when it must, and raises `staleListFault` for a search.
    [[nodiscard]] ListNeed need(Particles& particles);
    /// See ListWatch. It is the greatest of any rank.
    [[nodiscard]] double takeUsedLeeway();
    /// Spares such lists a search if atoms have been moved by box vectors.
    void unwrap(const Particles& particles) { grid_.unwrap(particles); }

    /// See ListWatch. A computation that `searchesIfDue`, and is not told to search, must follow a kernel
    /// that has called `watchAtom` for every atom.
    [[nodiscard]] WatchedAtoms watchedAtoms(const Particles& particles);
    [[nodiscard]] int takeSearchCount() { return watch_ ? watch_->takeSearchCount() : 0; }

    /// After each computation: whether an atom on some rank has outrun the plan, which voids the forces. A
    /// GPU that is alone is not asked, and nor are peers, as they stop by themselves with `staleListFault`.
    [[nodiscard]] bool areVoid(Particles& particles) { return takesVote() && vote_.finish(particles); }

    /// Whether the host has to wait within a computation even if it does not search, which rules out a
    /// replay.
    [[nodiscard]] bool needsHost() const { return halo_ && (needsHostToExchange_ || watch_); }

    /// What the launches of a search depend on, besides the plan.
    [[nodiscard]] Grid grid() const { return grid_.grid(); }
    /// No home atom is further out of the domain at a search, in nm.
    [[nodiscard]] float stray() const;

    /// The pairs of clusters that the outer list has room for. It never shrinks.
    [[nodiscard]] size_t listRoom() const { return list_.clusterPairs.size(); }

    /// Null on one rank.
    [[nodiscard]] PairHalo* halo() { return halo_ ? &*halo_ : nullptr; }

    // For diagnostics of a whole system. Those that return something wait for the device.

    /// From now on, shift forces are summed whenever energies are.
    void keepShiftForces(bool isOn = true);
    [[nodiscard]] std::vector<ShiftForce> shiftForces() const;
    /// The pairs that a computation evaluates, in range or not.
    [[nodiscard]] std::int64_t listedPairCount() const;
    /// Both lists, in atom numbers.
    [[nodiscard]] AtomLists lists() const;

private:
    void adopt() override;
    /// The system must have had charges from the start, and no energy groups.
    void recharge(const Box& box) override;
    void takeCharges(const Buffer<float>& charges) override;
    void arrange(ForceCall& call) override;
    void start(const ForceCall& call) override;
    void add(const ForceCall& call) override;
    void addPotentials(const Particles& particles, const PotentialSums& potentials) override;
    [[nodiscard]] std::optional<VirialPart> sums() const override;
    [[nodiscard]] std::vector<int> energySlots() const override;
    void report(const TotalValues& sums, const Box& box, PotentialEnergy& energy) override;

    void search(Particles& particles, const ForceWork& work);
    [[nodiscard]] bool followsFirst(const ForceCall& call) const;
    /// Of any atom between two searches, in nm, or else the forces are void.
    [[nodiscard]] double longestMove() const;
    void follow(Particles& particles, const ForceWork& work);
    void prune(Rows rows, const ForceWork& work);
    /// The reported energies are those of the input's split, and so need the pairs that another has no use
    /// for.
    [[nodiscard]] bool widensFor(const ForceWork& work) const
    {
        const NonbondedSettings& settings = input_.settings.nonbonded;
        return settings.split && settings.split->cutoff < settings.coulombCutoff && work.energies &&
               !work.skipsReport;
    }
    [[nodiscard]] PruningRadii pruningRadii(bool isWide) const;
    [[nodiscard]] float innerRadius() const { return static_cast<float>(plan_.innerRadius); }
    /// Whoever knows the need, as a minimiser does, may move the atoms in no steady direction.
    [[nodiscard]] bool anticipates(const ForceWork& work) const
    {
        return watch_ && !halo_ && !work.isNeedKnown;
    }
    [[nodiscard]] Pruning pruningAhead(const ForceWork& work, const Buffer<int>& isDue);
    void computeAhead(const ForceCall& call, PairOutputs outputs);
    [[nodiscard]] bool hasChargesOnDevice() const { return input_.settings.nonbonded.chargeBound > 0; }

    /// A GPU that is alone is given many steps at once, so the host can't ask it at each.
    [[nodiscard]] bool isLoneGpu() const { return device_.traits().backend != Backend::Host && !halo_; }
    [[nodiscard]] bool takesVote() const
    {
        return plan_.needsGuard() && (halo_ ? needsHostToExchange_ : !isLoneGpu());
    }
    /// Watched lists reach this much further, in nm, which outweighs all rounding of positions.
    [[nodiscard]] float slack() const;

    PairModel model_;
    ListPlan plan_;
    Box box_; ///< of the next search
    bool isListed_ = false;
    bool needsHostToExchange_ = exchangesNeedHost(device_, domain_.ranks());
    ClusterGrid grid_;
    PairSearch search_;
    PairList list_;
    std::unique_ptr<PairKernels> kernels_;
    PairOutputs withEnergies_ = PairOutputs::EnergiesAndVirial;
    Totals totals_;
    Buffer<int> always_;
    StaleVote vote_;
    std::optional<ListWatch> watch_; ///< if the lists must miss no pair
    std::optional<PairHalo> halo_;
    std::optional<GroupEnergies> groups_;      ///< if there are energy groups
    std::optional<PairPotentials> potentials_; ///< if the charges are variables
};

} // namespace quadrille

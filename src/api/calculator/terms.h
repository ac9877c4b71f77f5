// The pair forces and the mesh of one calculator, and the upkeep of its pair list.
#pragma once

#include "api/calculator/live_charges.h"
#include "api/calculator/tally.h"

namespace quadrille::api {

/// Built for one mesh, and for about one density. All ranks make each call together.
class Terms {
public:
    /// The input and the count must outlive it, but for the positions of `input.start`.
    /// Its atoms are copies of the first `atomsInCell`, which errors name.
    Terms(Device& device, const RunInput& input, const Communicator& ranks, int atomsInCell,
          std::int64_t& searchCount);

    /// Takes on the charges that the input has now. It must have had some when this was built.
    void recharge(const Box& box);

    /// From the transfer's arrays to its results. A bad position throws InputError, and an overlap
    /// SimulationError; after those two it may be used again. It returns false, and the results are void, if
    /// charges that went straight to the device are too unlike the input's. Wishes that do not wait get lists
    /// that `submit` can use.
    [[nodiscard]] bool compute(Transfer& transfer, const Cell& cell, const Wishes& wishes);

    /// The same without waiting, unless it returns false: the lists have to be sized
    /// for this box first. The transfer's report gets any fault.
    [[nodiscard]] bool submit(Transfer& transfer, const Cell& cell, const Wishes& wishes);
    /// Waits for what was submitted, and throws the error of its first fault.
    void settle(Transfer& transfer);

    /// Whether the atoms have come to have several times as many neighbours as at first.
    [[nodiscard]] bool isCrowded() const { return listRoom_ > 4 * firstListRoom_; }

    /// Of the last `compute`, in the box's axes.
    [[nodiscard]] PotentialEnergy energies() { return context_.forces.energy(box_, readings()); }

private:
    void setBox(const Box& box);
    /// The status of the forces.
    [[nodiscard]] Status attempt(Transfer& transfer, const Cell& cell, const Wishes& wishes);
    [[nodiscard]] bool isMeshCoarse(const Box& box) const;
    [[nodiscard]] double volumeOfFineMesh() const;
    void load(Transfer& transfer, const Cell& cell, bool wraps);
    /// All that can be replayed.
    void run(const Wishes& wishes, ForceWork work);
    [[nodiscard]] bool talliesFor(const Transfer& transfer) const;
    [[nodiscard]] bool usesLedger(const Wishes& wishes) const;
    [[nodiscard]] Readings readings() const;
    [[nodiscard]] std::string keyOf(const Wishes& wishes) const;
    [[nodiscard]] ResultSources sourcesOf(const Cell& cell, const Wishes& wishes) const;
    /// Waits for the device, and gives this rank's status. If no rank has a fault, `deliver` must follow.
    [[nodiscard]] Status finish(Transfer& transfer, const Cell& cell, const Wishes& wishes);
    void deliver(Transfer& transfer, const Cell& cell, const Wishes& wishes);

    /// The status of the forces, unless the lists have to be built again for them.
    std::optional<Status> computeWithOldLists(Transfer& transfer, const Cell& cell, const Wishes& wishes);
    void search(Transfer& transfer, const Cell& cell, const Wishes& wishes);
    [[nodiscard]] bool hasManyStrays(const Box& box) const;
    [[nodiscard]] ListPlan planFor(const Box& box) const;
    void throwIfFaulty(const Status& status);

    Context context_;
    Domain& domain_ = context_.domain;
    Particles& particles_ = context_.particles;
    std::optional<LiveCharges> charges_;
    std::optional<Tally> tally_;    ///< from the first call with totals that it `talliesFor` on
    std::optional<Ledger> ledger_;  ///< for direct calls on CUDA, which then wait only once
    std::vector<Int64> ledgerRows_; ///< if the last `compute` has used that
    Recordings recordings_{context_.device}, submissions_{context_.device, /*branches=*/true};
    Box box_;                         ///< that the device has
    std::optional<Box> boxOfReserve_; ///< for which the lists have room to renew themselves

    bool isListed_ = false;
    bool hasLessRoom_ = false, hasOverflowed_ = false; ///< the mesh's sums: see `isMeshCoarse`
    int atomsInCell_;
    std::int64_t& searchCount_;
    std::int64_t callCount_ = 0, callOfSearch_ = 0;
    std::int64_t singleUses_ = 0; ///< how many lists in a row have served one call only
    std::int64_t rechargeCount_ = 0;
    std::int64_t listRoom_ = 0, firstListRoom_ = 0; ///< on all ranks
};

} // namespace quadrille::api

// The pair forces and the mesh of one calculator, and the upkeep of its pair list.
#pragma once

#include "api/transfer.h"
#include "context/context.h"

namespace quadrille::api {

/// Built for one mesh, and for about one density. All ranks make each call together.
class Terms {
public:
    /// The input and the count must outlive it, but for the positions of `input.start`.
    Terms(Device& device, const RunInput& input, const Communicator& ranks, std::int64_t& searchCount);

    /// Takes on the charges that the input has now. It must have had some when this was built.
    void recharge(const Box& box);

    /// From the transfer's positions to its forces. A bad position throws InputError, and an overlap
    /// SimulationError; after those two it may be used again.
    void compute(Transfer& transfer, const Cell& cell, bool wantsEnergies);

    /// Of the last `compute`, in the box's axes.
    [[nodiscard]] PotentialEnergy energies() { return context_.forces.energy(box_); }

private:
    /// The status of the forces, unless the lists have to be built again for them.
    std::optional<Status> computeWithOldLists(Transfer& transfer, const Cell& cell, bool wantsEnergies);
    void search(Transfer& transfer, const Cell& cell);
    [[nodiscard]] bool hasManyStrays(const Box& box) const;
    [[nodiscard]] ListPlan planFor(const Box& box) const;
    void throwIfFaulty(const Status& status);

    Context context_;
    Domain& domain_ = context_.domain;
    Particles& particles_ = context_.particles;
    Recordings recordings_{context_.device};
    Box box_; ///< that the device has

    bool isListed_ = false;
    std::int64_t& searchCount_;
    std::int64_t callCount_ = 0, callOfSearch_ = 0;
    std::int64_t singleUses_ = 0; ///< how many lists in a row have served one call only
    std::int64_t rechargeCount_ = 0;
};

} // namespace quadrille::api

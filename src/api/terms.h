// The pair forces and the mesh of one calculator, and the upkeep of its pair list.
#pragma once

#include "api/transfer.h"
#include "ewald/mesh.h"
#include "nbnxm/halo/pair_halo.h"

namespace quadrille::api {

/// In kJ/mol, of the whole system.
struct TermEnergies {
    double ljReal = 0, ljMesh = 0, coulombReal = 0, coulombMesh = 0;
    Tensor virial;
};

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
    [[nodiscard]] TermEnergies energies() const;

private:
    /// The status of the forces, unless the lists have to be built again for them.
    std::optional<Status> computeWithOldLists(Transfer& transfer, const Cell& cell, bool wantsEnergies);
    void search(Transfer& transfer, const Cell& cell);
    [[nodiscard]] bool hasManyStrays(const Box& box) const;
    void chooseRadii(const Box& box);

    enum class Pruning { Never, Always, IfNeeded };
    void addUp(Pruning pruning, bool wantsEnergies);

    void clearStatus();
    void throwIfFaulty(const Status& status);

    Device& device_;
    Recordings recordings_{device_};
    const RunInput& input_;
    Domain domain_;
    Particles particles_;
    Nonbonded nonbonded_;
    PairHalo pairs_;
    std::optional<Mesh> mesh_;
    Box box_; ///< that the device has

    bool isListed_ = false;
    double innerRadius_ = 0, outerRadius_ = 0; ///< nm
    std::int64_t& searchCount_;
    std::int64_t callCount_ = 0, callOfSearch_ = 0;
    std::int64_t singleUses_ = 0; ///< how many lists in a row have served one call only
    std::int64_t rechargeCount_ = 0;
};

} // namespace quadrille::api

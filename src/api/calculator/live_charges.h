// A calculator's charges as variables: on the device, with the energy's slope by each.
#pragma once

#include "api/calculator/transfer.h"
#include "context/context.h"

namespace quadrille::api {

/// For a context whose settings have `listsAllAtoms`.
class LiveCharges {
public:
    explicit LiveCharges(Context& context);

    /// Takes on the domain's atoms, and the charges that the input has now.
    void adopt();

    /// Those of a direct call. If it is to `measure` them, `suitPlan` may follow.
    void load(Transfer& transfer, bool measures);
    /// Hands them to the providers. It may be replayed.
    void share() { context_.forces.takeCharges(charges_); }
    /// Whether the input's, for which the mesh was planned, are much like them.
    [[nodiscard]] bool suitPlan(const Readings& readings) const;
    [[nodiscard]] const Totals& moments() const { return moments_; }

    /// After a computation with `potentials`. It may be replayed.
    void sumPotentials();
    /// This rank's part, by the atoms of the whole system.
    [[nodiscard]] const Buffer<Int64>& potentials() const { return potentials_; }

private:
    Context& context_;
    Buffer<float> charges_{context_.device, 0};
    Buffer<int> numbers_{context_.device, 0};
    Buffer<Int64> potentials_;
    Totals moments_{context_.device, chargeSlotCount, "the charges"};
    double plannedSquares_ = 0, plannedFourths_ = 0; ///< in the units of those
};

} // namespace quadrille::api

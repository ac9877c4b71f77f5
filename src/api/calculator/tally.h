// The total energy and the virial of a calculator, as its caller gets them.
#pragma once

#include "api/calculator/cell.h"
#include "api/kernels/caller_arrays.h"
#include "forces/force_set.h"

namespace quadrille::api {

using CallTotals = std::array<double, callTotalCount>;

/// From an energy in the box's axes.
CallTotals totalsOf(const PotentialEnergy& energy, const Cell& cell);

/// Adds up the providers' sums without the host. It is for CUDA and the host's own threads.
class Tally {
public:
    Tally(Device& device, ForceSet& forces);

    /// After a computation with energies. It may be replayed.
    void sum(Particles& particles);
    /// Fills in the fields that `callTotal` reads.
    void describe(const Cell& cell, ResultSources& sources) const;

private:
    ForceSet& forces_;
    Program program_;
    Buffer<TallyTerm> terms_;
};

} // namespace quadrille::api

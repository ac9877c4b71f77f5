#pragma once

#include "forces/force_set.h"
#include "nbnxm/nonbonded.h"

namespace quadrille {

/// Every kind of force that an input may have.
ForceKinds allForces();

/// One system's atoms on a device, and the forces on them. Dynamics, the minimiser, reruns, the diagnostics
/// and the library's calculator all work on one of these. All ranks make each call together.
struct Context {
    /// The device and the input must outlive it. The first kind is `shortRangeForces`. Throws InputError
    /// for a start that is not finite.
    Context(Device& device, const RunInput& input, const Decomposition& decomposition = {},
            ForceKinds kinds = allForces(), const ForceLinks& links = {});
    Context(const Context&) = delete;

    /// Takes on the atoms of the first rank's frame, of which the others have an outline. The lists are told
    /// of its box apart.
    void load(const Frame& frame);

    /// Whether atoms should migrate before a search at this step.
    [[nodiscard]] bool wantsMigration(std::int64_t step) const
    {
        return pairs.halo() != nullptr && pairs.halo()->wantsMigration(step);
    }
    /// Hands each atom, with its values in `carried`, to the domain that it is now in.
    void migrate(std::int64_t step, std::span<Buffer<Float4>* const> carried = {});

    Device& device;
    const RunInput& input; ///< of the whole system; on all ranks but the first it may be an outline
    ForceKinds kinds;
    Domain domain;
    Particles particles;
    ForceSet forces;
    Nonbonded& pairs;
};

} // namespace quadrille

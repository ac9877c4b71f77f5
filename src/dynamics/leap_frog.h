#pragma once

#include "domdec/domain.h"
#include "dynamics/kernels/lincs.h"
#include "dynamics/kernels/settle.h"
#include "dynamics/lincs_network.h"
#include "dynamics/pinned_waters.h"
#include "dynamics/turn_log.h"

#include <optional>

namespace quadrille {

/// What one call of LeapFrog::advance does besides moving the atoms.
struct LeapFrogPass {
    bool isOddStep = false; ///< serves stepOfFault and wasMovedIn
    bool countsStep = true;
    /// For atoms that are frozen along some axes only: whether to note their places first and clear their
    /// motion along those axes, and whether to undo afterwards what constraints have done along them.
    bool holdsBefore = true, holdsAfter = true;
};

/// Moves atoms under their forces and constraints, and counts the step.
class LeapFrog {
public:
    /// For the atoms that the domain has now. The log must outlive it.
    LeapFrog(Device& device, Domain& domain, TurnLog& turnLog);

    /// The constraint virial goes into `totals`.
    void advance(Particles& particles, Buffer<Float4>& velocities, Totals& totals, Stride stride,
                 LeapFrogPass pass);

    /// Moves each atom by box vectors into the brick [0, a.x) x [0, b.y) x [0, c.z). With `keepsFrozen`, not
    /// along the axes that its `traits` say are frozen.
    void wrap(Particles& particles, const Buffer<int>& traits, bool keepsFrozen) const;

private:
    struct Tables;
    LeapFrog(Device& device, Domain& domain, TurnLog& turnLog, const Tables& tables);

    Domain* domain_;
    TurnLog* turnLog_;
    Program program_;
    GroupRanges ranges_;
    Buffer<Int4> members_;
    Buffer<int> shapeOf_;
    Buffer<StarShape> starShapes_;
    Buffer<WaterShape> waterShapes_;
    Buffer<int> looseAtoms_;
    Buffer<HeldAtom> heldAtoms_;
    Buffer<Link> noLinks_;
    std::optional<LincsNetwork> network_;
    std::optional<PinnedWaters> pinnedWaters_;
};

/// The step during which the first fault was raised.
std::int64_t stepOfFault(const Status& status);

/// Whether the atom moved in this step, which is the last that ran, and may have met a fault.
bool wasMovedIn(std::int64_t step, Float4 position);

} // namespace quadrille

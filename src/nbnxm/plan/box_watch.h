#pragma once

#include "nbnxm/plan/list_plan.h"

namespace quadrille {

/// Throws SimulationError if a barostat has made the box of this step too small for the cut-off.
void checkBoxHolds(const Box& box, double cutoff, std::int64_t step);

/// Keeps the pair list as accurate as it was planned to be, while a barostat changes the box.
class BoxWatch {
public:
    /// `plan` is for the input's own box. The input and `seen` must outlive it.
    BoxWatch(const RunInput& input, DeviceTraits device, const ListPlan& plan, int rankCount,
             const SeenMotion& seen);

    /// After `seen` has changed.
    const ListPlan& replan();

    /// The plan for a search in this box. It stays the same through the fluctuations of an equilibrium.
    ListPlan planFor(const Box& box, std::int64_t step);

private:
    const RunInput& input_;
    DeviceTraits device_;
    int rankCount_;
    const SeenMotion& seen_;
    ListPlan plan_;
    Box plannedBox_, lastBox_;
    std::int64_t lastStep_;    ///< that had `lastBox_`
    double shrinkPerStep_ = 0; ///< relative, of the side that shrank most on the way there
};

} // namespace quadrille

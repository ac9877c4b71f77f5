#pragma once

#include "dynamics/coupling/kinetics.h"
#include "dynamics/kernels/group_motion.h"

namespace quadrille {

/// What comm-mode = Angular and Linear-acceleration-correction add to Linear. Its sums are the last of the
/// Kinetics.
class GroupMotion {
public:
    static int slotCount(const RunSettings& settings)
    {
        const bool isNeeded = settings.comRemovalInterval > 0 && settings.comMode != ComMode::Linear;
        return isNeeded ? groupMotionSlots * settings.comGroupCount : 0;
    }

    /// The arguments must outlive it.
    GroupMotion(const RunSettings& settings, const Domain& domain, Particles& particles, Kinetics& kinetics)
        : settings_(settings), domain_(domain), particles_(particles), kinetics_(kinetics)
    {
    }

    /// Within Kinetics::measure.
    void measure(const Buffer<Float4>& velocities)
    {
        program_.launch(NAMED(sumGroupMotion), domain_.topology().homeCount(), firstSlot_,
                        settings_.comGroupCount, kinetics_.traits(), particles_.positions, velocities,
                        particles_.box, kinetics_.totals().buffer(), particles_.status);
    }

    /// `hasDrifted` says that the groups have moved since they were last stopped. Their mean velocity has
    /// then grown steadily from zero.
    void undo(Buffer<Float4>& velocities, bool hasDrifted)
    {
        const bool turns = settings_.comMode == ComMode::Angular;
        if (!turns && !hasDrifted) return;
        const double lag = turns ? 0 : settings_.comRemovalInterval * settings_.timeStep / 2;
        program_.launch(NAMED(undoGroupMotion), particles_.count(), firstSlot_, settings_.comGroupCount,
                        static_cast<float>(lag), kinetics_.traits(), kinetics_.tallies(),
                        particles_.positions, velocities, particles_.box, particles_.status);
    }

private:
    const RunSettings& settings_;
    const Domain& domain_;
    Particles& particles_;
    Kinetics& kinetics_;
    Program program_{particles_.positions.device(), "dynamics/kernels/group_motion.h"};
    int firstSlot_ = static_cast<int>(kinetics_.tallies().size()) - slotCount(settings_);
};

} // namespace quadrille

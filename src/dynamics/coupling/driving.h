#pragma once

#include "core/molecules.h"
#include "dynamics/coupling/kinetics.h"
#include "dynamics/kernels/driving.h"
#include "gpu_utils/forecast.h"

namespace quadrille {

/// Drives a flow, and tells the atoms' heat from it. For cos-acceleration see Hess, J. Chem. Phys. 116, 209
/// (2002). Under deform the box moves and no atom follows, so the images of an atom differ in velocity.
class Driving {
public:
    static bool hasFlow(const DrivingSettings& own) { return own.cosineAcceleration != 0 || own.deforms(); }
    static bool isIn(const DrivingSettings& own) { return hasFlow(own) || !own.accelerations.empty(); }

    /// The arguments must outlive it.
    Driving(const RunInput& input, const Domain& domain, Particles& particles, Buffer<Float4>& velocities,
            Kinetics& kinetics);

    /// Takes on the domain's new atoms.
    void adopt();

    /// Adds to the forces, once they have been written and their virial has been summed.
    void accelerate();

    /// Adds the flow to the velocities, times a sign.
    void addFlow(float sign);

    /// Gives the velocities that Kinetics::measure is to have.
    const Buffer<Float4>& beginMeasurement();
    void endMeasurement(bool renewsCosine);

    /// These three are for deform alone. For the first, see Forecast::prepare.
    void prepare(std::int64_t first, std::int64_t end);
    void moveBox();
    /// Constraints subtract velocities, so the atoms that they join go to one image. With `intoBox`, it has
    /// their first in the brick, except along frozen axes. All ranks wait for the device.
    void wrap(bool intoBox);

    /// One of each. The flow, in nm/ps, is the drift against deform's, with the cosine's amplitude in w.
    [[nodiscard]] const Buffer<PeriodicBox>& lastBox() const { return lastBox_; }
    [[nodiscard]] const Buffer<Float4>& flow() const { return flow_; }

    void save(ForceHistory& history) const;
    void resume(const ForceHistory& history);

private:
    [[nodiscard]] int homeCount() const { return domain_.topology().homeCount(); }

    const RunInput& input_;
    const DrivingSettings& own_ = input_.settings.driving;
    const Domain& domain_;
    Particles& particles_;
    Buffer<Float4>& velocities_;
    Kinetics& kinetics_;
    Drive drive_{};
    std::vector<Branch> walk_; ///< along the constraints, on the first rank
    bool hasFlow_ = hasFlow(own_);
    Program program_{velocities_.device(), "dynamics/kernels/driving.h"};
    Buffer<Float4> byAtom_{velocities_.device(), 0}; ///< the accelerations of groups, or else scratch
    Buffer<Float4> flow_{velocities_.device(), 1};
    Forecast<PeriodicBox> moves_{velocities_.device(), 1, 0, 1};
    Buffer<PeriodicBox> lastBox_{velocities_.device(), 1};
};

} // namespace quadrille

#pragma once

#include "domdec/domain.h"
#include "gpu_utils/program.h"
#include "gpu_utils/totals.h"

namespace quadrille {

/// Tells whether the atoms are hotter than their pair list was planned for, and how hot they are.
class Thermometer {
public:
    /// Of a temperature that counts as the same, for a plan.
    static constexpr double tolerance = 1.1;

    struct Reading {
        /// K, with the energy of any flow. Where some parts are hotter, each counts by the energy that it
        /// holds.
        double temperature = 0;
        double topSpeed = 0; ///< nm/ps, of the atoms that are too fast for it; or zero
    };

    /// The arguments must outlive it. The velocities are as Integrator has them.
    Thermometer(const Domain& domain, const Buffer<Float4>& velocities);

    /// Takes on the domain's new atoms.
    void adopt();

    /// Raises `staleListFault` if the home atoms are hotter than `temperature`, in K, by more than the
    /// tolerance and chance explain, or if one of them is far too fast for it. It does not wait.
    void check(Particles& particles, double temperature);

    /// Of the whole system. No atom counts as too fast that isn't so for `leastTemperature`. All ranks call
    /// it together, and it waits for the device.
    [[nodiscard]] Reading read(double leastTemperature) const;

private:
    const Domain& domain_;
    const Buffer<Float4>& velocities_;
    Program program_;
    Totals sums_;
    std::int64_t degreesOfFreedom_ = 0; ///< of the home atoms
};

} // namespace quadrille

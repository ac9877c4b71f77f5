#pragma once

#include "dynamics/forecast.h"
#include "dynamics/kinetics.h"
#include "dynamics/leap_frog.h"

namespace quadrille {

/// The `sd` integrator: leap-frog, with an impulse of friction and noise half way through each drift.
/// Goga, Rzepiela, de Vries, Marrink and Berendsen, J. Chem. Theory Comput. 8, 3637 (2012).
class Langevin {
public:
    /// The settings must outlive it.
    Langevin(Device& device, const RunSettings& settings, const Topology& share);

    void adopt(const Topology& share);

    /// See Forecast::prepare.
    void prepare(std::int64_t first, std::int64_t end);

    /// In place of LeapFrog::advance. It uses up the forces.
    void advance(LeapFrog& leapFrog, Particles& particles, Buffer<Float4>& velocities, Kinetics& kinetics,
                 Stride stride, bool isOddStep);

private:
    const RunSettings& settings_;
    Program program_;
    Forecast<Float2> forecast_;
    Buffer<int> globalNumbers_;
    Buffer<Float4> saved_;
};

} // namespace quadrille

#pragma once

#include "dynamics/kernels/rescaling.h"
#include "dynamics/kinetics.h"

namespace quadrille {

/// Stochastic velocity rescaling: Bussi, Donadio and Parrinello, J. Chem. Phys. 126, 014101 (2007).
/// The host draws the noise ahead of time and a kernel turns it into scale factors, so neither waits.
class Thermostat {
public:
    /// The most steps that one call of `prepare` is sure to cover.
    static constexpr int lookAhead = 128;

    Thermostat(Device& device, const RunSettings& settings);

    /// Takes on a rank's atoms. It must precede the first step.
    void adopt(const Topology& share);

    /// One step after each multiple of nsttcouple, as in GROMACS.
    [[nodiscard]] bool actsAt(std::int64_t step) const { return (step - 1) % settings_.interval == 0; }

    /// Readies the noise for the steps from `first` up to `end`, which must not precede those of the last
    /// call.
    void prepare(std::int64_t first, std::int64_t end);

    /// Scales each group's velocities, given the kinetic energies that were last measured.
    void rescale(const Particles& particles, Buffer<Float4>& velocities, Kinetics& kinetics);

private:
    ThermostatSettings settings_;
    double period_; ///< ps between rescalings
    Program program_;
    Buffer<int> groupOfAtom_;
    Buffer<Rescaling> rescalings_;
    Buffer<float> scales_;
    std::int64_t preparedUntil_ = 0; ///< a step
};

} // namespace quadrille

#pragma once

#include "core/run_state.h"
#include "dynamics/coupling/kinetics.h"
#include "dynamics/kernels/rescaling.h"
#include "gpu_utils/forecast.h"

namespace quadrille {

/// Any ThermostatKind, on each temperature group:
///  - Bussi, Donadio and Parrinello, J. Chem. Phys. 126, 014101 (2007);
///  - Berendsen, Postma, van Gunsteren, DiNola and Haak, J. Chem. Phys. 81, 3684 (1984);
///  - Hoover, Phys. Rev. A 31, 1695 (1985).
class Thermostat {
public:
    /// The settings must outlive it.
    Thermostat(Device& device, const RunSettings& settings);

    /// One step after each multiple of nsttcouple, as in GROMACS.
    [[nodiscard]] bool actsAt(std::int64_t step) const { return forecast_.actsAt(step); }

    /// See Forecast::prepare.
    void prepare(std::int64_t first, std::int64_t end);

    /// Scales each group's velocities, given the kinetic energies that were last measured. The kick of these
    /// forces must follow.
    void rescale(const Particles& particles, Buffer<Float4>& velocities, const Kinetics& kinetics);

    /// What it adds to the conserved energy after this step, in kJ/mol.
    [[nodiscard]] double energy(std::int64_t step, std::span<const Bath> baths) const;

    /// By group, as its last act left them.
    [[nodiscard]] const Buffer<Bath>& baths() const { return baths_; }

    /// They touch only the thermostat's own fields.
    void save(CouplingState& state) const;
    void resume(const CouplingState& state);

private:
    [[nodiscard]] Rescaling rescalingAt(std::int64_t step, int bath) const;
    /// Nose-Hoover's, in K ps^2; zero for a group that is not coupled.
    [[nodiscard]] double massOf(const TemperatureGroup& group) const;

    const RunSettings& settings_;
    double period_; ///< ps between acts
    BathRule rule_;
    Program program_;
    Forecast<Rescaling> forecast_;
    Buffer<Bath> baths_;
};

} // namespace quadrille

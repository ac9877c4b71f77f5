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

    /// As in GROMACS, one step after each multiple of nsttcouple, or under md-vv at the multiple.
    [[nodiscard]] bool actsAt(std::int64_t step) const { return forecast_.actsAt(step); }
    /// A Nose-Hoover chain acts for the second half of its period in the next step.
    [[nodiscard]] bool closesAt(std::int64_t step) const
    {
        return isOnStep() && rule_.isNoseHoover != 0 && actsAt(step - 1) && step != settings_.firstStep;
    }

    /// See Forecast::prepare.
    void prepare(std::int64_t first, std::int64_t end);
    void forgetForecast() { forecast_.forget(); }

    /// Scales each group's velocities, given the kinetic energies that were last measured. The kick of these
    /// forces must follow.
    void rescale(const Particles& particles, Buffer<Float4>& velocities, const Kinetics& kinetics);

    /// The same for md-vv. The velocities `onStep` are scaled as the step's frame has them.
    void rescaleOnStep(const Particles& particles, Buffer<Float4>& velocities, Buffer<Float4>& onStep,
                       const Kinetics& kinetics, bool closes, bool opens);

    /// What it adds to the conserved energy after this step, in kJ/mol.
    [[nodiscard]] double energy(std::int64_t step, std::span<const Bath> baths) const;

    /// For each link of a chain, by group, as its last act left them.
    [[nodiscard]] const Buffer<Bath>& baths() const { return baths_; }
    /// Under md-vv, as they were at the frame of the last step that it acted in.
    [[nodiscard]] const Buffer<Bath>& bathsOnStep() const { return shown_; }

    /// They touch only the thermostat's own fields.
    void save(CouplingState& state) const;
    void resume(const CouplingState& state);

private:
    [[nodiscard]] bool isOnStep() const { return settings_.integrator == IntegratorKind::VelocityVerlet; }
    void scale(const Particles& particles, Buffer<Float4>& velocities, const Kinetics& kinetics,
               const Buffer<Bath>& baths) const;
    [[nodiscard]] Rescaling rescalingAt(std::int64_t step, int bath) const;
    /// Nose-Hoover's, in K ps^2; zero for a group that is not coupled.
    [[nodiscard]] double massOf(const TemperatureGroup& group) const;

    const RunSettings& settings_;
    double period_; ///< ps between acts
    BathRule rule_;
    Program program_;
    Forecast<Rescaling> forecast_;
    Buffer<Bath> baths_, shown_;
};

} // namespace quadrille

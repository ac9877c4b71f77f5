#pragma once

#include "core/run_state.h"
#include "dynamics/coupling/kinetics.h"
#include "dynamics/kernels/barostat_state.h"
#include "gpu_utils/forecast.h"

namespace quadrille {

/// What a barostat adds to the observables of a step.
struct BoxMotion {
    Box box;           ///< in which the step's forces were computed
    Vec3 growth;       ///< nm/ps: Parrinello-Rahman's box velocity along each axis
    Vec3 leanGrowth;   ///< the same of b.x, c.x and c.y
    double energy = 0; ///< kJ/mol, its part of the conserved energy
};

/// Any BarostatKind, wholly on the device:
///  - Berendsen, Postma, van Gunsteren, DiNola and Haak, J. Chem. Phys. 81, 3684 (1984);
///  - Bernetti and Bussi, J. Chem. Phys. 153, 114107 (2020);
///  - Parrinello and Rahman, J. Appl. Phys. 52, 7182 (1981).
class Barostat {
public:
    /// The settings must outlive it. `box` is the first. See VirialSources::uniform.
    Barostat(Device& device, const RunSettings& settings, const Box& box, double uniformVirial);

    /// As in GROMACS, it samples the pressure at each multiple of nstpcouple. Parrinello-Rahman moves the box
    /// one step later, and the others at once.
    [[nodiscard]] bool samplesAt(std::int64_t step) const { return step % rule_.interval == 0; }
    [[nodiscard]] bool movesAt(std::int64_t step) const { return noises_.actsAt(step); }

    /// See Forecast::prepare.
    void prepare(std::int64_t first, std::int64_t end);
    void forgetForecast() { noises_.forget(); }

    /// In a step that moves the box, before the atoms move.
    void beginMove(Particles& particles, Buffer<Float4>& velocities, const Kinetics& kinetics);

    /// After they have. To sample, `kinetics` must have measured this step, with its virial, and the last.
    void finishStep(Particles& particles, Buffer<Float4>& velocities, const Kinetics& kinetics, bool samples,
                    bool moves);

    /// Right after this step. Waits for the device.
    [[nodiscard]] BoxMotion motion(const Particles& particles, std::int64_t step,
                                   const Readings& readings) const;
    [[nodiscard]] const Buffer<BarostatState>& state() const { return state_; }

    /// They touch only the barostat's own fields.
    void save(CouplingState& saved, const Box& box) const;
    void resume(const CouplingState& saved, const Box& box);

private:
    [[nodiscard]] bool hasMass() const { return rule_.kind == parrinelloRahmanRule; }
    [[nodiscard]] Float2 noiseAt(std::int64_t step) const;

    const RunSettings& settings_;
    BarostatRule rule_;
    Program program_;
    Forecast<Float2> noises_;     ///< in the xy plane, and along z
    Buffer<BarostatState> state_; ///< one
};

} // namespace quadrille

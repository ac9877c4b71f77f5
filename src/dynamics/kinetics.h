#pragma once

#include "domdec/domain.h"
#include "dynamics/kernels/tally.h"
#include "gpu_utils/particles.h"
#include "gpu_utils/program.h"
#include "gpu_utils/totals.h"

namespace quadrille {

/// What the integrator adds to the observables of a step. In kJ/mol.
struct KineticEnergies {
    std::vector<Tensor> byGroup; ///< m v (x) v / 2 of each temperature group: the mean of two half steps
    Tensor constraintVirial;
    double heat = 0; ///< what the thermostat has added since the start
};

/// Measures kinetic energy and momentum. The results stay on the device, for later kernels to use.
class Kinetics {
public:
    Kinetics(Device& device, const RunInput& input, const Domain& domain);

    /// Takes on the domain's new atoms.
    void adopt();

    /// Also closes the sums that other kernels have added to `totals()`, and sums them over the ranks.
    void measure(Particles& particles, const Buffer<Float4>& velocities);

    /// Subtracts the mean velocity that was last measured.
    void removeComMotion(const Particles& particles, Buffer<Float4>& velocities) const;

    /// From the last two measurements. Waits for the device.
    [[nodiscard]] KineticEnergies read() const;

    /// Both have the slots of kernels/tally.h.
    [[nodiscard]] Totals& totals() { return totals_; }
    [[nodiscard]] const Buffer<Tally>& tallies() const { return tallies_; }

private:
    void poolTallies();

    const RunInput& input_;
    const Domain& domain_;
    Program program_;
    int groupCount_;
    double totalMass_ = 0; ///< u
    Buffer<AtomRun> runs_;
    Totals totals_;
    Buffer<Tally> tallies_;
};

} // namespace quadrille

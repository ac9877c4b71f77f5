#pragma once

#include "comm/device_exchange.h"
#include "core/run_state.h"
#include "domdec/domain.h"
#include "dynamics/coupling/perturbed_masses.h"
#include "dynamics/kernels/tally.h"
#include "gpu_utils/ledger.h"
#include "gpu_utils/particles.h"
#include "gpu_utils/program.h"
#include "gpu_utils/totals.h"

namespace quadrille {

/// What the integrator adds to the observables of a step. In kJ/mol.
struct KineticEnergies {
    std::vector<Tensor> byGroup; ///< m v (x) v / 2 of each temperature group: the mean of two half steps
    Tensor constraintVirial;
    double squaredDeviations = 0; ///< of the constraints from their lengths; relative, and so without a unit
    double byMassLambda = 0;      ///< the derivative of the kinetic energy
    double byBondedLambda =
        0; ///< the work of the constraints as they go from their lengths in A to those in B
};

/// Without the kinetic energies, from totals with the slots of kernels/tally.h.
KineticEnergies constraintSumsOf(const TotalValues& totals);

/// Measures kinetic energy and momentum. The results stay on the device, for later kernels to use.
class Kinetics {
public:
    Kinetics(Device& device, const RunInput& input, const Domain& domain);

    /// Takes on the domain's new atoms.
    void adopt();

    /// Null if no mass is perturbed.
    [[nodiscard]] PerturbedMasses* perturbedMasses() { return masses_ ? &*masses_ : nullptr; }
    void followMasses(const Particles& particles, Buffer<Float4>& velocities)
    {
        if (masses_) masses_->follow(particles, velocities, inverseGroupMasses_);
    }
    /// Of the whole system, in u.
    [[nodiscard]] double massAt(std::int64_t step) const
    {
        return mass_ + (masses_ ? masses_->gainAt(step) : 0);
    }

    /// Brings the virial of the forces into the next measurement.
    void addVirial(Particles& particles, std::span<const VirialPart> parts);

    /// Also closes the sums that other kernels have added to `totals()`, and sums them over the ranks.
    /// `addOthers` may launch the last of those, which then run while the velocities are summed.
    void measure(
        Particles& particles, const Buffer<Float4>& velocities,
        const std::function<void()>& addOthers = [] {});

    /// Lets the velocities of the last measurement but one stand for those of the last too.
    void restore(const Particles& particles);

    /// Subtracts from each centre-of-mass group the mean velocity that was last measured.
    void removeComMotion(const Particles& particles, Buffer<Float4>& velocities) const;

    /// From the last two measurements. Waits for the device.
    [[nodiscard]] KineticEnergies read(const Readings& readings) const;

    /// The kinetic energy of each temperature group at the last measurement. They wait for the device.
    void saveHalfStep(CouplingState& state) const;
    void resumeHalfStep(const CouplingState& state);

    /// Both have the slots of kernels/tally.h.
    [[nodiscard]] Totals& totals() { return totals_; }
    [[nodiscard]] Buffer<Tally>& tallies() { return tallies_; }
    [[nodiscard]] const Buffer<Tally>& tallies() const { return tallies_; }

    /// By atom: see kernels/atom_traits.h.
    [[nodiscard]] const Buffer<int>& traits() const { return traits_; }
    [[nodiscard]] int bathCount() const { return bathCount_; }

private:
    void poolAmongPeers(Particles& particles);
    void poolOnHost();

    const RunInput& input_;
    const Domain& domain_;
    Program program_;
    int bathCount_;
    Buffer<float> inverseGroupMasses_; ///< 1/u, by centre-of-mass group; zero for the atoms that are in none
    Buffer<int> traits_;
    Buffer<AtomRun> runs_;
    Buffer<Tally> tallies_;
    Totals totals_;
    std::optional<DeviceExchange> amongPeers_; ///< if all ranks are peers
    std::optional<PerturbedMasses> masses_;
    double mass_ = input_.topology.mass();
};

} // namespace quadrille

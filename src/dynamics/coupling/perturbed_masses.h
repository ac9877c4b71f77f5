#pragma once

#include "domdec/domain.h"
#include "dynamics/kernels/perturbed_masses.h"
#include "gpu_utils/lambda_forecast.h"
#include "gpu_utils/program.h"
#include "gpu_utils/totals.h"

namespace quadrille {

/// The masses that differ between the states A and B.
class PerturbedMasses {
public:
    PerturbedMasses(Device& device, const RunInput& input, const Domain& domain);

    void adopt();

    /// If lambda moves, this gives the home atoms and the centre-of-mass groups the masses of the present
    /// step.
    void follow(const Particles& particles, Buffer<Float4>& velocities,
                Buffer<float>& inverseGroupMasses) const;

    /// Adds to `massSlopeSlot`.
    void measure(const Buffer<Float4>& velocities, Totals& totals) const;

    /// In u: how much the whole system weighs beyond what the input has.
    [[nodiscard]] double gainAt(std::int64_t step) const;

    [[nodiscard]] LambdaForecast& lambdas() { return lambdas_; }

private:
    const RunSettings& settings_;
    const Domain& domain_;
    Program program_;
    LambdaForecast lambdas_;
    double massOfInput_; ///< u
    std::vector<std::array<double, 2>>
        ofGroups_;                 ///< in A and B; the last group has the atoms that are in none
    Buffer<PerturbedMass> masses_; ///< of home atoms, and then of groups
    int atomCount_ = 0, groupCount_ = 0;
};

} // namespace quadrille

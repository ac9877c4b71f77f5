// The mesh of a perturbed system. Its energy E is quadratic in the sources. So with d = qB - qA,
//   (1 - l) E(qA) + l E(qB) = E(qA + l d) + l (1 - l) E(d),
// and only the first term on the right needs all the atoms. The derivative by l is the sum of d times that
// term's potential, plus (1 - 2 l) E(d).
#pragma once

#include "ewald/mesh_atoms.h"
#include "gpu_utils/lambda_forecast.h"

namespace quadrille {

/// Gives a Mesh's densities what depends on lambda.
class MeshChanges {
public:
    MeshChanges(const ForceSetup& setup, int order);

    /// Follows the Mesh's own, which leaves the perturbed atoms without sources.
    void adopt(std::span<MeshDensity> densities);
    void prepare(const Steps& steps) { lambdas_.prepare(steps.first, steps.end, steps.lambdaState); }

    /// Before the atoms are spread: gives them their sources, and says which changes are needed.
    void start(const ForceCall& call, std::span<MeshDensity> densities);

    /// Once both densities have their potentials: adds to the `totals`, which have the slots of
    /// kernels/points.h.
    void addEnergies(const ForceCall& call, const MeshDensity& density, const MeshAtoms& onMesh,
                     Totals& totals) const;

private:
    const RunSettings& settings_;
    const Domain& domain_;
    int order_; ///< of the splines
    Program program_;
    LambdaForecast lambdas_;
    Buffer<int> atoms_; ///< the perturbed home atoms
    int atomCount_ = 0;
    bool isMixed_ = false;
};

} // namespace quadrille

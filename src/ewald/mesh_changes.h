// The mesh of a perturbed system. Its energy E is quadratic in the sources. So with d = qB - qA,
//   (1 - l) E(qA) + l E(qB) = E(qA + l d) + l (1 - l) E(d),
// and only the first term on the right needs all the atoms. The derivative by l is the sum of d times that
// term's potential, plus (1 - 2 l) E(d).
#pragma once

#include "ewald/mesh_atoms.h"
#include "ewald/mesh_transform.h"
#include "gpu_utils/lambda_forecast.h"

namespace quadrille {

/// Mixes the perturbed atoms' sources, and supplies the second term. Each call follows the Mesh's own work of
/// that stage, unless it says otherwise. `mixed` are the Mesh's densities.
class MeshChanges {
public:
    MeshChanges(const ForceSetup& setup, int order);

    void layOut(Int4 mesh, const MeshOwners& owners);
    void makeRoom(std::span<const MeshDensity> mixed, const MeshWindow& window);
    void adopt(std::span<const MeshDensity> mixed);
    void prepare(const Steps& steps) { lambdas_.prepare(steps.first, steps.end); }

    /// Before the Mesh spreads, and on its stream.
    void mix(const Particles& particles, std::span<MeshDensity> mixed);

    void start(const ForceCall& call, const MeshWindow& window, const Buffer<MeshWindow>* ownWindow);
    void proceed(const ForceCall& call, MeshTransform& shared, const InfluenceTables& tables);

    /// `totals` has the slots of kernels/points.h.
    void add(const ForceCall& call, std::span<const MeshDensity> mixed, Totals& totals);

private:
    struct Change {
        explicit Change(Device& device);

        MeshDensity density;    ///< its sources are d
        Buffer<float> weighted; ///< l (1 - l) d
        Buffer<Float2> ends;
        Totals totals;
    };

    /// At either end of its way, a term is needed only for the derivative.
    [[nodiscard]] bool isNeeded(const Change& change, const ForceWork& work) const;
    /// A GPU that is alone solves for the changes beside the Mesh.
    [[nodiscard]] Stream stream() const { return transform_ ? Stream::MeshChanges : Stream::Mesh; }

    Device& device_;
    const RunSettings& settings_;
    const Domain& domain_;
    int order_;
    Program program_{device_, "ewald/kernels/mesh_changes.h"};
    LambdaForecast lambdas_{device_, settings_};
    MeshAtoms onMesh_{device_, order_, domain_.ranks().isAlone()};
    std::optional<MeshTransform> transform_;
    std::vector<Change> changes_;   ///< for each term
    Buffer<int> atoms_{device_, 0}; ///< the perturbed home atoms
    int atomCount_ = 0;
    bool isMixed_ = false;
};

} // namespace quadrille

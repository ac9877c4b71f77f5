// The splitting, the order and the size of the PME mesh, for boxes that may change.
#pragma once

#include "core/run_input.h"

#include <optional>

namespace quadrille::api {

class MeshPlanner {
public:
    /// For a root-mean-square error of the Coulomb forces of `tolerance` times their own.
    MeshPlanner(double tolerance, double cutoff) : tolerance_(tolerance), cutoff_(cutoff) {}
    /// Keeps the mesh that a user has chosen for this box, and about its spacing in other boxes.
    MeshPlanner(const MeshSettings& mesh, const Box& box) : chosen_(mesh), chosenFor_(box) {}

    /// Sets the mesh and the split. Without `current`, the answer follows from the other arguments alone.
    /// With it, that is kept if it is still accurate, and not far too fine. `chargeCount` is that of
    /// `effectiveChargeCount`. Throws UnsupportedError if the mesh is too large.
    void plan(NonbondedSettings& settings, const Box& box, double chargeCount,
              const NonbondedSettings* current);

private:
    /// What meets the tolerance while charges are up to `separation` nm apart.
    struct Resolution {
        double separation = 0;
        double coulombTolerance = 0;
        int order = 0;
        double spacing = 0;                   ///< nm
        std::optional<PolynomialSplit> split; ///< in place of the Gaussian; the last two are then for it
    };

    [[nodiscard]] Resolution resolutionFor(double separation) const;

    double tolerance_ = 0, cutoff_ = 0;
    Resolution resolution_;
    std::optional<MeshSettings> chosen_;
    Box chosenFor_;
};

/// (sum q^2)^2 / sum q^4: the number of charges, if they are alike, in which small ones hardly count.
double effectiveChargeCount(std::span<const Atom> atoms);

} // namespace quadrille::api

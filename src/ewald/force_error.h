// A model of the error of PME's forces, for charges in disorder. docs/pme.md gives its formulas.
#pragma once

#include "core/settings.h"
#include "core/topology.h"
#include "nbnxm/potential/split_shape.h"

namespace quadrille {

/// What the error of a system depends on, besides its box.
struct ChargeSums {
    double squares = 0, fourthPowers = 0; ///< in e^2 and e^4
    double atomCount = 0;

    /// A perturbed atom counts with the larger of its charges.
    static ChargeSums of(const Topology& topology);
};

/// Charges are independent, or screen each other as in a polar liquid.
constexpr size_t screeningKinds = 2;
using ByScreening = std::array<double, screeningKinds>;

/// Mean squares of the error of an atom's force, in e^4/nm^4, for the extremes that real systems lie between:
/// each kind of screening, without and with the force that the mesh gives a charge on itself.
struct ForceErrors {
    std::array<double, 2 * screeningKinds> squares{};

    /// The root of the mean square for independent charges.
    [[nodiscard]] double ofRandomCharges() const { return std::sqrt(squares[1]); }
    /// The greatest ratio of these errors to those.
    [[nodiscard]] double relativeTo(const ForceErrors& other) const;
};

inline Vec3 asVector(const std::array<int, 3>& size)
{
    return {1.0 * size[0], 1.0 * size[1], 1.0 * size[2]};
}

/// The errors on one mesh, which are integrals over its waves and their aliases.
class MeshErrors {
public:
    static ForceErrors ofInput(const ChargeSums& charges, const Box& box, const NonbondedSettings& settings);

    /// For polynomial splits on a mesh of this size, which need not be whole.
    MeshErrors(const ChargeSums& charges, const Box& box, Vec3 size, int order, bool isPolynomial = true);

    [[nodiscard]] ForceErrors of(const SplitShape& shape, double cutoff) const;

private:
    /// The waves that the mesh can't tell from one of its own, which is the first.
    struct Alias {
        double k, squaredSpline;
        ByScreening screening;
    };
    struct Wave {
        double weight; ///< 1/nm^3
        double sharpening;
        std::array<Alias, 27> aliases;
        std::array<std::array<Vec3, screeningKinds>, 6> selfForces; ///< by nearest alias
    };

    /// `share(k)` is k^2 / (4 pi) times the transform of the smooth potential.
    template <typename Function>
    [[nodiscard]] ForceErrors integrate(const Function& share) const;

    double pairFactor_, selfFactor_;
    std::vector<Wave> waves_;
};

} // namespace quadrille

#pragma once

#include "core/settings.h"
#include "nbnxm/kernels/pair_constants.h"

namespace quadrille {

/// The window chi(t) of a polynomial split, where t is the distance over the cut-off. It is a sum of the
/// powers (1 - t^2)^j from j = 1 on, whose integral from 0 to 1 is one. The mesh has the potential 1/r times
/// its integral from 0 to t. All else follows from that, by the formulas of docs/pme.md.
class SplitShape {
public:
    /// A number for each power j, and for one more.
    using ByPower = std::array<double, mostSplitTerms + 2>;

    SplitShape(int termCount, double bandwidth);
    explicit SplitShape(const PolynomialSplit& split) : SplitShape(split.termCount, split.bandwidth) {}

    [[nodiscard]] SplitPart pairPart(double cutoff) const;

    /// The mesh's potential at r = 0, times the cut-off.
    [[nodiscard]] double atOrigin() const;
    /// The integral of t^2 chi.
    [[nodiscard]] double secondMoment() const;

    /// The integral of each power times cos(u t). They are the same for every shape.
    static ByPower transformsOfPowers(double u);
    /// X(u), the integral of chi cos(u t), from those. The mesh's potential has the transform 4 pi X(k rc) /
    /// k^2.
    [[nodiscard]] double transform(const ByPower& ofPowers) const;
    /// X'(u) / u
    [[nodiscard]] double slopeOverU(const ByPower& ofPowers) const;

private:
    int termCount_;
    ByPower weights_{};
};

} // namespace quadrille

// The friction metric of Lindahl, Lidmar and Hess, Phys. Rev. E 98, 023312 (2018): at each point, the time
// integral of the autocorrelation of the umbrella's force. It follows from the scatter of that force's sums
// over blocks of time. There are always 32 to 64 blocks, as their length doubles whenever the run's has.
#pragma once

#include "core/awh_history.h"

#include <span>

namespace quadrille::awh {

class Friction {
public:
    /// It works on `correlations`, which must outlive it. `sampleTime` is in ps.
    Friction(std::vector<AwhCorrelation>& correlations, int pointCount, int dimensionCount,
             double sampleTime);

    /// Follows a change of the correlations from outside.
    void reindex();

    /// `time` is in ps since step zero, and never falls.
    void add(int point, double weight, const AwhCorrelation::Vector& force, double time);

    /// The elements in the lower triangle of a tensor.
    [[nodiscard]] int elementCount() const { return dimensionCount_ * (dimensionCount_ + 1) / 2; }
    /// Those of one point after those of another, in the forces' squared units times ps.
    [[nodiscard]] std::vector<double> tensors() const;
    /// The root of the determinant of each of such tensors, or zero unless that is positive definite.
    [[nodiscard]] std::vector<double> volumesOf(std::span<const double> tensors) const;

private:
    void beginBlock(AwhCorrelation& correlation, double time) const;
    void closeBlock(AwhCorrelation::Level& level) const;

    std::vector<AwhCorrelation>& correlations_;
    std::vector<int> placeOfPoint_; ///< among those, or -1
    int dimensionCount_;
    double sampleTime_;
};

} // namespace quadrille::awh

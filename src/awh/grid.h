#pragma once

#include "awh/kernels/axis.h"
#include "core/awh_history.h"

namespace quadrille::awh {

/// A value for each dimension. That of lambda is the number of the state.
using Place = std::array<float, mostAwhDimensions>;

/// Kernels and samples use the floats of the base. Lambda has a point for each state, and no umbrellas.
struct Axis : AwhAxis {
    AwhDimension dimension;
    double length = 0;       ///< from start to end
    double exactSpacing = 1; ///< as `spacing`

    [[nodiscard]] bool isLambda() const { return dimension.isLambda(); }
    [[nodiscard]] int indexOf(int point) const { return point / stride % count; }
    /// Within half a period of zero, if there is one.
    [[nodiscard]] double valueAt(int index) const;
};

/// The points of one bias. Their spacing is GROMACS's, so that its files and checkpoints fit.
class Grid {
public:
    /// Throws InputError if it would have too many points.
    Grid(const RunSettings& settings, int bias);

    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
    /// Null if there is none.
    [[nodiscard]] const Axis* lambdaAxis() const;

    [[nodiscard]] int nearestTo(const Place& place) const;
    /// Whether the place is within half a spacing of a point.
    [[nodiscard]] bool contains(const Place& place) const;

    /// At each point, the log of the sum over its window of exp(`logs` - the umbrella's energy).
    [[nodiscard]] std::vector<double> convolve(std::vector<double> logs) const;

    /// The points of one lambda state form a slice, and are numbered within it as if the state were no axis.
    [[nodiscard]] int sliceSize() const;
    [[nodiscard]] int pointOf(int inSlice, int state) const;
    [[nodiscard]] int inSliceOf(int point) const;
    [[nodiscard]] std::vector<AwhAxis> sliceAxes() const;

    /// Its values as files show them, such as "(0.5, -120)".
    [[nodiscard]] std::string describe(int point) const;

private:
    std::vector<Axis> axes_;
    int size_ = 1;
    int stateCount_ = 1, stateStride_ = 1;
};

} // namespace quadrille::awh

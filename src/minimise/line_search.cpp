#include "minimise/line_search.h"

namespace quadrille {
namespace {

struct LinePoint {
    double stride = 0;
    double slope = std::numeric_limits<double>::quiet_NaN(); ///< of the energy, if it is known
};

/// Where the slope would vanish if it were linear, in units of the way from `a` to `b`.
double zeroOfSlope(LinePoint a, LinePoint b)
{
    return a.slope / (a.slope - b.slope);
}

} // namespace

// A move of 0.02 nm turns no constraint by the 30 degrees that LINCS warns of.
LineSearch::LineSearch(const RunSettings& settings, bool hasConstraints, VectorSpace& space,
                       const AtomVector& start, const AtomVector& probed)
    : start_(start), probed_(probed), firstMove_(settings.minimiser.firstMove),
      longestMove_(std::max(firstMove_, hasConstraints ? 0.02 : 0.1)),
      directions_(makeSearchDirections(settings, space)), line_(space)
{
}

std::optional<double> LineSearch::step(double energy, double noise, const Probe& probe)
{
    // In the noise of single precision, steps can go on for ever without leading anywhere.
    constexpr int mostIdleSteps = 50;
    const double norm = start_.norm();
    idleCount_ = energy < lowestEnergy_ || norm < lowestNorm_ ? 0 : idleCount_ + 1;
    lowestEnergy_ = std::min(lowestEnergy_, energy);
    lowestNorm_ = std::min(lowestNorm_, norm);
    if (idleCount_ == mostIdleSteps) return {};

    if (stride_ > 0)
        if (const std::optional<double> move = search(energy, noise, probe)) return move;
    directions_->forget();
    line_.set(1, start_);
    stride_ = firstMove_ / line_.greatest().length;
    return search(energy, noise, probe);
}

/// Long before the forces are down to their noise, a step's change of energy is. So the search goes by the
/// slope, and the energy only keeps it from crossing a barrier, as with Hager and Zhang's approximate Wolfe
/// conditions.
std::optional<double> LineSearch::search(double energy, double noise, const Probe& probe)
{
    constexpr int mostProbes = 20, choosyProbes = 5; // after these, any lower energy will do
    constexpr double finestMove = 1e-7;              // nm, about one rounding of a position
    const double length = line_.greatest().length, slope = -line_.dot(start_);
    if (!(slope < 0)) return {};

    const double longest = longestMove_ / length;
    LinePoint near{0, slope}; // the lowest point lies between these two
    std::optional<LinePoint> far;
    double stride = std::min(stride_, longest);
    for (int n = 0; n < mostProbes; ++n) {
        LinePoint point{stride};
        const double rise = probe(line_, stride) - energy;
        if (std::isfinite(rise)) point.slope = -line_.dot(probed_);
        const bool isFlat = std::abs(point.slope) <= -directions_->slopeLeft() * slope;
        const bool goesOn = rise <= noise && point.slope < 0;
        if ((rise <= noise && isFlat) || (goesOn && stride == longest) || (rise < 0 && n >= choosyProbes)) {
            stride_ = directions_->turn(line_, stride, start_, probed_);
            return stride * length;
        }

        if (goesOn && !far) {
            const double factor = point.slope > near.slope ? zeroOfSlope(near, point) : 5;
            stride = std::min(std::lerp(near.stride, stride, std::clamp(factor, 1.1, 5.0)), longest);
            near = point;
            continue;
        }
        if (goesOn)
            near = point;
        else
            far = point;
        if ((far->stride - near.stride) * length < finestMove) break;
        const double share = far->slope > 0 ? std::clamp(zeroOfSlope(near, *far), 0.1, 0.9) : 0.5;
        stride = std::lerp(near.stride, far->stride, share);
    }
    return {};
}

} // namespace quadrille

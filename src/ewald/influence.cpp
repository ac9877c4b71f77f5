#include "ewald/influence.h"

#include "core/precise_math.h"
#include "ewald/kernels/splines.h"
#include "nbnxm/potential/split_shape.h"

#include <numbers>

namespace quadrille {
namespace {

std::vector<float> sharpeningOf(const std::array<int, 3>& sizes, int order, bool isPolynomial,
                                const std::array<int, 3>& waveCounts)
{
    std::vector<float> sharpening;
    for (int axis = 0; axis < 3; ++axis)
        for (int wave = 0, size = sizes[axis]; wave < size; ++wave) {
            if (waveCounts[axis] > 0 && std::min(wave, size - wave) > waveCounts[axis]) {
                sharpening.push_back(0);
                continue;
            }
            // A spline of odd order interpolates none of the shortest wave, which goes by its neighbours
            // instead.
            const bool isLost = !isPolynomial && order % 2 == 1 && 2 * wave == size;
            const int mirrored = isPolynomial && 2 * wave > size ? size - wave : wave;
            sharpening.push_back(static_cast<float>(
                sharpeningAt(order, (isLost ? wave - 1.0 : mirrored) / size, isPolynomial)));
        }
    return sharpening;
}

/// Hermite's, which match X and its slope at each knot.
std::vector<Float4> cubicsOf(const SplitShape& shape)
{
    const auto valueAndSlope = [&](int knot) {
        constexpr double spacing = 1.0 / int{knotsPerUnit};
        const SplitShape::ByPower powers = SplitShape::transformsOfPowers(knot * spacing);
        return knot < influenceKnots - 1
                   ? std::pair(shape.transform(powers), shape.slopeOverU(powers) * knot * spacing * spacing)
                   : std::pair(0.0, 0.0);
    };
    std::vector<Float4> cubics;
    for (int knot = 0; knot < influenceKnots; ++knot) {
        const auto [value, slope] = valueAndSlope(knot);
        const auto [next, nextSlope] = valueAndSlope(knot + 1);
        const double third = slope + nextSlope - 2 * (next - value);
        cubics.push_back({float(value), float(slope), float(next - value - slope - third), float(third)});
    }
    return cubics;
}

} // namespace

InfluenceTables::InfluenceTables(Device& device, const std::array<int, 3>& size, int order,
                                 const NonbondedSettings& settings)
    : sharpening(device, sharpeningOf(size, order, settings.split.has_value(), settings.mesh.waveCounts)),
      cubics(device, settings.split ? cubicsOf(SplitShape(*settings.split)) : std::vector<Float4>())
{
}

double splineTransform(int order, double cycles)
{
    return cycles == 0 ? 1
                       : wholePower(precisePointOnCircle(cycles / 2)[1] / (std::numbers::pi * cycles), order);
}

double sharpeningAt(int order, double cycles, bool isPolynomial)
{
    if (isPolynomial) {
        constexpr int aliases = 3;
        double squares = 0;
        for (int alias = -aliases; alias <= aliases; ++alias)
            squares += wholePower(splineTransform(order, cycles + alias), 2);
        return wholePower(splineTransform(order, cycles) / squares, 2);
    }
    Splines onPoint{};
    findWeights(std::clamp<int>(order, lowestOrder, highestOrder), quadOf(0), &onPoint);
    double real = 0, imaginary = 0;
    for (int k = 0; k < order; ++k) {
        const auto [cosine, sine] = precisePointOnCircle(cycles * k);
        real += onPoint.weights[k][alongX] * cosine;
        imaginary += onPoint.weights[k][alongX] * sine;
    }
    return 1 / (real * real + imaginary * imaginary);
}

} // namespace quadrille

#include "api/calculator/crowding.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <numeric>
#include <vector>

namespace quadrille::api {
namespace {

double sphereVolume(double radius)
{
    return 4 * std::numbers::pi / 3 * radius * radius * radius;
}

/// A float's exponent and the first three bits of its mantissa make 16 shells for each doubling of a
/// distance.
constexpr int bitsWithinShell = 20, shellCount = 1 << (31 - bitsWithinShell);

unsigned shellOf(double squaredDistance)
{
    return std::bit_cast<unsigned>(static_cast<float>(squaredDistance)) >> bitsWithinShell;
}

double radiusAround(unsigned shell)
{
    return std::sqrt(std::bit_cast<float>((shell + 1) << bitsWithinShell));
}

} // namespace

DensityWithin measuredDensity(const Box& box, std::span<const Vec3> positions)
{
    constexpr size_t centreCount = 128;
    const size_t atomCount = positions.size(), partnerCount = std::max<size_t>(atomCount / 16, 256);
    // Irrational strides fall into step with no lattice and no molecule.
    const auto sampled = [&](size_t n, double stride) {
        const double turns = stride * static_cast<double>(n);
        return static_cast<size_t>((turns - std::floor(turns)) * static_cast<double>(atomCount));
    };
    std::vector<double> neighbours(shellCount);
    const size_t pairCount = std::min(centreCount * partnerCount, atomCount * atomCount);
    const bool takesAll = pairCount == atomCount * atomCount;
    const double weight = static_cast<double>(atomCount) / static_cast<double>(pairCount);
    for (size_t n = 0; n < pairCount; ++n) {
        const size_t centre = takesAll ? n / atomCount : sampled(n / partnerCount, std::numbers::sqrt2),
                     partner = takesAll ? n % atomCount : sampled(n, std::numbers::phi);
        const Vec3 d = box.minimumImage(positions[partner] - positions[centre]);
        if (partner != centre) neighbours[shellOf(dot(d, d))] += weight;
    }
    std::partial_sum(neighbours.begin(), neighbours.end(), neighbours.begin());
    return [neighbours = std::move(neighbours)](double radius) {
        const unsigned shell = shellOf(radius * radius);
        return neighbours[shell] / sphereVolume(radiusAround(shell));
    };
}

DensityWithin hedgedDensity(double atomCount, double meanDensity)
{
    constexpr double densityOfWater = 100;
    return [=](double radius) {
        return std::sqrt(meanDensity * std::min(densityOfWater, atomCount / sphereVolume(radius)));
    };
}

} // namespace quadrille::api

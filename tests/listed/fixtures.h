// What the tests of bonded terms and of virtual sites share.
#pragma once

#include "gpu_utils/host_device.h"
#include "gpu_utils/particles.h"
#include "support/force_bits.h"

#include <numbers>
#include <random>

namespace quadrille {

inline constexpr double pi = std::numbers::pi;

/// Leans to the limit, and is exact in float.
inline constexpr Box skewedBox{{2.5, 0, 0}, {-1.25, 2.25, 0}, {1, 1.125, 2}};

class Dice {
public:
    explicit Dice(unsigned seed) : engine_(seed) {}

    double between(double low, double high) { return low + (high - low) * engine_() / 0x1p32; }
    int below(int limit) { return static_cast<int>(engine_() % limit); }
    Vec3 vector(double size) { return {between(-size, size), between(-size, size), between(-size, size)}; }

    /// A walk through `skewedBox` and its images, with steps of bond length that bend by 30 to 100 degrees.
    /// Its coordinates are multiples of 2^-18 nm, so that float holds them and their images exactly.
    std::vector<Vec3> polymer(int atomCount)
    {
        std::vector<Vec3> positions;
        Vec3 position, heading{1, 0, 0};
        while (std::ssize(positions) < atomCount) {
            const Vec3 step = vector(0.2);
            const double cosine = dot(step, heading) / norm(step);
            if (norm(step) < 0.12 || norm(step) > 0.18 || cosine > 0.87 || cosine < -0.17) continue;
            heading = 1 / norm(step) * step;
            position = skewedBox.minimumImage(position + step);
            for (int axis = 0; axis < 3; ++axis)
                position[axis] = std::rint(position[axis] * 0x1p18) / 0x1p18;
            positions.push_back(position + below(2) * skewedBox.a - below(2) * skewedBox.b +
                                below(2) * skewedBox.c);
        }
        return positions;
    }

private:
    std::mt19937 engine_;
};

inline void addInteraction(Topology& topology, Interaction kind, const std::vector<int>& atoms,
                           const InteractionParameters& parameters)
{
    auto list = std::ranges::find(topology.interactions, kind, &InteractionList::kind);
    if (list == topology.interactions.end()) list = topology.interactions.insert(list, {kind});
    list->atoms.insert(list->atoms.end(), atoms.begin(), atoms.end());
    list->parameterSet.push_back(list->size());
    list->parameterSets.push_back(parameters);
}

/// The derivative at zero.
template <typename Function>
double slopeOf(Function function)
{
    constexpr double step = 1e-6;
    return (function(step) - function(-step)) / (2 * step);
}

/// Minus the gradient of `energyOf(frame)`.
template <typename Function>
std::vector<Vec3> forcesFrom(Function energyOf, const Frame& frame)
{
    std::vector<Vec3> forces(frame.positions.size());
    for (size_t atom = 0; atom < forces.size(); ++atom)
        for (int axis = 0; axis < 3; ++axis)
            forces[atom][axis] = -slopeOf([&](double shift) {
                Frame moved = frame;
                moved.positions[atom][axis] += shift;
                return energyOf(moved);
            });
    return forces;
}

/// Half the derivative of `energyOf(frame)` by the strains that keep the box triangular, which is the virial.
template <typename Function>
Tensor virialFrom(Function energyOf, const Frame& frame)
{
    Tensor virial;
    for (int along = 0; along < 3; ++along)
        for (int by = along; by < 3; ++by)
            virial[along][by] = virial[by][along] =
                0.5 * slopeOf([&](double strain) {
                    Frame strained = frame;
                    for (Vec3& x : strained.positions)
                        x[along] += strain * x[by];
                    for (Vec3* x : {&strained.box.a, &strained.box.b, &strained.box.c})
                        (*x)[along] += strain * (*x)[by];
                    return energyOf(strained);
                });
    return virial;
}

inline double rootMeanSquare(std::span<const Vec3> vectors)
{
    double sum = 0;
    for (const Vec3& v : vectors)
        sum += dot(v, v);
    return std::sqrt(sum / static_cast<double>(vectors.size()));
}

inline void expectNear(std::span<const Vec3> actual, std::span<const Vec3> expected, double tolerance)
{
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t n = 0; n < actual.size(); ++n)
        ASSERT_LE(norm(actual[n] - expected[n]), tolerance)
            << "at " << n << ", whose length should be " << norm(expected[n]);
}

inline std::int64_t launchCount(Device& device)
{
    std::int64_t count = 0;
    for (const auto& [name, time] : device.kernelTimes().byName())
        count += time.launches;
    return count;
}

} // namespace quadrille

#pragma once

#include <array>
#include <cstdint>

namespace quadrille {

/// Random numbers that depend on these three keys alone, and not on what was drawn before or on the standard
/// library, whose distributions differ between makers.
///
/// The generator and the methods are those that give a first temperature group the noise that GROMACS 2026
/// gives it for the same ld-seed. The two engines' runs of one input can then be compared directly: with
/// different noise, the mean energy of a short run differs by more than most errors would make it.
class RandomStream {
public:
    RandomStream(std::int64_t seed, std::int64_t step, int subject);

    /// In (0, 1).
    double uniform();
    /// With mean 0 and variance 1.
    double normal();
    /// The sum of the squares of `count` normal numbers, where `count` need not be whole. Zero unless
    /// positive.
    double chiSquared(double count);

private:
    double gamma(double shape);

    std::array<std::uint64_t, 2> key_;
    std::uint64_t step_, drawn_ = 0;
};

} // namespace quadrille

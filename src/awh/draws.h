#pragma once

#include <Random123/threefry.h>

#include <array>
#include <cstdint>

namespace quadrille::awh {

/// Two numbers in [0, 1) that depend on the arguments alone. The first is the one that GROMACS draws for the
/// same awh-seed, so that the two engines' runs can be compared jump by jump.
inline std::array<double, 2> drawsAt(std::int64_t seed, std::int64_t step, int bias)
{
    using Word = std::uint64_t;
    constexpr Word subject = 0x9000;
    const auto bits = r123::Threefry2x64()({{Word(step), Word(bias)}}, {{Word(seed), subject}});
    return {static_cast<double>(bits[0] >> 11) * 0x1p-53, static_cast<double>(bits[1] >> 11) * 0x1p-53};
}

} // namespace quadrille::awh

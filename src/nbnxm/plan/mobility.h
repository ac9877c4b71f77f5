// How far thermal motion carries each atom while a pair list is in use.
#pragma once

#include "core/run_input.h"

namespace quadrille {

/// Free flight, and rotation about a constraint. At equilibrium, forces only shorten a displacement.
struct Mobility {
    double flight = 0;   ///< the variance of that part of the velocity along an axis, (nm/ps)^2
    double rotation = 0; ///< likewise
    double arm = 0;      ///< the radius of the rotation, nm

    /// Of the displacement along an axis after `time` ps, in nm^2.
    [[nodiscard]] double variance(double time) const;
};

/// The highest temperature that the input gives reason to expect, in K.
double expectedTemperature(const RunInput& input);

/// By atom, at that temperature, or at `leastTemperature` if that is higher.
std::vector<Mobility> mobilities(const RunInput& input, double leastTemperature = 0);

} // namespace quadrille

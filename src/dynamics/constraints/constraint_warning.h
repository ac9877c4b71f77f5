#pragma once

#include <cstdint>
#include <vector>

namespace quadrille {

struct TurnedConstraint {
    int from = 0, to = 0;                         ///< atoms, by their numbers in the whole system
    double angle = 0;                             ///< degrees
    double previous = 0, current = 0, length = 0; ///< nm: before the step, after it, and as it should be
};

/// A step in which constraints turned further than lincs-warnangle.
struct ConstraintWarning {
    std::int64_t step = 0;
    std::vector<TurnedConstraint> worst; ///< the furthest first
    int othersCount = 0;                 ///< at least so many more turned too far
    bool isLastInFull = false;           ///< from now on, ever fewer such steps get a warning
};

} // namespace quadrille

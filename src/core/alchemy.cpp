#include "core/alchemy.h"

#include <algorithm>
#include <cmath>

namespace quadrille {

/// If there are states, a moving lambda counts in fractions of the way through them all, and stops at the
/// last. Without states it may pass 1, as in GROMACS. It never falls below 0.
Lambdas AlchemySettings::lambdasAt(std::int64_t step) const
{
    if (chosen) return *chosen;
    const double way = static_cast<double>(step) * perStep;
    Lambdas lambdas;
    if (states.empty() || (state < 0 && perStep == 0)) {
        lambdas.values.fill(std::max(start + way, 0.0));
        return lambdas;
    }
    const double last = static_cast<double>(states.size()) - 1;
    if (last == 0) return states[0];
    const double place = std::clamp(state >= 0 ? state + way * last : (start + way) * last, 0.0, last);
    const Lambdas &below = states[static_cast<size_t>(place)],
                  &above = states[static_cast<size_t>(std::ceil(place))];
    for (const LambdaKind kind : lambdaKinds)
        lambdas[kind] = between({below[kind], above[kind]}, place - std::floor(place));
    return lambdas;
}

Lambdas AlchemySettings::directionAt(int state) const
{
    const int below = std::max(state - 1, 0),
              above = std::min(state + 1, static_cast<int>(states.size()) - 1);
    Lambdas direction;
    for (const LambdaKind kind : lambdaKinds)
        for (int from = below; from < above; ++from)
            if (const double change = states[from + 1][kind] - states[from][kind]; change != 0)
                direction[kind] += std::copysign(1.0, change) / (above - below);
    return direction;
}

} // namespace quadrille

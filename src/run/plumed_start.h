#pragma once

#include "plumed/plumed.h"
#include "run/setup.h"

namespace quadrille {

struct StartedPlumed {
    std::unique_ptr<Plumed> plumed; ///< on the first rank
    /// PLUMED exchanges data with the set's other simulations, which must therefore all take the same steps.
    bool joinsSet = false;
};

/// Reads the input of -plumed, and refuses what can't work in this run or in its set. All ranks call it
/// together.
StartedPlumed startPlumed(const RunSetup& setup);

} // namespace quadrille

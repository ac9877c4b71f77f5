#pragma once

#include "run/setup.h"

namespace quadrille {

/// All ranks of all replicas call it together, and compare their inputs and checkpoints. If those can't be
/// exchanged, one replica throws an InputError with the cause, and the others throw ReplicaLost.
Ladder agreeOnLadder(const RunSetup& setup);

} // namespace quadrille

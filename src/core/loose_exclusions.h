#pragma once

#include "core/run_input.h"

namespace quadrille {

/// Under PME, adds to the topology the list of its excluded pairs that no short path of stiff bonds keeps
/// within the cut-off. Most systems have none, and get no list.
void listLooseExclusions(RunInput& input);

} // namespace quadrille

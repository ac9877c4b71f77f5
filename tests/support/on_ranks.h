// For test programs that every rank of a job runs. They get their main() from here.
#pragma once

#include "comm/communicator.h"

namespace quadrille {

/// All the ranks. A test must make the same collective calls on each, and so should use EXPECT, not ASSERT.
const Communicator& testRanks();

} // namespace quadrille

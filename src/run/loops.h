// The three kinds of run. Each returns what has stopped it, if anything has.
#pragma once

#include "fileio/rerun_reader.h"
#include "run/surroundings.h"
#include "run/watch.h"

namespace quadrille {

Interruption simulate(const RunSetup& setup, Surroundings& surroundings, RunWatch& watch);

/// Only the first rank has `frames`.
Interruption rerun(const RunSetup& setup, Surroundings& surroundings, RunWatch& watch,
                   const RerunReader& frames);

/// It reports in the words that scripts written for GROMACS look for.
Interruption minimise(const RunSetup& setup, Surroundings& surroundings, RunWatch& watch);

} // namespace quadrille

#pragma once

#include "cli/mdrun_host.h"
#include "cli/run_watch.h"

namespace quadrille::cli {

/// Runs `steep` to its end, and reports in the words that scripts written for GROMACS look for.
Interruption minimise(MdrunHost& host, RunWatch& watch, const RunInput& input, bool verbose);

} // namespace quadrille::cli

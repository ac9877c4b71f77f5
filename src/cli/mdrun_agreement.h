#pragma once

#include "cli/mdrun_flags.h"

namespace quadrille::cli {

/// Throws InputError on all the ranks of a simulation unless their input files have the same contents, and
/// their flags ask for the same steps. They all take the first rank's -v, by which they pause together.
void agreeOnRun(MdrunFlags& flags, const Decomposition& decomposition);

} // namespace quadrille::cli

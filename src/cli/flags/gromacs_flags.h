// The flags of `gmx mdrun` that have no counterpart here, so that job scripts run unchanged.
#pragma once

#include "cli/flags/options.h"

#include <span>

namespace quadrille::cli {

void addGromacsFlags(Options& options);

/// A line for each that was given. Throws UnsupportedError if one would have changed the physics.
std::vector<std::string> reviewGromacsFlags(const Options& options);

/// For a command that has asked one process to use several GPUs.
std::string severalGpusWarning(const CommandLine& line, std::span<const int> gpuIds);

} // namespace quadrille::cli

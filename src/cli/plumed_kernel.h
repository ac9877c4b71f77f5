#pragma once

#include "cli/flags/options.h"
#include "plumed/kernel.h"

namespace quadrille::cli {

/// A process has only one libstdc++. If the kernel needs the newer one that it was installed with, this
/// starts the command again with that, in the same process. So it must precede MPI and the GPU's driver.
std::shared_ptr<PlumedKernel> loadPlumedKernel(const std::string& path, const CommandLine& line);

} // namespace quadrille::cli

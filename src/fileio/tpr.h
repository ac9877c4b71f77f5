// GROMACS's run input file.
#pragma once

#include "core/run_input.h"

#include <filesystem>

namespace quadrille {

/// Reads a .tpr file of GROMACS 2019 to 2026, in single or double precision.
///
/// Throws InputError if the file is missing, damaged or of another kind, and UnsupportedError, with a line
/// for each such feature, if it uses any that Quadrille lacks.
RunInput readTpr(const std::filesystem::path& path);

} // namespace quadrille

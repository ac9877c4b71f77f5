// GROMACS's run input file.
#pragma once

#include "core/run_input.h"

#include <filesystem>

namespace quadrille {

/// Where to leave what else is wanted of the file. Only what has a place is made.
struct TprExtras {
    std::string* parameters = nullptr; ///< every run option, as GROMACS lists them in its log and `gmx dump`
    std::string* digest = nullptr;     ///< tells inputs apart; two runs of one grompp command give the same
};

/// Reads a .tpr file of GROMACS 4.6 to 2026, in single or double precision.
///
/// Throws InputError if the file is missing, damaged or of another kind, and UnsupportedError, with a line
/// for each such feature, if it uses any that Quadrille lacks.
RunInput readTpr(const std::filesystem::path& path, TprExtras extras = {});

} // namespace quadrille

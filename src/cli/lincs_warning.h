#pragma once

#include "core/settings.h"
#include "dynamics/constraint_warning.h"

#include <span>

namespace quadrille::cli {

/// In the form that GROMACS gives them, which scripts look for. Empty if there are none.
std::string describeWarnings(std::span<const ConstraintWarning> warnings, const RunSettings& settings);

} // namespace quadrille::cli

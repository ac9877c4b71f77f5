#pragma once

#include "cli/flags/options.h"
#include "diagnostics/acceptance/checklist.h"

namespace quadrille::cli {

struct AcceptanceFlags {
    acceptance::Wishes wishes;
    std::optional<std::string> json, junit; ///< a file, or empty for standard output
    std::string baseline;                   ///< empty for none
    double tolerancePercent = 10, timeoutSeconds = 300;

    /// False if it printed the help. Throws InputError.
    bool parse(const CommandLine& line);
};

} // namespace quadrille::cli

#pragma once

#include "core/run_state.h"

namespace quadrille {

/// What the library's caller has set in place of the input's own. Checkpoints keep it, so it also holds for a
/// run that mdrun continues.
struct Choices {
    std::vector<double> temperatures; ///< K, by temperature group; or none
    std::optional<Lambdas> lambdas;
    int state = -1; ///< that has those lambdas, if they were chosen as one
    /// init-lambda-state and init-lambda, if either was chosen before the files began, and so heads them.
    int firstState = -1;
    double firstLambda = -1;

    /// Throws InputError if they don't fit the settings.
    static Choices storedIn(const ForceHistory& history, const RunSettings& settings);
    void save(ForceHistory& history) const;

    void applyTo(RunSettings& settings) const;
    /// For the log. It is empty if nothing has been chosen.
    [[nodiscard]] std::string describe(std::int64_t step) const;
};

} // namespace quadrille

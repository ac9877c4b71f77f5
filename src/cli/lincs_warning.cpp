#include "cli/lincs_warning.h"

#include <fmt/format.h>

namespace quadrille::cli {

std::string describeWarnings(std::span<const ConstraintWarning> warnings, const RunSettings& settings)
{
    const bool minimises = settings.integrator == IntegratorKind::SteepestDescent;
    std::string text;
    for (const ConstraintWarning& warning : warnings) {
        text += fmt::format("{}Step {}, time {:g} (ps)  LINCS WARNING\n"
                            "bonds that rotated more than {:g} degrees:\n"
                            " atom 1 atom 2  angle  previous, current, constraint length",
                            text.empty() ? "" : "\n\n", warning.step,
                            minimises ? static_cast<double>(warning.step) : settings.timeAt(warning.step),
                            settings.lincsWarnAngle);
        for (const TurnedConstraint& bond : warning.worst)
            text += fmt::format("\n {:6} {:6}  {:5.1f}  {:8.4f} {:8.4f}    {:8.4f}", bond.from + 1,
                                bond.to + 1, bond.angle, bond.previous, bond.current, bond.length);
        if (warning.othersCount > 0) text += fmt::format("\n and at least {} more", warning.othersCount);
        if (warning.isLastInFull)
            text += "\nFrom here on, only the 16th step with such bonds is reported, the 32nd, and so on.";
    }
    return text;
}

} // namespace quadrille::cli

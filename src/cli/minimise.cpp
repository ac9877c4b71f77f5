#include "cli/minimise.h"

#include "cli/terminal.h"
#include "simulation/descent.h"

#include <fmt/format.h>

namespace quadrille::cli {
namespace {

std::string verdictOn(const Descent& end, double tolerance)
{
    const std::int64_t steps = end.report.step;
    switch (end.convergence) {
    case Convergence::ToTolerance:
        return fmt::format("converged to Fmax < {:g} in {} steps", tolerance, steps);
    case Convergence::ToPrecision:
        return fmt::format(
            "converged to machine precision in {} steps,\nbut did not reach the requested Fmax < {:g}.",
            steps, tolerance);
    default: return fmt::format("did not converge to Fmax < {:g} in {} steps.", tolerance, steps);
    }
}

} // namespace

Interruption minimise(MdrunHost& host, RunWatch& watch, const RunInput& input, bool verbose)
{
    const MinimiserSettings& settings = input.settings.minimiser;
    Simulation& simulation = host.simulation();
    const Communicator& ranks = simulation.domain().ranks();
    Interruption due;
    Descent now = simulation.descend(false);
    for (; now.convergence == Convergence::NotYet; now = simulation.descend(!due.stopCause.empty())) {
        host.write(now.report);
        if (now.overlapCount > 0)
            host.log(fmt::format(
                "Step {}: atoms overlap, and repel each other by {:.5e} kJ/mol. Pairs that do: {}.",
                now.report.step, now.energy, now.overlapCount));
        if ((verbose && ranks.isFirst()) || due.progressIsDue)
            tellUser("Step={:5}, Dmax= {:6.1e} nm, Epot= {:12.5e} Fmax= {:11.5e}, atom= {}\n",
                     now.report.step, now.move, now.energy, now.greatestForce, now.atom + 1);
        due = watch.consult(ranks);
    }
    host.write(now.report);
    if (!due.stopCause.empty()) host.announce(fmt::format("Stopped by {}.", due.stopCause));
    const auto nameOf = [&](std::array<int, 2> pair) {
        return input.topology.describe(pair[0]) + " and " + input.topology.describe(pair[1]);
    };
    if (!settings.frozenOverlaps.empty())
        host.announce(
            fmt::format("Warning: frozen atoms overlap, such as {}. Their repulsion is part of the energy. "
                        "Pairs that do: {}.",
                        nameOf(settings.frozenOverlaps.front()), settings.frozenOverlaps.size()));
    if (now.overlapCount > 0)
        host.announce(fmt::format("Warning: {} still overlap{}. No other force has been minimised.",
                                  nameOf(now.worstOverlap),
                                  now.convergence == Convergence::Stuck ? ", and no step parts them" : ""));
    host.announce(fmt::format("Steepest Descents {}\n"
                              "Potential Energy  = {:14.7e}\n"
                              "Maximum force     = {:14.7e} on atom {}\n"
                              "Norm of force     = {:14.7e}",
                              verdictOn(now, settings.forceTolerance), now.energy, now.greatestForce,
                              now.atom + 1, now.rmsForce));
    return due;
}

} // namespace quadrille::cli

#include "context/post_mortem.h"
#include "minimise/minimiser.h"
#include "run/loops.h"

namespace quadrille {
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

void announceOutcome(const Descent& end, const RunInput& input, Surroundings& surroundings)
{
    const MinimiserSettings& settings = input.settings.minimiser;
    const auto nameOf = [&](std::array<int, 2> pair) {
        return input.topology.describe(pair[0]) + " and " + input.topology.describe(pair[1]);
    };
    if (!settings.frozenOverlaps.empty())
        surroundings.announce(
            fmt::format("Warning: frozen atoms overlap, such as {}. Their repulsion is part of the energy. "
                        "Pairs that do: {}.",
                        nameOf(settings.frozenOverlaps.front()), settings.frozenOverlaps.size()));
    if (end.overlapCount > 0)
        surroundings.announce(
            fmt::format("Warning: {} still overlap{}. No other force has been minimised.",
                        nameOf({end.worstOverlap.first, end.worstOverlap.second}),
                        end.convergence == Convergence::Stuck ? ", and no step parts them" : ""));
    surroundings.announce(fmt::format("{} {}\n"
                                      "Potential Energy  = {:14.7e}\n"
                                      "Maximum force     = {:14.7e} on atom {}\n"
                                      "Norm of force     = {:14.7e}",
                                      nameOfMinimiser(input.settings),
                                      verdictOn(end, settings.forceTolerance), end.energy, end.greatestForce,
                                      end.atom + 1, end.rmsForce));
    if (input.settings.integrator != IntegratorKind::SteepestDescent)
        surroundings.log(fmt::format("Performed {} energy evaluations in total.", end.trialCount));
}

void announceStart(const Descent& start, const RunSettings& settings, Surroundings& surroundings)
{
    if (settings.integrator == IntegratorKind::Bfgs)
        surroundings.announce(fmt::format("Using {} BFGS correction steps.", settings.minimiser.memory));
    if (settings.integrator != IntegratorKind::SteepestDescent)
        surroundings.announce(fmt::format("   F-max             = {:12.5e} on atom {}\n"
                                          "   F-Norm            = {:12.5e}",
                                          start.greatestForce, start.atom + 1, start.rmsForce));
}

std::string progressOf(const Descent& now, const RunSettings& settings)
{
    if (settings.integrator == IntegratorKind::SteepestDescent)
        return fmt::format("Step={:5}, Dmax= {:6.1e} nm, Epot= {:12.5e} Fmax= {:11.5e}, atom= {}",
                           now.report.step, now.move, now.energy, now.greatestForce, now.atom + 1);
    return fmt::format("Step {}, Epot={:12.6e}, Fnorm={:9.3e}, Fmax={:9.3e} (atom {})", now.report.step,
                       now.energy, now.rmsForce, now.greatestForce, now.atom + 1);
}

} // namespace

Interruption minimise(const RunSetup& setup, Surroundings& surroundings, RunWatch& watch)
{
    Context context(surroundings.device(), setup.input, setup.options.decomposition, allForces(),
                    surroundings.links());
    Minimiser minimiser(context);
    surroundings.endStartUp();
    try {
        Interruption due;
        Descent now = minimiser.descend(false);
        for (; now.convergence == Convergence::NotYet; now = minimiser.descend(!due.stopCause.empty())) {
            surroundings.write(now.report, context);
            if (now.report.step == 0) announceStart(now, setup.input.settings, surroundings);
            if (now.overlapCount > 0)
                surroundings.log(fmt::format(
                    "Step {}: atoms overlap, and repel each other by {:.5e} kJ/mol. Pairs that do: {}.",
                    now.report.step, now.energy, now.overlapCount));
            if ((setup.options.console.verbose && setup.ranks.isFirst()) || due.progressIsDue)
                setup.tell(progressOf(now, setup.input.settings));
            due = watch.consult();
        }
        surroundings.write(now.report, context);
        if (!due.stopCause.empty()) surroundings.announce(fmt::format("Stopped by {}.", due.stopCause));
        surroundings.endPlumed(/*isComplete=*/true);
        announceOutcome(now, setup.input, surroundings);
        return due;
    } catch (const BlowUp&) {
        surroundings.warnOf(minimiser.lastConstraintWarnings());
        throw;
    }
}

} // namespace quadrille

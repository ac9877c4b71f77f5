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

class MinimisationLoop final : public Loop {
public:
    MinimisationLoop(const RunSetup& setup, Surroundings& surroundings, RunWatch& watch)
        : setup_(setup), surroundings_(surroundings), watch_(watch)
    {
    }

    [[nodiscard]] std::int64_t nextStep() const override { return nextStep_; }
    [[nodiscard]] bool finished() const override { return now_.convergence != Convergence::NotYet; }
    [[nodiscard]] Context& context() override { return context_; }
    [[nodiscard]] double greatestForce() const override { return now_.greatestForce; }

    Interruption advance(std::int64_t untilStep) override
    {
        while (nextStep_ < untilStep) {
            descend(/*mustEnd=*/false);
            if (finished()) break;
            describeStep();
            due_ = watch_.consult();
            if (due_.stops()) return due_;
        }
        return {};
    }

    void finish(const Interruption& end) override
    {
        if (!finished()) descend(/*mustEnd=*/true);
        if (end.stops()) surroundings_.announce(fmt::format("Stopped by {}.", end.stopCause));
        surroundings_.endPlumed(/*isComplete=*/true);
        announceOutcome(now_, setup_.input, surroundings_);
    }

private:
    void descend(bool mustEnd)
    try {
        now_ = minimiser_.descend(mustEnd);
        nextStep_ = now_.report.step + (finished() ? 0 : 1);
        surroundings_.write(now_.report, context_);
    } catch (const BlowUp&) {
        surroundings_.warnOf(minimiser_.lastConstraintWarnings());
        throw;
    }

    void describeStep()
    {
        if (now_.report.step == 0) announceStart(now_, setup_.input.settings, surroundings_);
        if (now_.overlapCount > 0)
            surroundings_.log(fmt::format(
                "Step {}: atoms overlap, and repel each other by {:.5e} kJ/mol. Pairs that do: {}.",
                now_.report.step, now_.energy, now_.overlapCount));
        if ((setup_.options.console.verbose && setup_.ranks.isFirst()) || due_.progressIsDue)
            setup_.tell(progressOf(now_, setup_.input.settings));
    }

    const RunSetup& setup_;
    Surroundings& surroundings_;
    RunWatch& watch_;
    Context context_{surroundings_.device(), setup_.input, setup_.options.decomposition, allForces(),
                     surroundings_.links()};
    Minimiser minimiser_{context_};
    Descent now_;
    Interruption due_; ///< after the last step
    std::int64_t nextStep_ = 0;
};

} // namespace

std::unique_ptr<Loop> makeMinimisation(const RunSetup& setup, Surroundings& surroundings, RunWatch& watch)
{
    return std::make_unique<MinimisationLoop>(setup, surroundings, watch);
}

} // namespace quadrille

#include "context/post_mortem.h"
#include "run/exchange/replica.h"
#include "run/exchange/walkers.h"
#include "run/loops.h"
#include "run/progress.h"

namespace quadrille {
namespace {

/// The first step that the timers cover, or `never` if no step restarts them.
std::int64_t stepOfReset(const RunOptions& options, std::int64_t firstStep, std::int64_t lastStep)
{
    if (options.resetHalfway && lastStep == never) {
        if (options.mostHours > 0) return never;
        throw InputError("-resethway needs a run that has an end.");
    }
    const std::int64_t stepsBefore =
        options.resetHalfway ? (lastStep - firstStep) / 2 : options.resetStep.value_or(0);
    return stepsBefore > 0 ? firstStep + stepsBefore : never;
}

/// The clocks and signals are consulted only before a pair search at which the host waits anyway. A run
/// that continues from there builds the very list that an unbroken one would. A `company`, which may be null,
/// consults them when it meets.
Interruption runSteps(Simulation& simulation, const RunSetup& setup, Surroundings& surroundings,
                      RunWatch& watch, StepTimer& timer, Company* company)
{
    const RunOptions& options = setup.options;
    const std::int64_t firstStep = simulation.nextStep(), lastStep = setup.input.settings.lastStep();
    std::int64_t resetStep = stepOfReset(options, firstStep, lastStep);
    bool mayReset = options.resetHalfway;
    Progress progress(simulation, options.console);

    const auto write = [&](const Report& report) {
        if (company) company->observe(report);
        surroundings.write(report, simulation.context());
    };
    const Report first = progress.advance(firstStep + 1);
    if (company) ReplicaLink(options).barrier(); // so that no file is touched unless they can all run
    write(first);
    // The host adds up the averages of one stretch of steps while the device runs the next.
    std::function<std::vector<Energies>()> passed = first.passedAverages;
    const auto catchUp = [&] { surroundings.average(std::exchange(passed, {})); };
    while (!simulation.finished()) {
        Interruption due = company ? company->meetIfDue() : Interruption{};
        const std::int64_t step = simulation.nextStep(), period = simulation.waitInterval();
        if (step == lastStep)
            due = {.checkpointIsDue = options.finalConfiguration && options.checkpointMinutes >= 0};
        else if (!company && (step % period == 0 || simulation.isAskedToStop()))
            due = watch.consult();
        if (due.progressIsDue) progress.show();
        if (step == resetStep || (mayReset && due.halfTheTimeIsUp)) {
            timer.restart(step);
            resetStep = never;
            mayReset = false;
        }

        // A state is saved once its step has run without a fault, and before that step's outputs.
        std::optional<Checkpoint> state;
        if (due.checkpointIsDue) state = {simulation.state()};
        if (state) surroundings.expectCheckpoint();
        if (state && company) company->save(*state);
        const bool isOneStep = state || !due.stopCause.empty() || step == lastStep;
        const std::int64_t end = isOneStep ? step + 1
                                           : std::min({(step / period + 1) * period, resetStep, lastStep,
                                                       company ? company->nextMeeting() : never});
        const Report report = progress.advance(std::min(end - 1, surroundings.nextDue(step)) + 1, catchUp);
        const std::string checkpoint = state ? surroundings.writeCheckpoint(std::move(*state)) : "";
        passed = report.passedAverages;
        if (report.energies || isOneStep) catchUp();
        write(report);

        if (due.stopCause.empty()) continue;
        surroundings.announce(fmt::format("Stopped by {} at step {}. {}", due.stopCause, step,
                                          state ? "To go on, add: -cpi " + quotedForShell(checkpoint)
                                                : "There is no checkpoint, as -cpt is negative."));
        return due;
    }
    return {};
}

} // namespace

Interruption simulate(const RunSetup& setup, Surroundings& surroundings, RunWatch& watch)
{
    Device& device = surroundings.device();
    Simulation simulation(device, setup.input, setup.options.decomposition, {.links = surroundings.links()});
    if (!setup.options.finalConfiguration) simulation.forgoFinalFrame();
    if (setup.start) simulation.resume(setup.start->state);
    // -cpt 0 asks for a checkpoint at every search.
    if (setup.options.checkpointMinutes != 0) simulation.runAhead();
    std::unique_ptr<Company> company;
    if (setup.ladder) company = std::make_unique<Replica>(setup, simulation, surroundings, watch);
    if (!company && (setup.walkers || surroundings.plumedJoinsSet()))
        company = companyOfWalker(setup.options, simulation, watch);
    surroundings.endStartUp();

    StepTimer timer(device, setup.ranks, setup.input.settings.timeStep, simulation.nextStep());
    try {
        Interruption end = runSteps(simulation, setup, surroundings, watch, timer, company.get());
        const Timing timing = timer.read(simulation.nextStep());
        surroundings.endPlumed(/*isComplete=*/end.stopCause.empty() || end.stopCause == stopByPlumed);
        surroundings.finish(timing, {company ? company->summary() : "", timing.table(),
                                     timing.describeRanks(setup.ranks, simulation.context().pairs.halo()),
                                     MemoryUse(device).describe(setup.input.topology.atomCount())});
        return end;
    } catch (const BlowUp&) {
        surroundings.warnOf(simulation.lastConstraintWarnings());
        throw;
    }
}

} // namespace quadrille

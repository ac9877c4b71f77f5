#include "run/dynamics_loop.h"

#include "context/post_mortem.h"
#include "domdec/first_rank.h"
#include "run/exchange/replica.h"
#include "run/exchange/walkers.h"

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

/// Every frame of the energy file counts the averages before it, even one that holds only NMR samples.
bool followsAverages(const Report& report)
{
    const NmrSamples& nmr = report.biases.nmr;
    return report.energies || !nmr.distances.empty() || !nmr.orientations.empty();
}

} // namespace

DynamicsLoop::DynamicsLoop(const RunSetup& setup, Surroundings& surroundings, RunWatch& watch)
    : setup_(setup), surroundings_(surroundings), watch_(watch)
{
    remake({});
    if (setup.ladder) company_ = std::make_unique<Replica>(setup, simulation(), surroundings, watch);
    if (!company_ && (setup.walkers || surroundings.plumedJoinsSet()))
        company_ = companyOfWalker(options_, simulation(), watch);
}

void DynamicsLoop::remake(const std::optional<RunState>& state)
{
    Simulation& made = simulation_.emplace(surroundings_.device(), setup_.input, options_.decomposition,
                                           Methods{.links = surroundings_.links()});
    if (!options_.finalConfiguration) made.forgoFinalFrame();
    if (state || setup_.start) made.resume(state ? *state : setup_.start->state);
    // -cpt 0 asks for a checkpoint at every search.
    if (options_.checkpointMinutes != 0) made.runAhead();
}

Interruption DynamicsLoop::advance(std::int64_t untilStep)
try {
    if (!timer_ && nextStep() < untilStep) runFirstStep();
    while (!finished() && nextStep() < untilStep)
        if (Interruption due = runStretch(untilStep); due.stops()) return due;
    // The caller is to find the energies complete, and the atoms as the next step will.
    catchUp();
    if (timer_ && !finished()) meet();
    return {};
} catch (const BlowUp&) {
    surroundings_.warnOf(simulation().lastConstraintWarnings());
    throw;
}

void DynamicsLoop::runFirstStep()
{
    const RunSettings& settings = setup_.input.settings;
    const std::int64_t step = nextStep();
    timer_.emplace(surroundings_.device(), setup_.ranks, settings.timeStep, step);
    resetStep_ = stepOfReset(options_, step, settings.lastStep());
    Report report = progress_.emplace(simulation(), options_.console).advance(step + 1);
    if (company_) ReplicaLink(options_).barrier(); // so that no file is touched unless they can all run
    passed_ = report.passedAverages;
    write(std::move(report));
}

void DynamicsLoop::meet()
{
    if (company_ && !fromMeeting_) fromMeeting_ = company_->meetIfDue();
}

Interruption DynamicsLoop::takeDue()
{
    meet();
    const std::optional<Interruption> met = std::exchange(fromMeeting_, {});
    const std::int64_t step = nextStep();
    if (step == setup_.input.settings.lastStep())
        return {.checkpointIsDue = options_.finalConfiguration && options_.checkpointMinutes >= 0};
    if (met) return *met;
    const bool mayStop = step % simulation().waitInterval() == 0 || simulation().isAskedToStop();
    return mayStop ? watch_.consult() : Interruption{};
}

/// Up to the next step at which anything is due.
Interruption DynamicsLoop::runStretch(std::int64_t untilStep)
{
    Interruption due = takeDue();
    const std::int64_t step = nextStep(), period = simulation().waitInterval();
    const std::int64_t lastStep = setup_.input.settings.lastStep();
    if (due.progressIsDue) progress_->show();
    if (step == resetStep_ || (mayReset_ && due.halfTheTimeIsUp)) {
        timer_->restart(step);
        resetStep_ = never;
        mayReset_ = false;
    }

    // A state is saved once its step has run without a fault, and before that step's outputs.
    std::optional<Checkpoint> state;
    if (due.checkpointIsDue) state = {simulation().state()};
    if (state) surroundings_.expectCheckpoint();
    if (state && company_) company_->save(*state);
    const bool isOneStep = state || due.stops() || step == lastStep;
    const std::int64_t end = isOneStep ? step + 1
                                       : std::min({(step / period + 1) * period, resetStep_, lastStep,
                                                   untilStep, company_ ? company_->nextMeeting() : never});
    Report report =
        progress_->advance(std::min(end - 1, surroundings_.nextDue(step)) + 1, [this] { catchUp(); });
    const std::string checkpoint = state ? surroundings_.writeCheckpoint(std::move(*state)) : "";
    passed_ = report.passedAverages;
    if (followsAverages(report) || isOneStep) catchUp();
    write(std::move(report));

    if (due.stops())
        surroundings_.announce(fmt::format("Stopped by {} at step {}. {}", due.stopCause, step,
                                           state ? "To go on, add: -cpi " + quotedForShell(checkpoint)
                                                 : "There is no checkpoint, as -cpt is negative."));
    return due;
}

void DynamicsLoop::write(Report report)
{
    if (company_) company_->observe(report);
    surroundings_.write(std::move(report), context());
}

void DynamicsLoop::writeCheckpoint()
{
    if (company_ || options_.plumed) return watch_.askForCheckpoint();
    surroundings_.open(context());
    Checkpoint checkpoint{simulation().state()};
    onFirst(setup_.ranks, [&] { surroundings_.writeCheckpoint(std::move(checkpoint)); });
}

void DynamicsLoop::finish(const Interruption& end)
{
    const Timing timing = timer_.value().read(nextStep());
    surroundings_.endPlumed(/*isComplete=*/!end.stops() || end.stopCause == stopByPlumed);
    surroundings_.finish(timing,
                         {company_ ? company_->summary() : "", timing.table(),
                          timing.describeRanks(setup_.ranks, context().pairs.halo()),
                          MemoryUse(surroundings_.device()).describe(setup_.input.topology.atomCount())});
}

} // namespace quadrille

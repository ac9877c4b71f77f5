#include "simulation/simulation.h"

#include "context/health.h"
#include "context/observables.h"
#include "context/post_mortem.h"
#include "context/proof.h"
#include "core/moving_box.h"
#include "domdec/first_rank.h"

namespace quadrille {
namespace {

constexpr int longestBatch = 50;
static_assert(longestBatch <= forecastRows);

} // namespace

Simulation::Simulation(Device& device, const RunInput& input, const Decomposition& decomposition,
                       const Methods& methods)
    : settings_(input.settings), context_(device, input, decomposition, methods.forces, methods.links),
      integrator_(methods.integrator(
          {device, input, context_.domain, context_.particles, context_.forces.virial(), &context_.forces}))
{
    context_.pairs.setPlan(plan());
    try {
        checkDevice();
    } catch (const SimulationError&) {
        explain(/*wasStepping=*/false);
    }
    prove(context_);
    openLedger();
}

void Simulation::openLedger()
{
    if (context_.device.traits().backend == Backend::Host ||
        exchangesNeedHost(context_.device, context_.domain.ranks()))
        return;
    LedgerSources sources;
    context_.forces.listSources(sources);
    integrator_->coupling().listSources(sources);
    ledger_.emplace(context_.device, std::move(sources), std::max(settings_.energyInterval, 1));
}

/// The energies of groups are summed only when they are read, from the pair list as it is then. And
/// lambda jumps by energies that the host must have at once.
void Simulation::runAhead()
{
    const bool passesAverages = context_.input.topology.energyGroups.empty() && !settings_.lambdasJump();
    if (ledger_) schedule_.runAhead(passesAverages);
}

bool Simulation::step(const StepWork& work)
{
    beginStep(work);
    integrator_->besideForces(work.integrator);
    context_.forces.compute(context_.particles, work.forces);
    if (context_.pairs.areVoid(context_.particles)) return false;
    endStep(work);
    return true;
}

void Simulation::beginStep(const StepWork& work)
{
    if (!work.searches() || begunStep_ != nextStep_) integrator_->beforeForces(work.integrator);
    if (work.repartitions) repartition(work);
    if (work.checkHeat) planner_.checkHeat(context_.particles);
}

void Simulation::endStep(const StepWork& work)
{
    const Buffer<Float4>& velocities = integrator_->reachStep(work.integrator);
    if (work.frame) readFrame(velocities);
    integrator_->afterForces(work.integrator);
    if (ledger_ && work.integrator.energies) ledger_->enter(context_.particles.status, work.stops);
}

/// The host computes the external forces while the device runs the first of the two parts. Each is a graph
/// of its own, and so must join the streams that it forks.
bool Simulation::splitStep(StepWork work)
{
    Particles& particles = context_.particles;
    ForceSet& forces = context_.forces;
    if (externals_->needsPotential()) {
        work.forces.energies = true;
        work.forces.skipsReport = false;
        if (work.forces.slow == SlowWork::Skipped) work.forces.slow = work.integrator.slow = SlowWork::Idle;
    }
    beginStep(work);
    forces.place(particles);
    externals_->gather(particles);
    give({&work, 1}, "forces", [&] { forces.add(particles, work.forces); });
    if (context_.pairs.areVoid(particles) || !externals_->call(particles, forces)) return false;
    give({&work, 1}, externals_->launchKey(), [&] {
        integrator_->besideForces(work.integrator);
        externals_->apply(particles);
        forces.spread(particles, work.forces.energies);
        endStep(work);
    });
    return true;
}

/// Before a search: plans the lists, and shares out the atoms again if that is due.
void Simulation::repartition(const StepWork& work)
{
    if (work.integrator.wrap) planner_.review(nextStep_);
    if (hasOwnBox_) followBox();
    if (hasOwnBox_ && work.integrator.wrap) context_.forces.review(box());
    if (planner_.followsMoves())
        planner_.followMoves(context_.pairs.takeUsedLeeway(), context_.pairs.box(), nextStep_);
    context_.pairs.setPlan(plan());
    if (!context_.wantsMigration(nextStep_)) return;
    const Phase phase(context_.device, "migration");
    context_.migrate(nextStep_, std::array{&integrator_->velocities()});
    integrator_->adopt();
    planner_.adopt();
}

void Simulation::followBox()
{
    const Box now = box();
    planner_.followBox(now, nextStep_);
    context_.pairs.followBox(now);
}

void Simulation::foldBox()
{
    const Box now = box(), next = folded(now);
    if (next == now) return;
    onFirst(context_.domain.ranks(), [&] {
        const auto hasAnchor = [](const InteractionParameters& p) {
            return p[anchorParameter + 1] != 0 || p[anchorParameter + 2] != 0;
        };
        for (const InteractionList& list : context_.input.topology.interactions)
            if (isPositionRestraint(list.kind) && std::ranges::any_of(list.parameterSets, hasAnchor))
                throw SimulationError(
                    "At step {} the box leans so far that it needs other vectors, which would "
                    "move the position restraints. Use refcoord-scaling = no.",
                    nextStep_);
    });
    context_.particles.box.write(std::array{toPeriodicBox(next)});
    schedule_.resumeAt(nextStep_);
}

void Simulation::submit(std::int64_t untilStep)
try {
    assert(!finished() && untilStep > nextStep_);
    untilStep_ = std::min(untilStep - 1, context_.forces.nextDigest(nextStep_)) + 1;
    firstUnreported_ = nextStep_;
    if (ledger_ && settings_.energyInterval > 0) {
        // It ends where batches do anyway, if it can.
        const std::int64_t full =
            nextStep_ + std::int64_t{ledger_->capacity() - 1} * settings_.energyInterval;
        untilStep_ = std::min(untilStep_, full - full % longestBatch);
    }
    runBatches();
} catch (const SimulationError&) {
    explain(/*wasStepping=*/true);
}

Report Simulation::collect()
try {
    // Stale lists send the run back to the step that found them.
    for (checkDevice(); nextStep_ != report_.step + 1; checkDevice())
        runBatches();
    report_.due = outputsAt(settings_, report_.step);
    readEnergies();
    report_.biases = context_.forces.digest({firstUnreported_, nextStep_}, report_.energies);
    report_.listNote = planner_.takeNote();
    report_.constraintWarnings = integrator_->turns().take();
    return std::exchange(report_, {});
} catch (const SimulationError&) {
    explain(/*wasStepping=*/true);
}

/// Up to a step that is due for an output, or is left undone.
void Simulation::runBatches()
{
    // No kernel must wait for a peer whose host is still writing a file.
    if (!context_.pairs.needsHost()) context_.domain.ranks().barrier();
    for (bool goesOn = true; goesOn;) {
        if (const StepWork work = schedule_.workAt(nextStep_); work.needsHost() || work.looksFirst)
            checkDevice();
        if (schedule_.workAt(nextStep_).checkLeans) foldBox();
        const std::vector<StepWork> batch = nextBatch();
        const std::int64_t end = nextStep_ + std::ssize(batch);
        integrator_->prepare(nextStep_, end);
        context_.forces.prepare({nextStep_, end});
        goesOn = runBatch(batch) && end < untilStep_ && !batch.back().stops && !isAskedToStop();
        nextStep_ = end;
    }
    report_.step = nextStep_ - 1;
}

bool Simulation::runBatch(std::span<const StepWork> batch)
{
    const StepWork& first = batch.front();
    if (externals_ != nullptr &&
        externals_->begin(nextStep_, settings_.timeAt(nextStep_), first.forces.energies))
        return splitStep(first);
    bool isWhole = true;
    give(batch, "",
         [&] { isWhole = std::ranges::all_of(batch, [&](const StepWork& work) { return step(work); }); });
    return isWhole;
}

void Simulation::give(std::span<const StepWork> batch, std::string_view part,
                      const std::function<void()>& run)
{
    if (batch.back().needsHost() || context_.pairs.needsHost()) return run();
    static_assert(std::has_unique_object_representations_v<StepWork>);
    const std::string_view bytes(reinterpret_cast<const char*>(batch.data()), batch.size_bytes());
    const ListPlan& p = plan();
    const Grid grid = context_.pairs.grid();
    const bool searches = std::ranges::any_of(batch, &StepWork::searches);
    const double stray = searches ? context_.pairs.stray() : 0, outerRadius = searches ? p.outerRadius : 0;
    recordings_.replay(fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {}", part, stray, grid.nx, grid.ny,
                                   grid.nz, outerRadius, p.shrinkage, p.innerRadius, p.missesNoPair,
                                   p.temperature, p.outerMove, p.innerMove, bytes),
                       run);
}

/// One step that needs the host, or else steps that don't, up to the first that is a stop. Batches also
/// end at fixed step numbers, so that the same few keep coming back wherever the caller stops.
std::vector<StepWork> Simulation::nextBatch() const
{
    std::vector<StepWork> batch{schedule_.workAt(nextStep_)};
    // After each migration all is recorded anew, which is quickest for the few kinds of single step.
    // External forces say only step by step whether they act.
    // And a batch that starts where a list went stale would hardly ever come back.
    const bool isRare = begunStep_ && *begunStep_ / longestBatch == nextStep_ / longestBatch;
    const int length =
        context_.domain.ranks().isAlone() && externals_ == nullptr && !isRare ? longestBatch : 1;
    const auto isAlone = [](const StepWork& work) { return work.needsHost() || work.looksFirst; };
    for (std::int64_t step = nextStep_ + 1; step < untilStep_ && step % length != 0; ++step) {
        const StepWork work = schedule_.workAt(step);
        if (isAlone(batch.back()) || batch.back().stops || isAlone(work)) break;
        batch.push_back(work);
    }
    return batch;
}

/// Waits for the device, unless no step has been given to it since the last check.
/// If it has stopped for want of a search, the run goes back to that step.
void Simulation::checkDevice()
{
    if (std::exchange(checkedStep_, nextStep_) == nextStep_) return;
    Status status = context_.particles.status.read()[0];
    const bool isStale = status.fault == staleListFault, isFull = status.fault == fullListFault;
    if (isStale || isFull) {
        status = {.step = status.step};
        context_.particles.status.write({&status, 1});
        begunStep_ = checkedStep_ = nextStep_ = status.step;
    }
    checkHealth(status, nextStep_, context_.domain.topology(), context_.domain.ranks());
    if (!isStale && !isFull) return;
    // All ranks have stopped at this step, but each for the first cause that it met.
    const Communicator& ranks = context_.domain.ranks();
    if (ranks.sumOf(isStale ? 1 : 0) == 0) return schedule_.makeRoomAt(nextStep_, !ranks.isAlone());
    schedule_.resumeAt(nextStep_);
    planner_.noteStaleList(nextStep_);
}

void Simulation::explain(bool wasStepping)
{
    if (externals_ != nullptr) externals_->blameBadForce();
    rethrowWithPostMortem({context_, &integrator_->velocities(), wasStepping, planner_.firstCoarseStep()});
}

RunState Simulation::state()
{
    const Phase phase(context_.device, "checkpoint");
    if (schedule_.workAt(nextStep_).checkLeans) foldBox();
    context_.forces.place(context_.particles);
    const Domain& domain = context_.domain;
    ForceHistory history = context_.forces.save();
    CouplingState coupling =
        integrator_->coupling().save(schedule_.workAt(nextStep_ - 1).integrator.coupling.measure, &history);
    coupling.isOnStep = schedule_.workAt(nextStep_).integrator.coupling.isOnStep;
    return {{nextStep_, settings_.timeAt(nextStep_), box(), domain.gather(context_.particles.positions),
             domain.gather(integrator_->velocities())},
            std::move(coupling),
            planner_.seen(),
            std::move(history)};
}

void Simulation::resume(const RunState& state)
{
    context_.load(state.frame);
    context_.forces.resume(state.forces);
    integrator_->resume(state);
    nextStep_ = state.frame.step;
    begunStep_ = checkedStep_ = std::nullopt;
    schedule_.resumeAt(nextStep_);
    planner_.adopt();
    planner_.resume(state.motion, nextStep_);
    hasOwnBox_ |= state.frame.box != context_.input.start.box;
    openLedger();
    if (hasOwnBox_) followBox(); // so that the way from the input's box does not count as a collapse
}

Box Simulation::box() const
{
    if (!hasOwnBox_) return context_.input.start.box;
    const Box now = context_.particles.readBox();
    checkBoxHolds(now, settings_.nonbonded.cutoff(), nextStep_);
    return now;
}

void Simulation::readFrame(const Buffer<Float4>& velocities)
{
    auto& [device, input, kinds, domain, particles, forces, pairs] = context_;
    const DueOutputs due = outputsAt(settings_, nextStep_);
    Frame frame{.step = nextStep_, .time = settings_.timeAt(nextStep_), .box = box()};
    const bool isFinal = due.last && hasFinalFrame_;
    if (due.positions || isFinal) frame.positions = domain.gather(particles.positions);
    if (due.velocities || isFinal) {
        frame.velocities = domain.gather(velocities);
        const bool hasSites = input.topology.has(isVirtualSite);
        const auto positions = hasSites ? domain.gather(particles.positions) : std::vector<Vec3>();
        if (!positions.empty()) {
            if (!siteLevels_) siteLevels_ = sitesByLevel(input.topology);
            findSiteVelocities(*siteLevels_, frame.velocities, positions, frame.box);
        }
    }
    if (due.forces) frame.forces = domain.gather(particles.forces);
    if (due.compressed) report_.compressed = domain.gatherLazily(particles.positions);
    report_.frame = std::move(frame);
}

void Simulation::readEnergies()
{
    const StepWork last = schedule_.workAt(report_.step);
    const bool isReported = last.integrator.energies && last.stops;
    std::vector<std::int64_t> passed;
    for (std::int64_t step = firstUnreported_; step < report_.step + (isReported ? 0 : 1); ++step)
        if (outputsAt(settings_, step).averages) passed.push_back(step);
    std::vector<Int64> rows;
    if (ledger_ && (isReported || !passed.empty())) rows = ledger_->fetch();
    if (isReported)
        report_.energies = energiesOf(report_.step, ledger_ ? ledger_->at(rows, report_.step) : Readings());
    if (passed.empty()) return;
    report_.passedAverages = [this, passed = std::move(passed), rows = std::move(rows)] {
        std::vector<Energies> all;
        all.reserve(passed.size());
        for (const std::int64_t step : passed)
            all.push_back(energiesOf(step, ledger_->at(rows, step)));
        return all;
    };
}

Energies Simulation::energiesOf(std::int64_t step, const Readings& readings)
{
    MotionReport motion = integrator_->coupling().report(step, readings);
    if (!settings_.boxMoves()) motion.barostat.box = box();
    PotentialEnergy potential = context_.forces.energy(motion.barostat.box, readings, step);
    if (potential.alchemy && !schedule_.workAt(step).forces.foreignEnergies) {
        potential.alchemy->differences.clear();
        potential.alchemy->slopes.clear();
    }
    checkBoxHolds(motion.barostat.box, settings_.nonbonded.cutoff(), step);
    Energies energies = observe(potential, motion, context_.input);
    energies.step = step;
    energies.time = settings_.timeAt(step);
    return energies;
}

} // namespace quadrille

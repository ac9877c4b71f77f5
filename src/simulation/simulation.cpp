#include "simulation/simulation.h"

#include "gpu_utils/timeline.h"
#include "listed/site_velocities.h"
#include "nbnxm/plan/list_planner.h"
#include "simulation/health.h"
#include "simulation/minimiser.h"
#include "simulation/post_mortem.h"

#include <fmt/format.h>

namespace quadrille {

class Simulation::Run {
public:
    Run(Device& device, const RunInput& input, const Decomposition& decomposition)
        : device_(device), input_(input), domain_(device, input, decomposition),
          particles_(device, domain_.select(input.start)), integrator_(device, input, domain_, particles_),
          planner_(input, domain_, integrator_.velocities()),
          schedule_(input.settings, planner_.plan(), integrator_),
          forces_(device, input, domain_, planner_.plan()),
          tail_(input.topology, input.settings.nonbonded, input.settings.dispersionCorrection),
          nextStep_(input.settings.firstStep)
    {
        if (Barostat* barostat = integrator_.barostat()) {
            barostat->setUniformVirial(tail_.virial(1)[0].x);
            hasOwnBox_ = true;
        }
        explained(Activity::Starting, [&] { checkDevice(); });
        if (input.settings.integrator == IntegratorKind::SteepestDescent) {
            planner_.searchAtEveryStep(input.start.box);
            minimiser_.emplace(input, domain_, particles_, integrator_, forces_, tail_);
        } else if (device.traits().backend != Backend::Host) {
            explained(Activity::Starting, [&] { forces_.prove(particles_); });
        }
    }

    Report advance(std::int64_t untilStep)
    {
        Report report;
        StepWork last;
        for (bool isDone = false; !isDone;) {
            if (schedule_.workAt(nextStep_).needsHost()) checkDevice();
            const std::vector<StepWork> batch = nextBatch(untilStep);
            last = batch.back();
            integrator_.prepare(nextStep_, nextStep_ + std::ssize(batch));
            const bool isCutShort = !runBatch(batch, report);
            const std::int64_t end = nextStep_ += std::ssize(batch);
            if (end < untilStep && !last.report && !last.frame && !isCutShort) continue;
            checkDevice();
            isDone = nextStep_ == end;
        }
        report.step = nextStep_ - 1;
        report.due = schedule_.outputsAt(report.step);
        if (last.report) report.energies = readEnergies(report.step);
        report.listNote = planner_.takeNote();
        report.constraintWarnings = integrator_.takeWarnings();
        return report;
    }

    RunState state()
    {
        forces_.placeCopiesAndSites(particles_);
        const bool wasMeasured = schedule_.workAt(nextStep_ - 1).integrator.measure;
        return {{nextStep_, timeAt(nextStep_), box(), domain_.gather(particles_.positions),
                 domain_.gather(integrator_.velocities())},
                integrator_.couplingState(particles_, wasMeasured),
                planner_.seen()};
    }

    void resume(const RunState& state)
    {
        load(state.frame);
        integrator_.resume(particles_, state);
        schedule_.resumeAt(nextStep_);
        planner_.resume(state.motion, nextStep_);
        if (hasOwnBox_) followBox(); // so that the way from the input's box does not count as a collapse
    }

    Report evaluate(const Frame& frame, bool placeSites)
    {
        load(frame);
        planner_.searchAtEveryStep(frame.box);
        forces_.followBox(frame.box);
        forces_.compute(particles_,
                        {.search = true, .prune = true, .energies = true, .keepSites = !placeSites});
        checkDevice();

        const DueOutputs due = schedule_.outputsAt(frame.step);
        Report report{frame.step,
                      {.positions = due.positions, .forces = due.forces, .energies = true, .log = true}};
        report.energies = observePotential(forces_.sums(), input_, tail_, frame);
        report.frame = {frame.step, frame.time, frame.box};
        if (due.positions) report.frame->positions = domain_.gather(particles_.positions);
        if (due.forces) report.frame->forces = domain_.gather(particles_.forces);
        return report;
    }

private:
    friend class Simulation;

    /// Does `work`, and makes a BlowUp of a fault in it.
    template <typename Work>
    std::invoke_result_t<Work> explained(Activity activity, const Work& work)
    {
        try {
            return work();
        } catch (const SimulationError&) {
            rethrowWithPostMortem({activity, input_, domain_, particles_, integrator_.velocities(), forces_,
                                   planner_.firstCoarseStep()});
        }
    }

    /// Everything but the integrator takes on the frame's atoms.
    void load(const Frame& frame)
    {
        frame.box.check(input_.settings.nonbonded.cutoff());
        checkStart(frame, input_.topology);
        domain_.load(frame);
        particles_ = Particles(device_, domain_.select(frame));
        if (!domain_.ranks().isAlone()) forces_.adopt(frame.step);
        planner_.adopt();
        if (frame.box != input_.start.box) hasOwnBox_ = true;
        nextStep_ = frame.step;
        checkedStep_.reset();
    }

    /// False if the host knows that the lists were stale, and so has left the step undone.
    bool step(const StepWork& work, Report& report)
    {
        if (work.wrap) planner_.review(nextStep_);
        if (work.search && hasOwnBox_) followBox();
        if (work.wrap) integrator_.wrap(particles_);
        if (work.search && forces_.halo().wantsMigration(nextStep_)) repartition();
        if (work.checkHeat) planner_.checkHeat(particles_);
        forces_.compute(particles_, work);
        if (forces_.areVoid(particles_)) return false;
        if (work.frame) readFrame(report);
        integrator_.advance(particles_, work.integrator, forces_.virialParts(work));
        return true;
    }

    void followBox()
    {
        const Box now = box();
        planner_.followBox(now, nextStep_);
        forces_.followBox(now);
    }

    void repartition()
    {
        const Phase phase(device_, "migration");
        domain_.migrate(particles_, std::array{&integrator_.velocities()}, forces_.halo().work());
        integrator_.adopt();
        planner_.adopt();
        forces_.adopt(nextStep_);
    }

    /// False if a step was left undone. Exchanges between ranks need the host, and so can't be replayed.
    bool runBatch(std::span<const StepWork> batch, Report& report)
    {
        bool isWhole = true;
        const auto run = [&] {
            isWhole = std::ranges::all_of(batch, [&](const StepWork& work) { return step(work, report); });
        };
        if (domain_.ranks().isAlone() && !batch.back().needsHost())
            recordings_.replay(keyOf(batch), run);
        else
            run();
        return isWhole;
    }

    /// One step that needs the host, or else steps that don't, up to the first with energies. Batches also
    /// end at fixed step numbers, so that the same few keep coming back wherever the caller stops.
    [[nodiscard]] std::vector<StepWork> nextBatch(std::int64_t untilStep) const
    {
        constexpr int longestBatch = 50;
        static_assert(longestBatch <= forecastRows);
        std::vector<StepWork> batch{schedule_.workAt(nextStep_)};
        for (std::int64_t step = nextStep_ + 1; step < untilStep && step % longestBatch != 0; ++step) {
            const StepWork work = schedule_.workAt(step);
            if (batch.back().needsHost() || batch.back().report || work.needsHost()) break;
            batch.push_back(work);
        }
        return batch;
    }

    [[nodiscard]] std::string keyOf(std::span<const StepWork> batch) const
    {
        static_assert(std::has_unique_object_representations_v<StepWork>);
        const std::string_view bytes(reinterpret_cast<const char*>(batch.data()), batch.size_bytes());
        const ListPlan& plan = planner_.plan();
        return fmt::format("{} {} {} {} {} {}", plan.innerRadius, plan.missesNoPair, plan.temperature,
                           plan.outerMove, plan.innerMove, bytes);
    }

    /// Waits for the device, unless no step has been given to it since the last check.
    /// If it has stopped for want of a search, the run goes back to that step.
    void checkDevice()
    {
        if (std::exchange(checkedStep_, nextStep_) == nextStep_) return;
        Status status = particles_.status.read()[0];
        const bool isStale = status.fault == staleListFault;
        if (isStale) {
            status = {.step = status.step};
            particles_.status.write({&status, 1});
            checkedStep_ = nextStep_ = status.step;
        }
        checkHealth(status, nextStep_, domain_.topology(), domain_.ranks());
        if (!isStale) return;
        schedule_.resumeAt(nextStep_);
        planner_.noteStaleList(nextStep_);
    }

    [[nodiscard]] double timeAt(std::int64_t step) const { return input_.settings.timeAt(step); }

    [[nodiscard]] Box box() const
    {
        if (!hasOwnBox_) return input_.start.box;
        const Box now = particles_.readBox();
        checkBoxHolds(now, input_.settings.nonbonded.cutoff(), nextStep_);
        return now;
    }

    void readFrame(Report& report)
    {
        const DueOutputs due = schedule_.outputsAt(nextStep_);
        Frame frame{.step = nextStep_, .time = timeAt(nextStep_), .box = box()};
        const bool isFinal = due.last && hasFinalFrame_;
        if (due.positions || isFinal) frame.positions = domain_.gather(particles_.positions);
        if (due.velocities || isFinal) frame.velocities = domain_.gather(integrator_.velocities());
        if ((due.velocities || isFinal) && siteVelocities_.hasSites())
            siteVelocities_.complete(frame.velocities, domain_.gather(particles_.positions), frame.box);
        if (due.forces) frame.forces = domain_.gather(particles_.forces);
        if (due.compressed) report.compressed = domain_.gatherLazily(particles_.positions);
        report.frame = std::move(frame);
    }

    [[nodiscard]] Energies readEnergies(std::int64_t step) const
    {
        StepSums sums = forces_.sums();
        sums.kinetic = integrator_.energies();
        if (const Thermostat* thermostat = integrator_.thermostat())
            sums.thermostat = thermostat->energy(step);
        const Barostat* barostat = integrator_.barostat();
        sums.barostat = barostat != nullptr ? barostat->motion(particles_, step) : BoxMotion{box()};
        checkBoxHolds(sums.barostat.box, input_.settings.nonbonded.cutoff(), step);
        Energies energies = observe(sums, input_, tail_, sums.barostat.box);
        if (barostat != nullptr) observeBox(energies, sums.barostat, input_.settings.barostat, totalMass_);
        if (const Thermostat* thermostat = integrator_.thermostat())
            energies.thermostatTerms = observeThermostat(*thermostat, input_.settings.thermostat, step);
        energies.groupEnergies = observeGroups(sums, input_.topology.energyGroups);
        energies.step = step;
        energies.time = timeAt(step);
        return energies;
    }

    Device& device_;
    Recordings recordings_{device_};
    const RunInput& input_;
    Domain domain_;
    Particles particles_;
    Integrator integrator_;
    ListPlanner planner_;
    Schedule schedule_;
    Forces forces_;
    DispersionTail tail_;
    SiteVelocities siteVelocities_{input_.topology};
    std::optional<Minimiser> minimiser_;
    bool hasOwnBox_ = false;                     ///< which may differ from the input's
    double totalMass_ = massOf(input_.topology); ///< u
    std::int64_t nextStep_;
    std::optional<std::int64_t> checkedStep_;
    bool hasFinalFrame_ = true;
};

Simulation::Simulation(Device& device, const RunInput& input, const Decomposition& decomposition)
    : run_(std::make_unique<Run>(device, input, decomposition))
{
}

Simulation::~Simulation() = default;

Report Simulation::advance(std::int64_t untilStep)
{
    assert(!finished() && untilStep > nextStep());
    const Phase phase(run_->device_, "steps");
    return run_->explained(Activity::Stepping, [&] { return run_->advance(untilStep); });
}

RunState Simulation::state()
{
    const Phase phase(run_->device_, "checkpoint");
    return run_->state();
}

void Simulation::resume(const RunState& state)
{
    run_->resume(state);
}

Report Simulation::evaluate(const Frame& frame, bool placeSites)
{
    return run_->explained(Activity::Evaluating, [&] { return run_->evaluate(frame, placeSites); });
}

Descent Simulation::descend(bool mustEnd)
{
    return run_->explained(Activity::Evaluating, [&] { return run_->minimiser_->descend(mustEnd); });
}

std::vector<ConstraintWarning> Simulation::lastConstraintWarnings()
{
    return run_->integrator_.takeWarnings();
}

std::int64_t Simulation::nextStep() const
{
    return run_->nextStep_;
}

std::int64_t Simulation::lastStep() const
{
    return run_->schedule_.lastStep();
}

bool Simulation::finished() const
{
    return nextStep() > lastStep();
}

void Simulation::forgoFinalFrame()
{
    run_->hasFinalFrame_ = false;
}

const ListPlan& Simulation::plan() const
{
    return run_->planner_.plan();
}

const Nonbonded& Simulation::nonbonded() const
{
    return run_->forces_.nonbonded();
}

Nonbonded& Simulation::nonbonded()
{
    return run_->forces_.nonbonded();
}

const Domain& Simulation::domain() const
{
    return run_->domain_;
}

const PairHalo& Simulation::halo() const
{
    return run_->forces_.halo();
}

} // namespace quadrille

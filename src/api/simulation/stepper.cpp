#include "api/simulation/stepper.h"

#include "api/simulation/stepper_set.h"
#include "context/observables.h"
#include "fileio/energy_columns.h"
#include "plumed/kernel.h"

namespace quadrille::api {

std::vector<EnergyTerm> termsOf(const Energies& e)
{
    return concatenate({e.terms, e.boxTerms, e.flowTerms, e.groupEnergies, e.groupTemperatures});
}

Stepper::Stepper(const System& system, const Options& options, Communicator ranks,
                 std::shared_ptr<StepperSet> set, int number)
    : ranks_(std::move(ranks)), set_(std::move(set))
{
    failTogether(ranks_, [&] { describeRun(system, options, number); });
    requireSame(ranks_, system.fingerprint(), "system");
    requireSame(ranks_, options.run.fingerprint(), "Each of the files and the options of the run");
    options_.takeInput = [&](std::string& parameters) {
        parameters = system.parameters();
        return system.input();
    };
    options_.openDevice = [&](int /*atomCount*/) {
        return RunDevice{set_ ? set_->openDevice(number) : options.openDevice(ranks_),
                         {.description = "through the host's memory"}};
    };
    runner_ = std::make_unique<Runner>(options_);
    options_.takeInput = nullptr;
    options_.openDevice = nullptr;
    runner_->start();
    device_ = &runner_->surroundings().device();
    dynamics_ = runner_->dynamics();
    present_.emplace(*runner_);
}

void Stepper::describeRun(const System& system, const Options& options, int number)
{
    if (!system.isFromTpr()) throw InputError("system is not from a .tpr, and so has no dynamics.");
    options.refusePotential();
    options.run.applyTo(options_);
    options_.decomposition = {ranks_};
    options_.plansLater = true;
    options_.commandLine = "(none: a program runs it through the library)";
    options_.reviewEnergies = [this](Energies& energies) { keep(energies); };
    options_.pollSignals = [this] {
        polledStep_ = nextStep();
        return Signals{wantsStop_ || (!isPolledBySet_ && polls(nextStep())) ? Signals::byCaller : 0};
    };

    RunFiles& files = options_.files;
    if (system.tprPath().extension() == ".tpr") files.given[runInputRole.flag] = system.tprPath();
    if (set_) {
        set_->enrol(options_, number);
    } else if (options_.exchange.interval > 0) {
        throw InputError("exchange_interval is set, which needs a set of simulations.");
    } else if (files.isGiven(plumedRole)) {
        // PLUMED opens its files at once, and those must not be the files of a run that is still going.
        if (options_.writesFiles) OutputFile::refuseIfLocked(files[logRole]);
        options_.plumed = std::make_shared<PlumedKernel>(callersEnvironment().plumedKernel);
    } else if (options_.writesFiles) {
        files.folder = std::filesystem::current_path(); // which the caller may leave
    }
    // Without a log, nobody would hear that the run starts afresh.
    if (!options_.writesFiles && files.isGiven(continuationRole) && ranks_.isFirst() &&
        !exists(files[continuationRole]))
        throw InputError("There is no checkpoint {} to resume from.", files[continuationRole].string());
}

Stepper::Hold::Hold(Stepper& stepper, bool isOpen)
    : stepper_(stepper), wasHeld_(stepper.isHeld_.exchange(true)),
      wasOpenTo_(stepper.openTo_.exchange(isOpen ? std::this_thread::get_id() : std::thread::id()))
{
}

Stepper::Hold::~Hold()
{
    stepper_.openTo_ = wasOpenTo_;
    stepper_.isHeld_ = wasHeld_;
}

void Stepper::requireIdle() const
{
    if (isHeld_ && openTo_ != std::this_thread::get_id())
        throw InputError("simulation can't be used by one of its own callbacks{}.",
                         set_ ? ", or by others while its set advances" : "");
}

void Stepper::requireIntact() const
{
    requireIdle();
    if (isBroken_) throw InputError("simulation has failed in an earlier step, and can't go on.");
}

void Stepper::addForce(const ForceArguments& given)
{
    requireIntact();
    std::unique_ptr<CallbackForce> force;
    failTogether(ranks_, [&] {
        const bool isOnCuda = device_->traits().backend == Backend::Cuda;
        force = std::make_unique<CallbackForce>(given, runner_->setup().input.topology.atomCount(), isOnCuda);
        checkForce(*force);
    });
    requireSame(ranks_, force->fingerprint(), "Each of name, numbers and has_virial");
    forces_.push_back(std::move(force));
}

void Stepper::checkForce(const CallbackForce& force) const
{
    const std::string& name = force.name();
    if (hasBegun_)
        throw InputError("The force \"{}\" comes too late: forces are added before the first step.", name);
    if (std::ranges::count(termsOf(foreseeEnergies(runner_->setup().input)), name, &EnergyTerm::name) > 0 ||
        std::ranges::count(forces_, name, &CallbackForce::name) > 0)
        throw InputError("name is \"{}\", which another term of the energies has.", name);
    if (!force.hasVirial() && dynamics_ != nullptr && settings().barostat.kind != BarostatKind::None)
        throw InputError(
            "has_virial is not set for \"{}\", but the .tpr has a barostat, which needs the virial "
            "of every force. Give it, or run at constant volume.",
            name);
    if (force.isOnDevice() && (device_->traits().backend != Backend::Cuda || !ranks_.isAlone()))
        throw UnsupportedError("The force \"{}\" takes arrays on a CUDA device, which needs {}.", name,
                               ranks_.isAlone() ? "the backend CUDA" : "a simulation on one rank");
}

void Stepper::linkNewForces()
{
    if (linkedCount_ == forces_.size()) return;
    std::optional<RunState> state;
    if (dynamics_ != nullptr) state = dynamics_->simulation().state();
    present_->forgetForces();
    for (; linkedCount_ < forces_.size(); ++linkedCount_) {
        settings().externalTerms.push_back(forces_[linkedCount_]->name());
        runner_->surroundings().link(*forces_[linkedCount_]);
    }
    isBroken_ = true;
    runner_->remake(state);
    isBroken_ = false;
}

void Stepper::addReporter(std::int64_t interval, std::int64_t offset, qdr_report_callback callback,
                          void* data)
{
    requireIntact();
    reporters_.add(nextStep(), interval, offset, callback, data);
}

void Stepper::setPoll(qdr_poll_callback callback, void* data)
{
    requireIdle();
    if (isHeld_ && isPolledBySet_) throw InputError("The poll can't be set while the set advances.");
    poll_ = callback;
    pollData_ = data;
}

/// If it throws, the simulation is still usable.
void Stepper::begin()
{
    linkNewForces();
    present_->handOver();
    if (!hasBegun_) failTogether(ranks_, [&] { runner_->surroundings().planOutputs(); });
    hasBegun_ = true;
}

void Stepper::requireAdvanceable(std::int64_t stepCount) const
{
    if (isHeld_) throw InputError("simulation can't be advanced by one of its own callbacks.");
    requireSame(ranks_, fingerprintOf<std::int64_t>({&stepCount, 1}), "step_count");
    if (stepCount < 0) throw InputError("step_count is {}.", stepCount);
}

void Stepper::advance(std::int64_t stepCount)
{
    requireAdvanceable(stepCount);
    if (hasCompany()) throw InputError("simulation depends on the others of its set: advance them together.");
    const Hold hold(*this);
    wantsStop_ = false;
    runSteps(stepCount);
}

void Stepper::runSteps(std::int64_t stepCount)
{
    if (isBroken_) throw InputError("simulation has failed in an earlier step, and can't go on.");
    if (endCause_ && !endCause_->empty())
        throw InputError("simulation has been ended by {}. Make a new one that resumes.", *endCause_);
    isStopped_ = false;
    const std::int64_t first = nextStep(),
                       end = first + std::min(stepCount, never - std::max<std::int64_t>(first, 0));
    std::exception_ptr failure;
    while (!isStopped_ && !endCause_ && nextStep() < end) {
        begin();
        runUntil(std::min(end, reporters_.nextDue()));
        bool asksToStop = true;
        try {
            asksToStop = report();
        } catch (const ReporterFailure&) {
            failure = std::current_exception();
        }
        // Those that depend on each other stop when they next meet.
        if (asksToStop) wantsStop_ = true;
        if (asksToStop && !hasCompany()) isStopped_ = true;
    }
    if (failure) std::rethrow_exception(failure);
}

void Stepper::runUntil(std::int64_t end)
{
    present_->forget();
    isBroken_ = true;
    const Interruption due = runner_->advance(end);
    isStopped_ = due.stops();
    // The caller's own stop is only a pause.
    if (runner_->loop().finished() || (due.stops() && !due.bySignal)) {
        runner_->finish(due);
        endCause_ = due.stopCause == "-maxh" ? "max_hours" : due.stopCause;
    }
    isBroken_ = false;
}

bool Stepper::report()
{
    if (reporters_.nextDue() > nextStep()) return false;
    const Hold hold(*this, /*isOpen=*/true);
    return reporters_.call(nextStep());
}

void Stepper::keep(Energies& energies)
{
    // A pressure that left a force out would look right, and be wrong.
    if (hasPressure(energies) && !std::ranges::all_of(forces_, &CallbackForce::hasVirial)) {
        constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
        std::ranges::find(energies.terms, "Pressure", &EnergyTerm::name)->value = unknown;
        energies.virial = energies.pressure = unknown * Tensor();
        energies.surfaceTension = unknown;
    }
    energyStep_ = energies.step;
    energies_ = termsOf(energies);
}

void Stepper::writeCheckpoint()
{
    requireIntact();
    requireDynamics("checkpoint");
    if (options_.checkpointMinutes < 0)
        throw InputError("simulation writes no checkpoint, as {}.",
                         options_.writesFiles ? "checkpoint_minutes is negative" : "it has no prefix");
    if (endCause_) return; // Its last steps have seen to that.
    begin();
    dynamics_->writeCheckpoint();
}

double Stepper::minimise(double tolerance, std::int64_t stepCount)
{
    requireAtoms();
    requireSame(ranks_, fingerprintOf<double>(std::array{tolerance, static_cast<double>(stepCount)}),
                "Each of tolerance and step_count");
    if (!(tolerance >= 0)) throw InputError("tolerance is {}, but can't be negative.", tolerance);
    if (stepCount < -1) throw InputError("step_count is {}.", stepCount);
    if (dynamics_ == nullptr) {
        if (hasBegun_ && (tolerance > 0 || stepCount >= 0))
            throw InputError("The minimisation has begun, and keeps its tolerance and its steps.");
        if (tolerance > 0) settings().minimiser.forceTolerance = tolerance;
        if (stepCount >= 0) settings().stepCount = stepCount;
        advance(never);
        return runner_->loop().greatestForce();
    }
    if (settings().awh)
        throw UnsupportedError("The .tpr has awh = yes, which can't be combined with a minimisation.");
    const Lambdas now = lambdas();
    const Hold hold(*this);
    linkNewForces();
    return present_->minimise(tolerance, stepCount, now, [&] {
        return ranks_.sumOf((isPolledBySet_ ? wantsStop_.load() : polls(nextStep())) ? 1 : 0) > 0;
    });
}

} // namespace quadrille::api

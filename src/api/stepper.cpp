#include "api/stepper.h"

#include "api/failure.h"
#include "context/observables.h"
#include "core/slab_cell.h"
#include "domdec/first_rank.h"
#include "ewald/tuning.h"
#include "fileio/energy_columns.h"
#include "simulation/simulation.h"

#include <quadrille/quadrille.h>

namespace quadrille::api {
namespace {

/// Callers may ask by index, so these stay the terms of release 0.1.0, in its order.
std::vector<EnergyTerm> termsOf(const Energies& e)
{
    return concatenate({e.terms, e.boxTerms, e.flowTerms, e.groupEnergies, e.groupTemperatures});
}

} // namespace

Stepper::Stepper(const System& system, const Options& options, Communicator ranks)
    : ranks_(std::move(ranks)), input_(system.input())
{
    failTogether(ranks_, [&] {
        if (!system.isFromTpr()) throw InputError("system is not from a .tpr, and so has no dynamics.");
        if (input_.settings.minimises())
            throw UnsupportedError("The .tpr is for a minimisation, which only `quadrille mdrun` runs.");
        options.refusePotential();
    });
    requireSame(ranks_, system.fingerprint(), "system");
    // No trajectory is written, and so no step need wait to copy one out.
    OutputSettings& output = input_.settings.output;
    output.positions = output.velocities = output.forces = output.compressed = 0;
    device_ = options.openDevice(ranks_).device;
    input_.settings.nonbonded.split = chooseSplit(input_, input_.start.box, device_->traits(), ranks_);
    makeSimulation();
}

Stepper::~Stepper() = default;

void Stepper::makeSimulation()
{
    simulation_.reset();
    Methods methods;
    input_.settings.externalTerms.clear();
    for (const auto& force : forces_) {
        input_.settings.externalTerms.push_back(force->name());
        methods.links.externals.push_back(force.get());
    }
    simulation_ = std::make_unique<Simulation>(*device_, input_, Decomposition{ranks_}, methods);
    simulation_->runAhead();
}

/// There is no simulation if one with the user's forces could not be made.
std::int64_t Stepper::nextStep() const
{
    return simulation_ ? simulation_->nextStep() : input_.settings.firstStep;
}

void Stepper::requireIdle() const
{
    if (isAdvancing_) throw InputError("simulation can't be used by one of its own callbacks.");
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
        force = std::make_unique<CallbackForce>(given, input_.topology.atomCount(), isOnCuda);
        checkForce(*force);
    });
    requireSame(ranks_, force->fingerprint(), "Each of name, numbers and has_virial");
    forces_.push_back(std::move(force));
}

void Stepper::checkForce(const CallbackForce& force) const
{
    const std::string& name = force.name();
    if (nextStep() != input_.settings.firstStep)
        throw InputError("The force \"{}\" comes too late: forces are added before the first step.", name);
    if (std::ranges::count(termsOf(foreseeEnergies(input_)), name, &EnergyTerm::name) > 0 ||
        std::ranges::count(forces_, name, &CallbackForce::name) > 0)
        throw InputError("name is \"{}\", which another term of the energies has.", name);
    if (!force.hasVirial() && input_.settings.barostat.kind != BarostatKind::None)
        throw InputError(
            "has_virial is not set for \"{}\", but the .tpr has a barostat, which needs the virial "
            "of every force. Give it, or run at constant volume.",
            name);
    if (force.isOnDevice() && (device_->traits().backend != Backend::Cuda || !ranks_.isAlone()))
        throw UnsupportedError("The force \"{}\" takes arrays on a CUDA device, which needs {}.", name,
                               ranks_.isAlone() ? "the backend CUDA" : "a simulation on one rank");
}

void Stepper::advance(std::int64_t stepCount)
{
    requireIntact();
    requireSame(ranks_, fingerprintOf<std::int64_t>({&stepCount, 1}), "step_count");
    if (stepCount < 0) throw InputError("step_count is {}.", stepCount);
    const std::int64_t first = nextStep();
    const std::int64_t end = first + std::min(stepCount, std::numeric_limits<std::int64_t>::max() -
                                                             std::max<std::int64_t>(first, 0));
    frame_.reset();
    const ScopedValue advancing(isAdvancing_, true);
    isBroken_ = true;
    if (input_.settings.externalTerms.size() != forces_.size()) makeSimulation();
    runUntil(end);
    isBroken_ = false;
}

void Stepper::runUntil(std::int64_t end)
{
    while (!simulation_->finished() && nextStep() < end) {
        const Report report = simulation_->advance(end);
        if (report.energies)
            keep(*report.energies);
        else if (report.passedAverages)
            keep(report.passedAverages().back());
    }
}

void Stepper::keep(const Energies& energies)
{
    energyStep_ = energies.step;
    energies_ = termsOf(energies);
    // A pressure that left a force out would look right, and be wrong.
    if (!std::ranges::all_of(forces_, &CallbackForce::hasVirial))
        std::ranges::find(energies_, "Pressure", &EnergyTerm::name)->value =
            std::numeric_limits<double>::quiet_NaN();
}

std::int64_t Stepper::fact(int which) const
{
    requireIdle();
    switch (which) {
    case QDR_SIMULATION_ATOM_COUNT: return input_.topology.atomCount();
    case QDR_SIMULATION_STEP: return nextStep();
    case QDR_SIMULATION_FINISHED: return !isBroken_ && simulation_->finished() ? 1 : 0;
    case QDR_SIMULATION_ENERGY_STEP: return energyStep_;
    case QDR_SIMULATION_ENERGY_COUNT: return std::ssize(energies_);
    default: throw InputError("fact is {}, which is no qdr_simulation_fact of this release.", which);
    }
}

const EnergyTerm& Stepper::energy(int index) const
{
    requireIdle();
    if (index < 0 || index >= std::ssize(energies_))
        throw InputError("index is {}, but there are {} terms.", index, energies_.size());
    return energies_[index];
}

std::vector<double> Stepper::numbersOf(int array)
{
    requireIntact();
    if (!frame_) {
        frame_ = simulation_->state().frame;
        frame_->box = boxOfCell(frame_->box, input_.settings);
        for (std::vector<Vec3>* vectors : {&frame_->positions, &frame_->velocities})
            *vectors = fromFirst(ranks_, [&] { return std::move(*vectors); });
    }
    return api::numbersOf(*frame_, array);
}

} // namespace quadrille::api

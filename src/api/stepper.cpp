#include "api/stepper.h"

#include "api/failure.h"
#include "ewald/tuning.h"
#include "fileio/energy_columns.h"
#include "simulation/simulation.h"

#include <quadrille/quadrille.h>

namespace quadrille::api {
namespace {

void shareFromFirst(const Communicator& ranks, std::vector<Vec3>& vectors)
{
    if (ranks.isAlone()) return;
    const std::string bytes =
        ranks.broadcast({reinterpret_cast<const char*>(vectors.data()), vectors.size() * sizeof(Vec3)});
    vectors.resize(bytes.size() / sizeof(Vec3));
    bytes.copy(reinterpret_cast<char*>(vectors.data()), bytes.size());
}

} // namespace

Stepper::Stepper(const System& system, const Options& options, Communicator ranks)
    : ranks_(std::move(ranks)), input_(system.input())
{
    failTogether(ranks_, [&] {
        if (!system.isFromTpr()) throw InputError("system is not from a .tpr, and so has no dynamics.");
        if (input_.settings.integrator == IntegratorKind::SteepestDescent)
            throw UnsupportedError("The .tpr is for a minimisation, which only `quadrille mdrun` runs.");
        options.refusePotential();
    });
    requireSame(ranks_, system.fingerprint(), "system");
    // No trajectory is written, and so no step need wait to copy one out.
    OutputSettings& output = input_.settings.output;
    output.positions = output.velocities = output.forces = output.compressed = 0;
    device_ = options.openDevice(ranks_).device;
    input_.settings.nonbonded.split = chooseSplit(input_, input_.start.box, device_->traits(), ranks_);
    simulation_ = std::make_unique<Simulation>(*device_, input_, Decomposition{ranks_});
    simulation_->runAhead();
}

Stepper::~Stepper() = default;

void Stepper::requireIntact() const
{
    if (isBroken_) throw InputError("simulation has failed in an earlier step, and can't go on.");
}

void Stepper::advance(std::int64_t stepCount)
{
    requireIntact();
    requireSame(ranks_, fingerprintOf<std::int64_t>({&stepCount, 1}), "step_count");
    if (stepCount < 0) throw InputError("step_count is {}.", stepCount);
    const std::int64_t first = simulation_->nextStep();
    const std::int64_t end = first + std::min(stepCount, std::numeric_limits<std::int64_t>::max() -
                                                             std::max<std::int64_t>(first, 0));
    frame_.reset();
    isBroken_ = true;
    while (!simulation_->finished() && simulation_->nextStep() < end) {
        const Report report = simulation_->advance(end);
        if (!report.energies && !report.passedAverages) continue;
        const Energies now = report.energies ? *report.energies : report.passedAverages().back();
        energyStep_ = now.step;
        // Callers may ask by index, so these stay the terms of release 0.1.0, in its order.
        energies_ = concatenate(
            {now.terms, now.boxTerms, now.boxVelocities, now.groupEnergies, now.groupTemperatures});
    }
    isBroken_ = false;
}

std::int64_t Stepper::fact(int which) const
{
    switch (which) {
    case QDR_SIMULATION_ATOM_COUNT: return input_.topology.atomCount();
    case QDR_SIMULATION_STEP: return simulation_->nextStep();
    case QDR_SIMULATION_FINISHED: return simulation_->finished() ? 1 : 0;
    case QDR_SIMULATION_ENERGY_STEP: return energyStep_;
    case QDR_SIMULATION_ENERGY_COUNT: return std::ssize(energies_);
    default: throw InputError("fact is {}, which is no qdr_simulation_fact of this release.", which);
    }
}

const EnergyTerm& Stepper::energy(int index) const
{
    if (index < 0 || index >= std::ssize(energies_))
        throw InputError("index is {}, but there are {} terms.", index, energies_.size());
    return energies_[index];
}

std::vector<double> Stepper::numbersOf(int array)
{
    requireIntact();
    if (!frame_) {
        frame_ = simulation_->state().frame;
        shareFromFirst(ranks_, frame_->positions);
        shareFromFirst(ranks_, frame_->velocities);
    }
    return api::numbersOf(*frame_, array);
}

} // namespace quadrille::api

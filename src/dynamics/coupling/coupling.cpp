#include "dynamics/coupling/coupling.h"

#include "core/slab_cell.h"
#include "domdec/first_rank.h"
#include "dynamics/coupling/frozen_molecules.h"

namespace quadrille {

Coupling::Coupling(const RunInput& input, const Domain& domain, Particles& particles,
                   Buffer<Float4>& velocities, VirialSources virial)
    : input_(input), domain_(domain), particles_(particles), velocities_(velocities),
      virial_(std::move(virial))
{
    const RunSettings& settings = input.settings;
    if (settings.thermostat.kind != ThermostatKind::None) thermostat_.emplace(velocities.device(), settings);
    if (GroupMotion::slotCount(settings) > 0) groups_.emplace(settings, domain, particles, kinetics_);
    if (Driving::isIn(settings.driving)) driving_.emplace(input, domain, particles, velocities, kinetics_);
    if (!settings.boxMoves()) return;
    // A checkpoint will have only these floats, so the inverse heights must follow from them.
    const Box box = particles.readBox();
    particles.box.write(std::array{toPeriodicBox(box)});
    if (settings.barostat.kind != BarostatKind::None)
        barostat_.emplace(velocities.device(), settings, box, virial_.uniform);
    if (barostat_) placeFrozenMolecules(input.start, true);
    if (deforms_) driving_->wrap(false);
}

void Coupling::placeFrozenMolecules(const Frame& frame, bool intoBox)
{
    std::vector<Vec3> positions;
    const bool hasFrozenAtoms = fromFirst(domain_.ranks(), [&] {
        if (std::ranges::any_of(input_.topology.atoms, [](const Atom& atom) { return atom.frozenAxes != 0; }))
            positions = joinFrozenMolecules(input_.topology, frame, intoBox, unwrappedAxes(input_.settings));
        return !positions.empty();
    });
    if (hasFrozenAtoms) particles_.positions.write(toFloat4s(domain_.select(positions)));
}

CouplingWork Coupling::workAt(std::int64_t step, bool wantsEnergies, bool wantsEnergiesNext,
                              bool wantsVelocities) const
{
    const int comInterval = input_.settings.comRemovalInterval;
    const bool removeCom = comInterval > 0 && step % comInterval == 0;
    const bool rescaleNext = thermostat_ && thermostat_->actsAt(step + 1);
    const bool sample = barostat_ && barostat_->samplesAt(step);
    const bool sampleNext = barostat_ && barostat_->samplesAt(step + 1);
    CouplingWork work{.rescale = thermostat_ && thermostat_->actsAt(step),
                      .measure = wantsEnergies || wantsEnergiesNext || rescaleNext || removeCom || sample ||
                                 sampleNext,
                      .removeCom = removeCom,
                      .samplePressure = sample,
                      .moveBox = barostat_ && barostat_->movesAt(step),
                      .deformBox = deforms_,
                      .renewCosine = input_.settings.driving.cosineAcceleration != 0 &&
                                     step % std::max(input_.settings.energyInterval, 1) == 0};
    work.measure |= work.renewCosine;
    if (!isVerlet()) return work;
    work.isOnStep = step == startingStep_;
    work.closeChains = thermostat_ && thermostat_->closesAt(step) && !work.isOnStep;
    work.measure = wantsEnergies || sample;
    work.measureOnStep = work.measure || wantsVelocities || removeCom || work.rescale || work.closeChains ||
                         work.isOnStep || work.moveBox;
    return work;
}

void Coupling::prepare(std::int64_t first, std::int64_t end)
{
    if (PerturbedMasses* masses = kinetics_.perturbedMasses())
        masses->lambdas().prepare(first, end, /*state=*/{});
    if (thermostat_) thermostat_->prepare(first, end);
    if (barostat_) barostat_->prepare(first, end);
    if (deforms_) driving_->prepare(first, end);
}

void Coupling::followTemperatures()
{
    if (thermostat_) thermostat_->forgetForecast();
    if (barostat_) barostat_->forgetForecast();
}

void Coupling::beforeMove(const CouplingWork& work)
{
    const bool sparesFlow = driving_ && (work.rescale || work.moveBox);
    if (sparesFlow) driving_->addFlow(-1);
    if (work.rescale) thermostat_->rescale(particles_, velocities_, kinetics_);
    if (work.moveBox) barostat_->beginMove(particles_, velocities_, kinetics_);
    if (sparesFlow) driving_->addFlow(1);
    if (driving_) driving_->accelerate();
}

void Coupling::measure(const CouplingWork& work, const Buffer<Float4>& velocities,
                       const std::function<void()>& addOthers)
{
    kinetics_.measure(particles_, driving_ ? driving_->beginMeasurement() : velocities, [&] {
        addOthers();
        if (work.samplePressure) kinetics_.addVirial(particles_, virial_.parts);
        if (work.removeCom && groups_) groups_->measure(velocities);
    });
    if (driving_) driving_->endMeasurement(work.renewCosine);
}

void Coupling::removeComMotion(Buffer<Float4>& velocities, bool hasDrifted)
{
    kinetics_.removeComMotion(particles_, velocities);
    if (groups_) groups_->undo(velocities, hasDrifted);
}

void Coupling::stopAtStart()
{
    measure({.removeCom = true}, velocities_, [] {});
    removeComMotion(velocities_, /*hasDrifted=*/false);
}

void Coupling::afterMove(const CouplingWork& work, const std::function<void()>& addOthers)
{
    if (work.measure) measure(work, velocities_, addOthers);
    if (work.measure && isVerlet()) kinetics_.restore(particles_);
    if (work.removeCom && !isVerlet()) removeComMotion(velocities_, /*hasDrifted=*/true);
    if (work.samplePressure || work.moveBox)
        barostat_->finishStep(particles_, velocities_, kinetics_, work.samplePressure, work.moveBox);
    if (work.deformBox) driving_->moveBox();
}

void Coupling::onStep(const CouplingWork& work, Buffer<Float4>& onStep)
{
    measure({.removeCom = work.removeCom}, onStep, [] {});
    if (work.removeCom && !work.isOnStep) {
        removeComMotion(onStep, /*hasDrifted=*/false);
        removeComMotion(velocities_, /*hasDrifted=*/true);
    }
    if (work.rescale || work.closeChains)
        thermostat_->rescaleOnStep(particles_, velocities_, onStep, kinetics_, work.closeChains,
                                   work.rescale);
    if (work.moveBox) barostat_->beginMove(particles_, velocities_, kinetics_);
}

MotionReport Coupling::report(std::int64_t step, const Readings& readings) const
{
    MotionReport report{.kinetic = kinetics_.read(readings), .mass = kinetics_.massAt(step)};
    if (barostat_) report.barostat = barostat_->motion(particles_, step, readings);
    if (deforms_ && !(barostat_ && barostat_->movesAt(step)))
        report.barostat.box = toBox(readings.of(driving_->lastBox()).front());
    if (driving_) report.cosineFlow = readings.of(driving_->flow()).front().w;
    if (!thermostat_) return report;
    const CouplingWork work = workAt(step, true, false);
    const std::vector<Bath> baths = readings.of(thermostat_->baths());
    const bool isMidway = isVerlet() && (work.rescale || work.closeChains);
    const std::vector<Bath> shown = isMidway ? readings.of(thermostat_->bathsOnStep()) : baths;
    report.thermostat = thermostat_->energy(step, shown);
    for (int bath = 0; work.closeChains && bath < kinetics_.bathCount(); ++bath)
        report.kinetic.byGroup[bath] = std::pow(double{shown[bath].scale}, 2) * report.kinetic.byGroup[bath];
    const ThermostatSettings& settings = input_.settings.thermostat;
    if (settings.kind == ThermostatKind::NoseHoover ? settings.reportsFriction : work.rescale)
        report.baths = baths;
    return report;
}

void Coupling::listSources(LedgerSources& sources) const
{
    sources.add(kinetics_.tallies());
    if (thermostat_) sources.add(thermostat_->baths());
    if (thermostat_ && isVerlet()) sources.add(thermostat_->bathsOnStep());
    if (driving_) sources.add(driving_->flow());
    if (deforms_) sources.add(driving_->lastBox());
    if (!barostat_) return;
    sources.add(barostat_->state());
    sources.add(particles_.box);
}

CouplingState Coupling::save(bool wasMeasured, ForceHistory* flow) const
{
    if (driving_ && flow != nullptr) driving_->save(*flow);
    CouplingState state;
    if (wasMeasured) kinetics_.saveHalfStep(state);
    if (thermostat_) thermostat_->save(state);
    if (barostat_) barostat_->save(state, particles_.readBox());
    return state;
}

void Coupling::resume(const RunState& state)
{
    startingStep_ = state.coupling.isOnStep ? std::optional(state.frame.step) : std::nullopt;
    if (PerturbedMasses* masses = kinetics_.perturbedMasses())
        masses->lambdas().hold(masses->lambdas().at(state.frame.step - 1));
    kinetics_.followMasses(particles_, velocities_);
    if (barostat_) placeFrozenMolecules(state.frame, false);
    if (deforms_) driving_->wrap(false);
    measure({}, velocities_, [] {});
    if (driving_) driving_->resume(state.forces);
    kinetics_.resumeHalfStep(state.coupling);
    if (thermostat_) thermostat_->resume(state.coupling);
    if (barostat_) barostat_->resume(state.coupling, particles_.readBox());
}

void Coupling::takeOn(const CouplingState& state, const Box& box)
{
    kinetics_.measure(particles_, velocities_);
    if (barostat_) barostat_->resume(state, box);
}

} // namespace quadrille

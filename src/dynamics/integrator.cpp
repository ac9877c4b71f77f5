#include "dynamics/integrator.h"

#include "core/errors.h"
#include "dynamics/frozen_molecules.h"
#include "dynamics/kernels/atom_traits.h"

#include <numbers>

namespace quadrille {
namespace {

constexpr std::int64_t neverSettled = std::numeric_limits<std::int64_t>::max();

Stride strideOf(const RunSettings& settings)
{
    // An atom that crosses the whole range of its interactions in one step has not been integrated.
    const double topSpeed = settings.nonbonded.cutoff() / settings.timeStep;
    // LINCS may need several steps to bring a rough structure onto its constraints.
    constexpr int settlingSteps = 20;
    return {.settledStep = settings.firstStep + settlingSteps,
            .dt = static_cast<float>(settings.timeStep),
            .inverseDt = static_cast<float>(1 / settings.timeStep),
            .topSpeed2 = static_cast<float>(topSpeed * topSpeed),
            .topStretch = 2,
            .leastCosine = static_cast<float>(std::cos(settings.lincsWarnAngle * std::numbers::pi / 180)),
            .lincsOrder = settings.lincsOrder,
            .lincsIterations = settings.lincsIterations};
}

/// For a move that is no step, and may leave the constraints as far off their lengths as it likes.
Stride unreviewed(Stride stride)
{
    stride.settledStep = neverSettled;
    stride.topStretch = std::numeric_limits<float>::infinity();
    stride.leastCosine = recordsNoTurn;
    return stride;
}

std::vector<Float4> startingVelocities(const Frame& start, const Topology& share)
{
    checkStart(start, share);
    std::vector<Float4> velocities(share.atomCount());
    for (int atom = 0; atom < share.atomCount(); ++atom) {
        const Atom& own = share.atoms[atom];
        const Float3 v = freePart(own.frozenAxes, xyz(toFloat4(start.velocities[share.globalNumber(atom)])));
        if (own.mass > 0) velocities[atom] = withW(v, static_cast<float>(own.inverseMass()));
    }
    return velocities;
}

} // namespace

void checkStart(const Frame& start, const Topology& share)
{
    // In nm. Out there, floats are further apart than atoms are.
    constexpr double farthest = 1e6;
    for (int atom = 0; atom < share.atomCount(); ++atom) {
        const int number = share.globalNumber(atom);
        const double speed = start.velocities.empty() ? 0 : norm(start.velocities[number]);
        if (!(norm(start.positions[number]) < farthest && std::isfinite(speed)))
            throw InputError("The starting position or velocity of {} is too large or not a number.",
                             share.describe(atom));
    }
}

Integrator::Integrator(Device& device, const RunInput& input, Domain& domain, Particles& particles)
    : whole_(input.topology), domain_(domain), stride_(strideOf(input.settings)),
      comRemovalInterval_(input.settings.comRemovalInterval),
      velocities_(device, startingVelocities(input.start, domain.topology())),
      turnLog_(device, input.topology, domain), leapFrog_(device, domain, turnLog_),
      kinetics_(device, input, domain)
{
    if (input.settings.thermostat.kind != ThermostatKind::None) thermostat_.emplace(device, input.settings);
    if (input.settings.barostat.kind != BarostatKind::None) {
        // A checkpoint will have only these floats, so the inverse heights must follow from them.
        const Box box = particles.readBox();
        particles.box.write(std::array{toPeriodicBox(box)});
        barostat_.emplace(device, input.settings, box);
        placeFrozenMolecules(particles, input.start, true);
    }
    if (input.settings.integrator == IntegratorKind::Stochastic)
        langevin_.emplace(device, input.settings, domain.topology());
    if (input.topology.hasBondConstraints) deviation_.emplace(device, domain);
    const bool hasConstraints = input.topology.find(Interaction::Constraint) != nullptr ||
                                input.topology.find(Interaction::Settle) != nullptr;
    hasHeldAxes_ = hasConstraints && std::ranges::any_of(whole_.atoms, [](const Atom& atom) {
                       return atom.frozenAxes != 0 && atom.inverseMass() > 0;
                   });
    if (!input.settings.continuation && hasConstraints) constrainStart(particles, input.settings.firstStep);
    if (!input.settings.continuation && comRemovalInterval_ > 0) {
        kinetics_.measure(particles, velocities_);
        kinetics_.removeComMotion(particles, velocities_);
    }
    kinetics_.measure(particles, velocities_);

    // None of that counts as a step, but its faults stand.
    std::vector<Status> status = particles.status.read();
    status[0].step = input.settings.firstStep;
    status[0].faultStepTag = 0;
    if (status[0].fault == kineticFault) status[0].fault = positionFault;
    particles.status.write(status);
}

void Integrator::adopt()
{
    turnLog_.adopt();
    leapFrog_ = LeapFrog(velocities_.device(), domain_, turnLog_);
    kinetics_.adopt();
    if (langevin_) langevin_->adopt(domain_.topology());
    if (deviation_) deviation_.emplace(velocities_.device(), domain_);
}

void Integrator::placeFrozenMolecules(Particles& particles, const Frame& frame, bool intoBox) const
{
    if (std::ranges::any_of(whole_.atoms, [](const Atom& atom) { return atom.frozenAxes != 0; }))
        particles.positions.write(toFloat4s(domain_.select(joinFrozenMolecules(whole_, frame, intoBox))));
}

void Integrator::constrainStart(Particles& particles, std::int64_t firstStep)
{
    particles.forces.zero();

    // A step from rest, without forces, only puts the atoms on their constraints. What it turns too far
    // is put down to the first step. As in GROMACS, it may move an atom along an axis that is frozen, if not
    // all are: otherwise there may be no way to meet the constraint.
    std::vector<Float4> atRest = velocities_.read();
    for (Float4& velocity : atRest)
        velocity = {0, 0, 0, velocity.w};
    Buffer<Float4> scratch(velocities_.device(), atRest);
    Stride onto = unreviewed(stride_);
    onto.leastCosine = stride_.leastCosine;
    leapFrog_.advance(particles, scratch, kinetics_.totals(), onto,
                      {.isOddStep = firstStep % 2 != 0, .holdsAfter = false});

    // A step back in time finds the velocities that lead from constrained positions to these.
    Stride back = unreviewed(stride_);
    back.dt = -stride_.dt;
    back.inverseDt = -stride_.inverseDt;
    scratch.copyFrom(particles.positions);
    leapFrog_.advance(particles, velocities_, kinetics_.totals(), back, {});
    particles.positions.copyFrom(scratch);
}

IntegratorWork Integrator::workAt(std::int64_t step, bool wantEnergies, bool wantEnergiesNext) const
{
    const bool removeCom = comRemovalInterval_ > 0 && step % comRemovalInterval_ == 0;
    const bool rescaleNext = thermostat_ && thermostat_->actsAt(step + 1);
    const bool sample = barostat_ && barostat_->samplesAt(step);
    const bool sampleNext = barostat_ && barostat_->samplesAt(step + 1);
    return {.rescale = thermostat_ && thermostat_->actsAt(step),
            .virial = wantEnergies || sample,
            .measure = wantEnergies || wantEnergiesNext || rescaleNext || removeCom || sample || sampleNext,
            .removeCom = removeCom,
            .isOddStep = step % 2 != 0,
            .samplePressure = sample,
            .moveBox = barostat_ && barostat_->movesAt(step),
            .measureDeviation = deviation_ && wantEnergies};
}

void Integrator::prepare(std::int64_t first, std::int64_t end)
{
    if (thermostat_) thermostat_->prepare(first, end);
    if (barostat_) barostat_->prepare(first, end);
    if (langevin_) langevin_->prepare(first, end);
}

void Integrator::advance(Particles& particles, const IntegratorWork& work, std::span<const VirialPart> virial)
{
    Stride stride = stride_;
    stride.wantsVirial = work.virial;
    if (work.rescale) thermostat_->rescale(particles, velocities_, kinetics_);
    if (work.moveBox) barostat_->beginMove(particles, velocities_, kinetics_);
    if (langevin_)
        langevin_->advance(leapFrog_, particles, velocities_, kinetics_, stride, work.isOddStep);
    else
        leapFrog_.advance(particles, velocities_, kinetics_.totals(), stride, {.isOddStep = work.isOddStep});
    if (work.measureDeviation) deviation_->measure(particles, kinetics_.totals());
    if (work.samplePressure) kinetics_.addVirial(particles, virial);
    if (work.measure) kinetics_.measure(particles, velocities_);
    if (work.removeCom) kinetics_.removeComMotion(particles, velocities_);
    if (work.samplePressure || work.moveBox)
        barostat_->finishStep(particles, velocities_, kinetics_, work.samplePressure, work.moveBox);
}

void Integrator::coast(Particles& particles, bool isProbe)
{
    Stride stride = stride_;
    if (isProbe) {
        stride = unreviewed(stride_);
        stride.lincsIterations = 0;
        stride.wantsVirial = 1;
    } else {
        stride.settledStep = neverSettled;
        stride.topStretch = 1.5F; // beyond which GROMACS's minimiser takes a step back too
    }
    particles.forces.zero();
    if (hasHeldAxes_) {
        // Holding an axis undoes part of the constraints' work. Dynamics makes up for that in the next step,
        // but a minimiser would stretch them to lower the energy. So the move is corrected until both hold.
        constexpr int corrections = 30;
        const Stride draft = unreviewed(stride);
        Buffer<Float4> start(velocities_.device(), particles.positions.size());
        start.copyFrom(particles.positions);
        for (int n = 0; n < corrections; ++n) {
            leapFrog_.advance(particles, velocities_, kinetics_.totals(), draft, {.countsStep = false});
            particles.positions.copyFrom(start);
        }
    }
    leapFrog_.advance(particles, velocities_, kinetics_.totals(), stride, {.countsStep = false});
    if (isProbe) kinetics_.measure(particles, velocities_);
}

double Integrator::squaredDeviations(Particles& particles)
{
    if (!deviation_) return 0;
    deviation_->measure(particles, kinetics_.totals());
    kinetics_.measure(particles, velocities_);
    return kinetics_.read().squaredDeviations;
}

CouplingState Integrator::couplingState(const Particles& particles, bool wasMeasured) const
{
    CouplingState state;
    if (wasMeasured) state.halfStepKinetic = kinetics_.halfStep();
    if (thermostat_) thermostat_->save(state);
    if (barostat_) barostat_->save(state, particles.readBox());
    return state;
}

void Integrator::resume(Particles& particles, const RunState& state)
{
    velocities_ = Buffer<Float4>(velocities_.device(), startingVelocities(state.frame, domain_.topology()));
    adopt();
    turnLog_.rewind(state.frame.step);
    kinetics_.measure(particles, velocities_);
    kinetics_.setHalfStep(state.coupling.halfStepKinetic);
    if (thermostat_) thermostat_->resume(state.coupling);
    if (barostat_) barostat_->resume(state.coupling);
    if (barostat_) barostat_->takeShape(particles.readBox());
    if (barostat_) placeFrozenMolecules(particles, state.frame, false);
}

} // namespace quadrille

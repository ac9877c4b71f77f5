#include "minimise/minimiser.h"

#include "context/health.h"
#include "context/observables.h"
#include "context/post_mortem.h"
#include "context/proof.h"
#include "domdec/first_rank.h"
#include "external/externals.h"
#include "minimise/frozen_overlaps.h"

namespace quadrille {
namespace {

/// Constraints take a move as a velocity, which is the move over this time. In ps.
constexpr double moveTime = 0.001;

/// Lists that miss no pair, which last for many steps, as few atoms move by as much as a hundredth of a nm.
ListPlan planForDescent(const RunInput& input)
{
    constexpr double innerBuffer = 0.05, outerBuffer = 0.15; // nm
    const double cutoff = input.settings.nonbonded.cutoff();
    const double outer =
        std::max(std::min(cutoff + outerBuffer, 0.98 * input.start.box.smallestHeight()), cutoff);
    return {.outerRadius = outer, .innerRadius = std::min(cutoff + innerBuffer, outer), .missesNoPair = true};
}

} // namespace

void adaptToMinimisation(RunInput& input)
{
    input.start.velocities.clear();
    RunSettings& settings = input.settings;
    settings.firstStep = input.start.step = 0;
    settings.energyInterval = settings.output.compressed = settings.output.velocities = 0;
    if (settings.alchemy) settings.alchemy->perStep = 0;
    if (settings.pulling && settings.pulling->has(PullType::Constraint))
        throw UnsupportedError(
            "A minimisation can't keep a pull coordinate of the type constraint. Use a stiff umbrella.");
    setAsideFrozenOverlaps(input);
}

std::string_view nameOfMinimiser(const RunSettings& settings)
{
    switch (settings.integrator) {
    case IntegratorKind::ConjugateGradients: return "Polak-Ribiere Conjugate Gradients";
    case IntegratorKind::Bfgs: return "Low-Memory BFGS Minimizer";
    default: return "Steepest Descents";
    }
}

Minimiser::Minimiser(Context& context)
    : context_(context), setAside_(fromFirst(domain_.ranks(), [&] { return energyOfFrozenOverlaps(input_); }))
{
    if (input_.settings.integrator > IntegratorKind::SteepestDescent)
        lineSearch_.emplace(input_.settings, constraints_.exist(), space_, bestForces_, trialForces_);
    context.forces.prepare({0, 1});
    context.pairs.setPlan(planForDescent(input_));
    std::vector<Float4> atRest;
    for (const Atom& atom : domain_.topology().atoms)
        atRest.push_back({0, 0, 0, atom.inverseMass() > 0 ? 1.0F : 0.0F});
    moves_.write(atRest);
    if (!input_.settings.continuation)
        constraints_.constrainPositions(moves_, constraintSums_, timeStepOf(input_.settings, moveTime),
                                        /*next=*/0);
    try {
        checkDevice();
    } catch (const SimulationError&) {
        rethrowWithPostMortem({context_});
    }
    constraints_.wrap();
}

Descent Minimiser::descend(bool mustEnd)
try {
    bool isBetter = false;
    while (!isBetter && convergence() == Convergence::NotYet && !(mustEnd && stepCount_ > 0))
        isBetter =
            lineSearch_ && stepCount_ > 0 && best_.overlapCount == 0 ? stepAlongLine() : stepDownhill();
    Descent descent = isBetter ? best_ : outcome();
    descent.report.constraintWarnings = std::exchange(warnings_, {});
    return descent;
} catch (const SimulationError&) {
    rethrowWithPostMortem({context_});
}

bool Minimiser::stepDownhill()
{
    Trial trial = stepCount_ == 0 ? evaluate() : tryMove(bestForces_, move_ / best_.greatestForce);
    std::ranges::move(constraints_.turns().take(stepCount_), std::back_inserter(warnings_));
    // The energy of overlaps leaves out all other terms, so it can't be compared with a whole one.
    const bool hasParted = best_.overlapCount > 0 && trial.potential;
    const bool isAccepted = stepCount_ == 0 || hasParted || trial.energy < bestEnergy_;
    if (isAccepted) {
        measure(trial);
        accept(std::move(trial), move_);
    }
    if (stepCount_++ > 0) move_ *= isAccepted ? 1.2 : 0.5;
    return isAccepted;
}

bool Minimiser::stepAlongLine()
{
    Trial trial;
    const std::optional<double> move =
        lineSearch_.value().step(bestEnergy_, energyNoise_, [&](const AtomVector& line, double stride) {
            trial = tryMove(line, stride);
            if (trial.potential) measure(trial);
            return trial.energy;
        });
    std::ranges::move(constraints_.turns().take(stepCount_), std::back_inserter(warnings_));
    if (!move) {
        move_ = 0;
        return false;
    }
    accept(std::move(trial), *move);
    ++stepCount_;
    return true;
}

Minimiser::Trial Minimiser::tryMove(const AtomVector& line, double factor)
try {
    ++trialCount_;
    displace(bestPositions_, line, factor, false);
    return evaluate();
} catch (const SimulationError&) {
    return {}; // The step was too long for the constraints, or has made atoms overlap.
}

Descent Minimiser::outcome()
{
    particles_.positions.copyFrom(bestPositions_);
    if (best_.overlapCount == 0) prove(context_);
    particles_.forces.write(toFloat4s(bestForces_.read()));
    Descent end = best_;
    end.rmsForce = bestForces_.norm() / std::sqrt(input_.topology.atomCount());
    end.convergence = convergence() == Convergence::NotYet ? Convergence::OutOfSteps : convergence();
    end.trialCount = trialCount_;
    if (end.overlapCount > 0 && end.greatestForce < norm(end.worstOverlap.force)) {
        // What is left of it along the free axes may be nothing, which would read as a minimum.
        end.greatestForce = norm(end.worstOverlap.force);
        end.rmsForce = std::max(end.rmsForce, end.greatestForce / std::sqrt(input_.topology.atomCount()));
        end.atom = end.worstOverlap.first;
    }
    end.report = report(true, input_.settings.output.forces > 0);
    end.report.due.last = true;
    if (const Report& last = best_.report; last.energies && !(last.due.energies && last.due.log)) {
        end.report.energies = last.energies;
        end.report.due.energies = !last.due.energies;
        end.report.due.log = !last.due.log;
    }
    return end;
}

Convergence Minimiser::convergence() const
{
    constexpr double shortestMove = 1e-6; // nm, a few roundings of a position
    const RunSettings& settings = input_.settings;
    if (stepCount_ == 0) return Convergence::NotYet;
    // While atoms overlap, the other forces are not known.
    const bool overlaps = best_.overlapCount > 0;
    if (!overlaps && best_.greatestForce < settings.minimiser.forceTolerance) return Convergence::ToTolerance;
    if (settings.stepCount >= 0 && stepCount_ > settings.stepCount) return Convergence::OutOfSteps;
    if (move_ >= shortestMove && best_.greatestForce > 0) return Convergence::NotYet;
    return overlaps ? Convergence::Stuck : Convergence::ToPrecision;
}

void Minimiser::checkDevice(int atomWithBadForce)
{
    Status status = particles_.status.read()[0];
    if (status.faultCount != 0) particles_.status.write(std::array{Status{.step = status.step}});
    if (status.faultCount == 0 && atomWithBadForce != noAtom) {
        status.faultCount = 1;
        status.fault = forceFault;
        status.faultyAtom = atomWithBadForce;
    }
    // The device counts none of these steps.
    status.step = stepCount_;
    status.faultStepTag = 0;
    checkHealth(status, stepCount_, domain_.topology(), domain_.ranks());
}

Minimiser::Trial Minimiser::evaluate()
try {
    context_.forces.place(particles_);
    const ListNeed need = context_.pairs.need(particles_);
    context_.forces.add(particles_, {.lists = need, .energies = true, .isNeedKnown = true});
    addExternalForces(context_.forces, particles_, trialCount_, static_cast<double>(stepCount_));
    context_.forces.spread(particles_, /*wantsVirial=*/true);
    // No kernel integrates these forces, which is where a step would notice one that is not a number.
    checkDevice(space_.findBadForce(particles_.forces));
    PotentialEnergy potential = context_.forces.energy(input_.start.box);
    if (potential.alchemy) potential.alchemy->differences.clear();
    return {potential.total(), potential};
} catch (const SimulationError&) {
    if (stepCount_ > 0 && best_.overlapCount == 0) throw;
    return evaluateOverlaps();
}

Minimiser::Trial Minimiser::evaluateOverlaps()
{
    const Topology& whole = input_.topology;
    const Communicator& ranks = domain_.ranks();
    const std::vector<Vec3> positions = domain_.gather(particles_.positions);
    const std::vector<Overlap> overlaps = fromFirst(ranks, [&] {
        std::vector<Overlap> found = findOverlaps(input_, input_.start.box, positions);
        std::erase_if(found, [&](const Overlap& overlap) { return isHarmless(overlap, whole); });
        for (const Overlap& overlap : found)
            if (!std::isfinite(overlap.energy))
                throw SimulationError(
                    "There is no direction in which to part {} and {}: they are in the very same "
                    "place. Move one of them, or remove it.",
                    whole.describe(overlap.first), whole.describe(overlap.second));
        return found;
    });
    if (overlaps.empty()) throw;

    Trial trial{.energy = 0, .overlapCount = static_cast<int>(overlaps.size())};
    for (const Overlap& overlap : overlaps) {
        trial.energy += overlap.energy;
        trial.forceUnit = std::max(trial.forceUnit, norm(overlap.force));
    }
    trial.worstOverlap = std::ranges::max(overlaps, {}, &Overlap::energy);
    std::vector<Vec3> forces;
    if (ranks.isFirst()) {
        forces.resize(whole.atomCount());
        for (const Overlap& overlap : overlaps) {
            const Vec3 push = 1 / trial.forceUnit * partingForce(overlap, whole);
            forces[overlap.first] -= push;
            forces[overlap.second] += push;
        }
    }
    forces = domain_.select(forces);
    std::fill(forces.begin() + domain_.topology().homeCount(), forces.end(), Vec3{});
    particles_.forces.write(toFloat4s(forces));
    context_.forces.spread(particles_, false);
    return trial;
}

void Minimiser::measure(Trial& trial)
{
    trialPositions_.copyFrom(particles_.positions);
    trial.greatest = trialForces_.follow(particles_.forces, trial.forceUnit);
    if (!constraints_.exist() || trial.greatest.length == 0) return;

    // What the constraints leave of a short move along the forces, less what they leave of its opposite.
    // Their curvature cancels, as does any error that the positions had.
    constexpr double probe = 1e-3; // nm
    const double factor = probe / trial.greatest.length, dt = moveTime;
    for (const double signedFactor : {factor, -factor}) {
        displace(trialPositions_, trialForces_, signedFactor, true);
        trialForces_.addToSum(moves_, dt / (2 * signedFactor));
        trial.constraintVirial += dt * dt / (2 * signedFactor) * takeConstraintSums().constraintVirial;
    }
    particles_.positions.copyFrom(trialPositions_);
    trial.greatest = trialForces_.takeSum();
}

void Minimiser::accept(Trial trial, double move)
{
    std::ignore = context_.forces.digest({0, 1}, {}); // for the errors that they have met
    std::swap(bestPositions_, trialPositions_);
    std::swap(bestForces_, trialForces_);
    bestEnergy_ = trial.energy;
    best_ = {.move = move,
             .energy = trial.energy + setAside_.total(),
             .overlapCount = trial.overlapCount,
             .worstOverlap = trial.worstOverlap,
             .greatestForce = trial.greatest.length,
             .rmsForce = lineSearch_ ? bestForces_.norm() / std::sqrt(input_.topology.atomCount()) : 0,
             .atom = trial.greatest.atom};

    // As in GROMACS, steepest descent counts only the steps that it accepts, and writes all their energies.
    const OutputSettings& intervals = input_.settings.output;
    const auto isDue = [count = lineSearch_ ? stepCount_ : ++acceptedCount_](int interval) {
        return interval > 0 && count % interval == 0;
    };
    if (isDue(intervals.forces)) particles_.forces.write(toFloat4s(bestForces_.read()));
    best_.report = report(isDue(intervals.positions), isDue(intervals.forces));
    if (!trial.potential) return;

    constexpr double precision = 1e-5; // of a term, with room for the large parts that cancel within it
    energyNoise_ = 0;
    for (const EnergyTerm& term : trial.potential->terms())
        energyNoise_ += precision * std::abs(term.value);

    trial.potential->addShortRange(setAside_.wholeShortRange(), setAside_.shortRange);
    trial.potential->virial += setAside_.virial;
    constraints_.measureDeviation(constraintSums_);
    MotionReport motion{.kinetic = takeConstraintSums(), .barostat = {input_.start.box}};
    motion.kinetic.constraintVirial = trial.constraintVirial;
    Energies& energies = best_.report.energies.emplace(observe(*trial.potential, motion, input_));
    energies.step = stepCount_;
    energies.time = static_cast<double>(stepCount_);
    const bool isAlwaysDue = !lineSearch_ || stepCount_ == 0;
    best_.report.due.energies = isAlwaysDue || isDue(intervals.energies);
    best_.report.due.log = isAlwaysDue || isDue(intervals.log);
}

void Minimiser::displace(const Buffer<Float4>& from, const AtomVector& line, double factor, bool isProbe)
{
    line.writeTo(moves_, factor / moveTime);
    particles_.positions.copyFrom(from);
    constraints_.displace(moves_, constraintSums_, timeStepOf(input_.settings, moveTime), isProbe);
    checkDevice();
}

KineticEnergies Minimiser::takeConstraintSums()
{
    const TotalValues sums = constraintSums_.read(domain_.ranks().pooling());
    constraintSums_.zero();
    return constraintSumsOf(sums);
}

Report Minimiser::report(bool positions, bool forces) const
{
    Report report{.step = stepCount_, .due = {.positions = positions, .forces = forces}};
    if (!positions && !forces) return report;
    Frame& frame = report.frame.emplace(Frame{stepCount_, static_cast<double>(stepCount_), input_.start.box});
    if (positions) frame.positions = domain_.gather(bestPositions_);
    if (forces) frame.forces = domain_.gather(particles_.forces);
    return report;
}

} // namespace quadrille

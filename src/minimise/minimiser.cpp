#include "minimise/minimiser.h"

#include "context/health.h"
#include "context/observables.h"
#include "context/post_mortem.h"
#include "context/proof.h"
#include "minimise/frozen_overlaps.h"

namespace quadrille {
namespace {

/// Constraints take a move as a velocity, which is the move over this time. In ps.
constexpr double moveTime = 0.001;

Float4 moveOf(const Atom& atom, Vec3 velocity)
{
    return toFloat4(velocity, atom.inverseMass() > 0 ? 1 : 0);
}

} // namespace

void adaptToMinimisation(RunInput& input)
{
    input.start.velocities.clear();
    RunSettings& settings = input.settings;
    settings.firstStep = input.start.step = 0;
    settings.energyInterval = settings.output.compressed = settings.output.velocities = 0;
    setAsideFrozenOverlaps(input);
}

Minimiser::Minimiser(Context& context) : context_(context), setAside_(energyOfFrozenOverlaps(input_))
{
    context.forces.prepare({0, 1});
    std::vector<Float4> atRest;
    for (const Atom& atom : domain_.topology().atoms)
        atRest.push_back(moveOf(atom, {}));
    moves_.write(atRest);
    if (!input_.settings.continuation)
        constraints_.constrainStart(moves_, constraintSums_, timeStepOf(input_.settings, moveTime),
                                    /*isOddStep=*/false);
    try {
        checkDevice();
    } catch (const SimulationError&) {
        rethrowWithPostMortem({context_});
    }
    constraints_.wrap();
}

Descent Minimiser::descend(bool mustEnd)
try {
    std::vector<ConstraintWarning> warnings;
    while (convergence() == Convergence::NotYet && !(mustEnd && stepCount_ > 0)) {
        Trial trial;
        try {
            if (stepCount_ > 0) displace(move_ / best_.greatestForce, false);
            trial = evaluate();
        } catch (const SimulationError&) {
            // The step was too long for the constraints, or has made atoms overlap.
            if (stepCount_ == 0) throw;
        }
        std::ranges::move(constraints_.turns().take(stepCount_), std::back_inserter(warnings));
        const bool isAccepted = stepCount_ == 0 || isLower(trial);
        if (isAccepted) accept(std::move(trial));
        if (stepCount_++ > 0) move_ *= isAccepted ? 1.2 : 0.5;
        if (!isAccepted) continue;
        best_.report.constraintWarnings = std::move(warnings);
        return best_;
    }

    particles_.positions.copyFrom(bestPositions_);
    if (best_.overlapCount == 0) prove(context_);
    particles_.forces.write(toFloat4s(direction_));
    best_.convergence = convergence() == Convergence::NotYet ? Convergence::OutOfSteps : convergence();
    if (best_.overlapCount > 0 && best_.greatestForce < norm(best_.worstOverlap.force)) {
        // What is left of it along the free axes may be nothing, which would read as a minimum.
        best_.greatestForce = norm(best_.worstOverlap.force);
        best_.rmsForce =
            std::max(best_.rmsForce, best_.greatestForce / std::sqrt(input_.topology.atomCount()));
        best_.atom = best_.worstOverlap.first;
    }
    best_.report = report(true, input_.settings.output.forces > 0);
    best_.report.due.last = true;
    best_.report.constraintWarnings = std::move(warnings);
    return best_;
} catch (const SimulationError&) {
    rethrowWithPostMortem({context_});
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

bool Minimiser::isLower(const Trial& trial) const
{
    // The energy of overlaps leaves out all other terms, so it can't be compared with a whole one.
    return (best_.overlapCount > 0 && trial.potential) || trial.energy < bestEnergy_;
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
{
    try {
        context_.forces.compute(particles_, {ListNeed::Search, /*energies=*/true});
        std::vector<Vec3> forces = toVec3s(particles_.forces.read(domain_.topology().homeCount()));
        // No kernel integrates these forces, which is where a step would notice one that is not a number.
        const auto lost = std::ranges::find_if(forces, [](Vec3 f) { return !std::isfinite(dot(f, f)); });
        checkDevice(lost == forces.end() ? noAtom : static_cast<int>(lost - forces.begin()));
        const PotentialEnergy potential = context_.forces.energy(input_.start.box);
        return {potential.total(), potential, std::move(forces)};
    } catch (const SimulationError&) {
        if (stepCount_ > 0 && best_.overlapCount == 0) throw;
        return evaluateOverlaps();
    }
}

Minimiser::Trial Minimiser::evaluateOverlaps()
{
    const Topology& whole = input_.topology;
    const Communicator& ranks = domain_.ranks();
    const std::vector<Vec3> positions = domain_.gather(particles_.positions);
    ByRank<Overlap> found;
    if (ranks.isFirst())
        found[0] = findOverlaps(whole, input_.start.box, positions, input_.settings.nonbonded.vdwCutoff);
    for (int rank = 1; ranks.isFirst() && rank < ranks.size(); ++rank)
        found[rank] = found[0];
    std::vector<Overlap> overlaps = joined(ranks.exchange(found));
    std::erase_if(overlaps, [&](const Overlap& overlap) { return isHarmless(overlap, whole); });
    if (overlaps.empty()) throw;

    Trial trial{.energy = 0, .overlapCount = static_cast<int>(overlaps.size())};
    double forceUnit = 1; // kJ/mol/nm; the device's floats may not hold the forces themselves
    for (const Overlap& overlap : overlaps) {
        if (!std::isfinite(overlap.energy))
            throw SimulationError(
                "There is no direction in which to part {} and {}: they are in the very same "
                "place. Move one of them, or remove it.",
                whole.describe(overlap.first), whole.describe(overlap.second));
        trial.energy += overlap.energy;
        forceUnit = std::max(forceUnit, norm(overlap.force));
    }
    trial.worstOverlap = std::ranges::max(overlaps, {}, &Overlap::energy);
    std::vector<Vec3> forces(whole.atomCount());
    for (const Overlap& overlap : overlaps) {
        const Vec3 push = 1 / forceUnit * partingForce(overlap, whole);
        forces[overlap.first] -= push;
        forces[overlap.second] += push;
    }
    forces = domain_.select(forces);
    std::fill(forces.begin() + domain_.topology().homeCount(), forces.end(), Vec3{});
    particles_.forces.write(toFloat4s(forces));
    context_.forces.spread(particles_, false);
    for (const Float4 force : particles_.forces.read(domain_.topology().homeCount()))
        trial.forces.push_back(forceUnit * toVec3(force));
    return trial;
}

void Minimiser::accept(Trial trial)
{
    const Topology& share = domain_.topology();
    bestPositions_.copyFrom(particles_.positions);
    direction_ = std::move(trial.forces);
    for (int atom = 0; atom < share.homeCount(); ++atom)
        for (int axis = 0; axis < 3; ++axis)
            if (share.atoms[atom].isFrozenAlong(axis)) direction_[atom][axis] = 0;
    bestEnergy_ = trial.energy;
    best_ = {.move = move_,
             .energy = trial.energy + setAside_.total(),
             .overlapCount = trial.overlapCount,
             .worstOverlap = trial.worstOverlap};
    measureDirection();
    const Tensor constraintVirial = followConstraints();

    const OutputSettings& intervals = input_.settings.output;
    const auto isDue = [count = ++acceptedCount_](int interval) {
        return interval > 0 && count % interval == 0;
    };
    if (isDue(intervals.forces)) particles_.forces.write(toFloat4s(direction_));
    best_.report = report(isDue(intervals.positions), isDue(intervals.forces));
    if (!trial.potential) return;

    trial.potential->addShortRange(setAside_.wholeShortRange(), setAside_.shortRange);
    trial.potential->virial += setAside_.virial;
    constraints_.measureDeviation(constraintSums_);
    MotionReport motion{.kinetic = takeConstraintSums(), .barostat = {input_.start.box}};
    motion.kinetic.constraintVirial = constraintVirial;
    Energies& energies = best_.report.energies.emplace(observe(*trial.potential, motion, input_));
    energies.step = stepCount_;
    energies.time = static_cast<double>(stepCount_);
    best_.report.due.energies = best_.report.due.log = true;
}

/// What the constraints leave of a short move along the forces, less what they leave of its opposite. Their
/// curvature cancels, as does any error that the positions had.
Tensor Minimiser::followConstraints()
{
    if (!constraints_.exist() || best_.greatestForce == 0) return {};

    constexpr double probe = 1e-3; // nm
    const double factor = probe / best_.greatestForce, dt = moveTime;
    std::vector<Vec3> followed(direction_.size());
    Tensor virial;
    for (const double signedFactor : {factor, -factor}) {
        displace(signedFactor, true);
        const std::vector<Float4> velocities = moves_.read(followed.size());
        for (size_t atom = 0; atom < followed.size(); ++atom)
            followed[atom] += dt / (2 * signedFactor) * toVec3(velocities[atom]);
        virial += dt * dt / (2 * signedFactor) * takeConstraintSums().constraintVirial;
    }
    particles_.positions.copyFrom(bestPositions_);
    direction_ = std::move(followed);
    measureDirection();
    return virial;
}

void Minimiser::measureDirection()
{
    const Communicator& ranks = domain_.ranks();
    double greatest = 0; // of the squares
    for (const Vec3& force : direction_)
        greatest = std::max(greatest, dot(force, force));
    greatest = ranks.maximumOf(greatest);

    // In fixed point, with two words, so that no result depends on the ranks.
    constexpr double word = 0x1p31;
    std::array<std::int64_t, 2> sum{};
    int firstGreatest = input_.topology.atomCount() - 1;
    for (int atom = 0; atom < std::ssize(direction_); ++atom) {
        const double square = dot(direction_[atom], direction_[atom]);
        if (square == greatest)
            firstGreatest = std::min(firstGreatest, domain_.topology().globalNumber(atom));
        const double share = square > 0 ? word * (square / greatest) : 0, whole = std::floor(share);
        sum[0] += std::llround(whole);
        sum[1] += std::llround(word * (share - whole));
    }
    ranks.sum(sum);
    const double shares = (static_cast<double>(sum[0]) + static_cast<double>(sum[1]) / word) / word;
    best_.greatestForce = std::sqrt(greatest);
    best_.rmsForce = std::sqrt(shares * greatest / input_.topology.atomCount());
    best_.atom = static_cast<int>(-ranks.maximumOf(-firstGreatest));
}

void Minimiser::displace(double factor, bool isProbe)
{
    std::vector<Float4> velocities(direction_.size());
    for (size_t atom = 0; atom < velocities.size(); ++atom)
        velocities[atom] = moveOf(domain_.topology().atoms[atom], factor / moveTime * direction_[atom]);
    moves_.write(velocities);
    particles_.positions.copyFrom(bestPositions_);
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

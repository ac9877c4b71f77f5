#include "dynamics/constraints/constraints.h"

#include "core/slab_cell.h"
#include "domdec/first_rank.h"
#include "domdec/local_topology.h"
#include "dynamics/constraints/water_lanes.h"
#include "dynamics/kernels/moving_constraints.h"
#include "dynamics/kernels/pinned_waters.h"
#include "dynamics/kernels/projection.h"

#include <numbers>

namespace quadrille {
namespace {

/// For a move that is no step, and may leave the constraints as far off their lengths as it likes.
TimeStep unreviewed(TimeStep step)
{
    step.settledStep = std::numeric_limits<std::int64_t>::max();
    step.topStretch = std::numeric_limits<float>::infinity();
    step.leastCosine = recordsNoTurn;
    return step;
}

/// Along some axes only.
bool isHeld(const Atom& atom)
{
    return atom.frozenAxes != 0 && atom.inverseMass() > 0;
}

int stepTag(bool isOddStep)
{
    return isOddStep ? 1 : 2;
}

WaterShape waterShape(double ohLength, double hhLength, double oxygenMass, double hydrogenMass)
{
    const double share = hydrogenMass / (oxygenMass + 2 * hydrogenMass);
    const double rc = hhLength / 2;
    const double height = std::sqrt(ohLength * ohLength - rc * rc);
    const double ra = 2 * share * height;
    return {float(ra),           float(height - ra),  float(rc),   float(1 / ra),
            float(1 / hhLength), float(hydrogenMass), float(share)};
}

void refuseWatersThatChange(const Topology& topology)
{
    const InteractionList* waters = topology.find(Interaction::Settle);
    for (size_t n = 0; waters != nullptr && n < waters->atoms.size(); ++n)
        if (const auto [inA, inB] = topology.endsOf(topology.atoms[waters->atoms[n]]).mass; inA != inB)
            throw UnsupportedError("delta-lambda changes the mass of {}, which [ settles ] can't follow: use "
                                   "[ constraints ] for that molecule.",
                                   topology.describe(waters->atoms[n]));
}

/// Shapes without repeats, so that kernels find them in their caches.
template <typename Shape>
struct ShapeTable {
    std::vector<Shape> shapes;
    std::map<std::array<char, sizeof(Shape)>, int> indices;

    int indexOf(const Shape& shape)
    {
        using Bytes = std::array<char, sizeof(Shape)>;
        const auto bytes = std::bit_cast<Bytes>(shape);
        // Mostly it is the newest, and ranks ask again for every water at each migration.
        if (!shapes.empty() && bytes == std::bit_cast<Bytes>(shapes.back()))
            return static_cast<int>(shapes.size()) - 1;
        const auto [entry, isNew] = indices.try_emplace(bytes, static_cast<int>(shapes.size()));
        if (isNew) shapes.push_back(shape);
        return entry->second;
    }
};

} // namespace

TimeStep timeStepOf(const RunSettings& settings, double dt)
{
    // An atom that crosses the whole range of its interactions in one step has not been integrated.
    const double topSpeed = settings.nonbonded.cutoff() / dt;
    // LINCS may need several steps to bring a rough structure onto its constraints.
    constexpr int settlingSteps = 20;
    return {.settledStep = settings.firstStep + settlingSteps,
            .dt = static_cast<float>(dt),
            .inverseDt = static_cast<float>(1 / dt),
            .topSpeed2 = static_cast<float>(topSpeed * topSpeed),
            .topStretch = 2,
            .leastCosine = static_cast<float>(std::cos(settings.lincsWarnAngle * std::numbers::pi / 180)),
            .lincsOrder = settings.lincsOrder,
            .lincsIterations = settings.lincsIterations};
}

Constraints::Constraints(Device& device, const RunInput& input, Domain& domain, Particles& particles,
                         Weights weights)
    : device_(device), whole_(input.topology), settings_(input.settings), domain_(domain),
      particles_(particles), weights_(weights)
{
    const InteractionList* list = whole_.find(Interaction::Constraint);
    if (settings_.lambdasMove()) onFirst(domain.ranks(), [&] { refuseWatersThatChange(whole_); });
    if (settings_.lambdasMove() && list != nullptr)
        moving_.emplace(Moving{{device, "dynamics/kernels/moving_constraints.h"},
                               {device, settings_},
                               !list->parameterSetsB.empty()});
    // Frozen atoms need work between the two passes, and so do networks that other ranks have a part of.
    const auto hasFrozenAtoms = [&] { return std::ranges::any_of(whole_.atoms, &Atom::frozenAxes); };
    if (settings_.integrator == IntegratorKind::Stochastic && device.traits().backend != Backend::Host &&
        !(domain.local() != nullptr && domain.local()->links().hasNetworks()) &&
        !fromFirst(domain.ranks(), hasFrozenAtoms))
        stochastic_.emplace(device, "dynamics/kernels/leap_frog.h", Defines{{"IS_STOCHASTIC", 1}});
    if (settings_.integrator == IntegratorKind::VelocityVerlet && exist())
        projection_.emplace(device, "dynamics/kernels/projection.h");
    adopt();
}

bool Constraints::holdsAtoms()
{
    if (!holdsAtoms_)
        holdsAtoms_ = fromFirst(domain_.ranks(), [&] { return std::ranges::any_of(whole_.atoms, isHeld); });
    return *holdsAtoms_;
}

void Constraints::adopt()
{
    std::optional<Topology> evened;
    if (weights_ == Weights::Equal)
        for (Atom& atom : evened.emplace(domain_.topology()).atoms)
            atom.mass = atom.mass > 0 ? 1 : 0;
    const Topology& share = evened ? *evened : domain_.topology();
    const double bondedLambda = settings_.lambdasAt(settings_.firstStep)[LambdaKind::Bonded];
    const ConstraintGroups groups(share, bondedLambda);
    storeGroups(groups, share);

    std::vector<HeldAtom> held;
    for (int atom = 0; atom < share.homeCount(); ++atom)
        if (isHeld(share.atoms[atom])) held.push_back({atom, share.atoms[atom].frozenAxes});
    heldAtoms_.assign(held);

    std::vector<int> pinnedAtoms;
    std::vector<Float2> pinnedLengths;
    for (const auto& [atoms, ohLength, hhLength] : groups.pinnedWaters) {
        pinnedAtoms.insert(pinnedAtoms.end(), atoms.begin(), atoms.end());
        pinnedLengths.push_back({static_cast<float>(ohLength), static_cast<float>(hhLength)});
    }
    pinned_.reset();
    if (!pinnedAtoms.empty())
        pinned_ = {
            {device_, "dynamics/kernels/pinned_waters.h"}, {device_, pinnedAtoms}, {device_, pinnedLengths}};

    network_.reset();
    if (!groups.network.empty()) network_.emplace(device_, share, groups.network, settings_);
    ranges_.stagedEnd = ranges_.linksEnd + (network_ ? network_->stagedCount() : 0);
    if (whole_.hasBondConstraints) deviation_.emplace(device_, domain_, bondedLambda);
    if (projection_) noForces_.reset(share.atomCount());
    turns_.adopt();
}

void Constraints::storeGroups(const ConstraintGroups& groups, const Topology& share)
{
    std::vector<Int4> members;
    std::vector<int> shapeOf;
    ShapeTable<StarShape> stars;
    for (const std::vector<DistanceConstraint>& arms : groups.stars) {
        const int centre = arms[0].from;
        std::array<int, starArms> tips{centre, centre, centre};
        StarShape shape{};
        for (size_t i = 0; i < arms.size(); ++i) {
            tips[i] = arms[i].to;
            shape.lengths[i] = static_cast<float>(arms[i].length);
            shape.ends[i] = arms[i].ends;
        }
        members.push_back({centre, tips[0], tips[1], tips[2]});
        shapeOf.push_back(stars.indexOf(shape));
    }
    ranges_.starsEnd = static_cast<int>(members.size());

    ShapeTable<WaterShape> waters;
    for (const auto& [atoms, ohLength, hhLength] : groups.waters) {
        members.push_back({atoms[0], atoms[1], atoms[2], atoms[0]});
        shapeOf.push_back(waters.indexOf(
            waterShape(ohLength, hhLength, share.atoms[atoms[0]].mass, share.atoms[atoms[1]].mass)));
    }
    ranges_.watersEnd = static_cast<int>(members.size());
    ranges_.looseEnd = ranges_.watersEnd + static_cast<int>(groups.looseAtoms.size());
    ranges_.linksEnd = ranges_.looseEnd + static_cast<int>(groups.network.size());
    members_.store(members);
    shapeOf_.store(shapeOf);
    starShapes_.store(stars.shapes);
    starShapeCount_ = static_cast<int>(stars.shapes.size());
    waterShapes_.store(waters.shapes);
    looseAtoms_.store(groups.looseAtoms);
}

void Constraints::followLambda(const Buffer<Float4>& velocities, bool wantsVirial)
{
    const auto& [program, lambdas, hasLengths] = moving_.value();
    if (network_) network_->follow(program, lambdas.ring(), particles_, velocities);
    if (!hasLengths) return;
    program.launch(NAMED(followStars), starShapeCount_, lambdas.ring(), starShapes_, particles_.status);
    if (!deviation_ || !wantsVirial) return;
    Buffer<MeasuredConstraint>& measured = deviation_->constraints();
    program.launch(NAMED(followMeasured), static_cast<int>(measured.size()), lambdas.ring(), measured,
                   particles_.status);
}

void Constraints::move(Buffer<Float4>& velocities, Totals& totals, TimeStep step, ConstraintPass pass)
{
    Particles& particles = particles_;
    const int tag = stepTag(pass.isOddStep);
    const auto hold = [&](bool isAfter) {
        program_.launch(NAMED(holdAtoms), static_cast<int>(heldAtoms_.size()), isAfter, heldAtoms_,
                        particles.positions, velocities, particles.forces);
    };
    const ImpulseArrays impulses =
        pass.impulses != nullptr ? *pass.impulses : ImpulseArrays{0, 0, noForecast_, shapeOf_, shapeOf_};
    step.stamp = static_cast<float>(tag);
    if (pass.holdsBefore) hold(false);
    domain_.updateNetworks(std::array{&particles.positions, &velocities, &particles.forces});
    // Only now do the copies have their masses.
    if (moving_ && !domain_.ranks().isAlone()) followLambda(velocities, step.wantsVirial != 0);
    if (network_) network_->advance(particles, velocities, totals, step, impulses);
    if (pinned_)
        pinned_->program.launch(NAMED(leapFrogPinnedWaters), static_cast<int>(pinned_->lengths.size()), step,
                                pinned_->atoms, pinned_->lengths, particles.positions, velocities,
                                particles.forces, particles.box, totals.buffer(), particles.status);
    GroupRanges rest = ranges_;
    if (device_.traits().backend == Backend::Host) {
        const int waterCount = ranges_.watersEnd - ranges_.starsEnd;
        program_.launch(NAMED(leapFrogWaters), waterCount, ranges_.starsEnd, step, tag, members_, shapeOf_,
                        waterShapes_, particles.positions, velocities, particles.forces, particles.box,
                        totals.buffer(), particles.status);
        rest = {ranges_.starsEnd, ranges_.starsEnd, ranges_.looseEnd - waterCount,
                ranges_.linksEnd - waterCount, ranges_.stagedEnd - waterCount};
    }
    // Without a network no axis is read, so any buffer will do.
    const Program& program = pass.impulses != nullptr ? stochastic_.value() : program_;
    program.launch(NAMED(leapFrog), rest.stagedEnd + (pass.countsStep ? 1 : 0), rest, step, tag,
                   domain_.topology().homeCount(), members_, shapeOf_, starShapes_, waterShapes_, looseAtoms_,
                   network_ ? network_->links() : noLinks_, network_ ? network_->axes() : particles.forces,
                   network_ ? network_->atoms() : looseAtoms_, network_ ? network_->staged() : noneStaged_,
                   particles.positions, velocities, particles.forces, particles.box, totals.buffer(),
                   turns_.count(), turns_.turns(), impulses.seed, impulses.bathCount, impulses.forecast,
                   impulses.traits, impulses.globalNumbers, particles.status);
    if (pass.holdsAfter) hold(true);
}

void Constraints::expectMoveTo(std::int64_t step, const Buffer<Float4>& velocities)
{
    particles_.forces.zero();
    if (moving_) moving_->lambdas.hold(moving_->lambdas.at(step - 1));
    expectMove(velocities, false);
}

void Constraints::constrainPositions(const Buffer<Float4>& velocities, Totals& totals, TimeStep step,
                                     std::int64_t next)
{
    if (!exist()) return;
    // A step from rest, without forces, only puts the atoms on their constraints. What it turns too far
    // is put down to the first step. As in GROMACS, it may move an atom along an axis that is frozen, if not
    // all are: otherwise there may be no way to meet the constraint.
    std::vector<Float4> atRest = velocities.read();
    for (Float4& velocity : atRest)
        velocity = {0, 0, 0, velocity.w};
    Buffer<Float4> scratch(device_, atRest);
    TimeStep onto = unreviewed(step);
    onto.leastCosine = step.leastCosine;
    expectMoveTo(next, velocities);
    move(scratch, totals, onto, {.isOddStep = next % 2 != 0, .countsStep = false, .holdsAfter = false});
}

void Constraints::constrainVelocities(Buffer<Float4>& velocities, Totals& totals, TimeStep step,
                                      std::int64_t next)
{
    if (!exist()) return;
    // A step back in time finds the velocities that lead from constrained positions to these.
    TimeStep back = unreviewed(step);
    back.dt = -step.dt;
    back.inverseDt = -step.inverseDt;
    Buffer<Float4> scratch(device_, particles_.positions.size());
    scratch.copyFrom(particles_.positions);
    expectMoveTo(next - 1, velocities);
    move(velocities, totals, back, {.isOddStep = next % 2 != 0, .countsStep = false});
    particles_.positions.copyFrom(scratch);
}

void Constraints::project(Buffer<Float4>& velocities, Totals& totals, TimeStep step)
{
    if (!projection_) return;
    step.projects = step.staysInPlace = 1;
    step.lincsIterations = step.wantsVirial = 0;
    domain_.updateNetworks(std::array{&particles_.positions, &velocities});
    if (moving_ && !domain_.ranks().isAlone()) followLambda(velocities, false);
    std::swap(particles_.forces, noForces_);
    if (network_)
        network_->advance(particles_, velocities, totals, step, {0, 0, noForecast_, shapeOf_, shapeOf_});
    std::swap(particles_.forces, noForces_);
    const int pinnedEnd = ranges_.watersEnd + (pinned_ ? static_cast<int>(pinned_->lengths.size()) : 0);
    projection_->launch(NAMED(projectGroups), pinnedEnd + ranges_.stagedEnd - ranges_.linksEnd, ranges_,
                        pinnedEnd, members_, pinned_ ? pinned_->atoms : shapeOf_,
                        network_ ? network_->atoms() : looseAtoms_,
                        network_ ? network_->staged() : noneStaged_, particles_.positions, velocities,
                        particles_.box, particles_.status);
    program_.launch(NAMED(holdAtoms), static_cast<int>(heldAtoms_.size()), false, heldAtoms_,
                    particles_.positions, velocities, noForces_);
}

void Constraints::tryMove(Buffer<Float4>& velocities, Totals& totals, TimeStep step, bool isOddStep,
                          bool wantsVirial)
{
    step.wantsVirial = wantsVirial;
    step.staysInPlace = 1;
    step.leastCosine = recordsNoTurn;
    move(velocities, totals, step, {.isOddStep = isOddStep, .countsStep = false, .holdsAfter = false});
}

void Constraints::displace(Buffer<Float4>& velocities, Totals& totals, TimeStep step, bool isProbe)
{
    step.settledStep = unreviewed(step).settledStep;
    step.topStretch = 1.5F; // beyond which GROMACS's minimiser takes a step back too
    if (isProbe) {
        step = unreviewed(step);
        step.lincsIterations = 0;
        step.wantsVirial = 1;
    }
    particles_.forces.zero();
    if (exist() && holdsAtoms()) {
        // Holding an axis undoes part of the constraints' work. Dynamics makes up for that in the next step,
        // but a minimiser would stretch them to lower the energy. So the move is corrected until both hold.
        constexpr int corrections = 30;
        Buffer<Float4> start(device_, particles_.positions.size());
        start.copyFrom(particles_.positions);
        for (int n = 0; n < corrections; ++n) {
            move(velocities, totals, unreviewed(step), {.countsStep = false});
            particles_.positions.copyFrom(start);
        }
    }
    move(velocities, totals, step, {.countsStep = false});
}

void Constraints::wrap(const Buffer<int>* traits) const
{
    program_.launch(NAMED(wrapIntoBox), particles_.count(), unwrappedAxes(settings_), traits != nullptr,
                    traits != nullptr ? *traits : shapeOf_, particles_.positions, particles_.box);
}

std::int64_t stepOfFault(const Status& status)
{
    const bool wasCounted = status.faultStepTag != 0 && status.faultStepTag != stepTag(status.step % 2 != 0);
    const bool followsCount =
        status.fault == virialFault || status.fault == kineticFault || status.fault == boxFault;
    return status.step - (wasCounted || followsCount ? 1 : 0);
}

bool wasMovedIn(std::int64_t step, Float4 position)
{
    return position.w == static_cast<float>(stepTag(step % 2 != 0));
}

} // namespace quadrille

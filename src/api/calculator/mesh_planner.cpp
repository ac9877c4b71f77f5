#include "api/calculator/mesh_planner.h"

#include "api/calculator/crowding.h"
#include "api/failure.h"
#include "domdec/first_rank.h"
#include "ewald/free_split.h"
#include "ewald/tuning.h"

namespace quadrille::api {
namespace {

Vec3 lengthsOf(const Box& box)
{
    return {norm(box.a), norm(box.b), norm(box.c)};
}

double shareWithLj(const Topology& topology)
{
    const LennardJonesTable& table = topology.lennardJones;
    std::vector<bool> hasLj(table.typeCount);
    for (size_t n = 0; n < table.pairs.size(); ++n)
        if (table.pairs[n].c6 != 0 || table.pairs[n].c12 != 0) hasLj[n / table.typeCount] = true;
    const auto count =
        std::ranges::count_if(topology.atoms, [&](const Atom& atom) { return hasLj[atom.type]; });
    return static_cast<double>(count) / topology.atomCount();
}

/// The volume that each of so many has. In a slab that is thinner than they are apart, they have a cube.
double volumeOfEach(const Cell& cell, double count)
{
    if (!cell.layer) return cell.box.volume() / count;
    const double area = cell.box.a.x * cell.box.b.y / count;
    return area * std::max(cell.layer->thickness, std::sqrt(area));
}

} // namespace

MeshPlanner::MeshPlanner(const MeshGoal& goal, const Topology& topology, DeviceTraits device,
                         Communicator ranks)
    : goal_(goal), device_(std::move(device)), ranks_(std::move(ranks)), atomCount_(topology.atomCount()),
      ljShare_(shareWithLj(topology))
{
}

void MeshPlanner::fix(const std::optional<MeshPlan>& given)
{
    isFixed_ = true;
    if (!given || given == plan_) return;
    plan_ = given;
    scope_.reset();
}

void MeshPlanner::recount(int atomCount)
{
    atomCount_ = atomCount;
    scope_.reset();
    if (!isFixed_) plan_.reset();
}

std::uint64_t MeshPlanner::fingerprint() const
{
    return fingerprintOf<double>(plan_.value_or(MeshPlan()).numbers(), (isFixed_ ? 2 : 0) + (scope_ ? 1 : 0));
}

bool MeshPlanner::isSettledFor(const Cell& cell) const
{
    return state() == lastState_ && cell.box == lastBox_ && cell.thickness() == lastThickness_;
}

NonbondedSettings MeshPlanner::settingsFor(NonbondedSettings potential, const Cell& cell, double chargeCount,
                                           const PositionReader& positions)
{
    if (chargeCount == 0) potential.coulomb = CoulombForm::ShiftedCutoff; // which needs no mesh
    if (fixedPlan() == nullptr && !potential.hasMesh()) {
        plan_.reset();
        scope_.reset();
    } else if (fixedPlan() == nullptr) {
        follow(potential, cell, chargeCount, positions);
        plan_->thickness = cell.thickness();
        plan_->height = cell.layer ? cell.box.c.z : 0;
    }
    lastState_ = state();
    lastBox_ = cell.box;
    lastThickness_ = cell.thickness();
    if (!potential.hasMesh()) return potential;

    plan_->applyTo(potential);
    if (ljShare_ == 0) { // and so the lists need reach no further than Coulomb does
        potential.vdwModifier = VdwModifier::None;
        potential.vdwCutoff = potential.coulombCutoff;
        potential.vdwSwitch = 0;
    }
    return potential;
}

void MeshPlanner::follow(const NonbondedSettings& potential, const Cell& cell, double chargeCount,
                         const PositionReader& positions)
{
    if (goal_.tprBox) return followTpr(potential, cell.box);
    const Vec3 lengths = lengthsOf(cell.box);
    const double separation = std::cbrt(volumeOfEach(cell, chargeCount));
    if (scope_ && !device_.reproducible) {
        const auto serves = [](double planned, double now, double slack) {
            return now <= planned && planned < slack * now;
        };
        const auto servesAlong = [&](int axis) { return serves(scope_->lengths[axis], lengths[axis], 1.25); };
        if (plan_->cutoff <= cell.longestCutoff && serves(scope_->separation, separation, 1.5) &&
            std::ranges::all_of(std::array{0, 1, 2}, servesAlong))
            return;
    }

    // The box may grow a little and shrink by a tenth, and a quarter of the charges may go, before the plan
    // has to change.
    constexpr double growth = 1.005, thinning = 1.1, shareOfLongest = 0.8;
    const Scope scope{
        {roundedUp(growth * lengths.x), roundedUp(growth * lengths.y), roundedUp(growth * lengths.z)},
        roundedUp(thinning * separation, 4),
        roundedUp(1 / volumeOfEach(cell, atomCount_), 2),
        std::max(roundedUp(shareOfLongest * cell.longestCutoff, 8), potential.cutoff())};
    if (scope == scope_) return;
    plan_ = choose(potential, scope, cell.box, positions);
    scope_ = scope;
}

void MeshPlanner::followTpr(const NonbondedSettings& potential, const Box& box)
{
    constexpr double slack = 1.1; // what the box may grow by before the file's mesh is replaced
    std::array size = potential.mesh.size;
    bool keeps = scope_ && !device_.reproducible;
    for (int axis = 0; axis < 3; ++axis) {
        if (const double growth = lengthsOf(box)[axis] / lengthsOf(*goal_.tprBox)[axis]; growth > slack)
            size[axis] = smoothMeshSize(growth * size[axis]);
        keeps = keeps && size[axis] <= plan_->size[axis] && plan_->size[axis] <= 1.25 * size[axis];
    }
    if (keeps) return;
    if (const auto [x, y, z] = size; 1.0 * x * y * z > mostMeshPoints)
        throw UnsupportedError(
            "box needs a PME mesh of {} x {} x {} for the spacing of the .tpr, which is too large.", x, y, z);
    plan_ = {size, potential.mesh.order, potential.coulombCutoff, potential.mesh.coulombTolerance};
    scope_ = Scope();
}

MeshPlan MeshPlanner::choose(const NonbondedSettings& potential, const Scope& scope, const Box& box,
                             const PositionReader& positions) const
{
    // A factor of two is left for systems whose forces are weak.
    FreeSplitTask task{.lengths = scope.lengths,
                       .error = errorMargin * goal_.tolerance / 2,
                       .separation = scope.separation,
                       .cutoffs = {goal_.pinsCutoff ? potential.coulombCutoff : potential.vdwCutoff},
                       .atomCount = atomCount_,
                       .ljShare = ljShare_,
                       .ljCutoff = potential.vdwCutoff,
                       .meanDensity = scope.density};
    if (!goal_.pinsCutoff) {
        double cutoff = roundedUp(1e-3);
        while (cutoff <= std::min(scope.longestCutoff, 1e3))
            task.cutoffs.push_back(std::exchange(cutoff, roundedUp(1.001 * cutoff)));
        task.densityWithin = device_.reproducible ? hedgedDensity(atomCount_, scope.density)
                                                  : measuredDensity(box, positions());
    }
    // The ranks may have different kinds of device. They plan as one alone would, so as to get its answer.
    const std::optional<PolynomialSplit> split = fromFirst(
        ranks_, [&] { return chooseFreeSplit(task, SplitCosts::on(device_, Communicator(), box.volume())); });
    if (!split)
        throw UnsupportedError(
            "box needs a PME mesh of more than {:g} points. Use {} or a higher pme_tolerance.",
            mostMeshPoints, goal_.pinsCutoff ? "a longer pme_cutoff" : "a smaller box");
    return {.size = split->meshSize,
            .order = split->order,
            .cutoff = split->cutoff,
            .ewaldRtol = potential.mesh.coulombTolerance,
            .termCount = split->termCount,
            .bandwidth = split->bandwidth};
}

double effectiveChargeCount(std::span<const Atom> atoms)
{
    double squares = 0, fourths = 0;
    for (const Atom& atom : atoms) {
        // What single precision would lose counts as no charge.
        const double square = std::abs(atom.charge) > 1e-20 ? atom.charge * atom.charge : 0;
        squares += square;
        fourths += square * square;
    }
    return fourths > 0 ? squares * squares / fourths : 0;
}

} // namespace quadrille::api

#include "pull/plan.h"

#include "core/errors.h"
#include "core/moving_box.h"
#include "gpu_utils/conversions.h"
#include "pull/expression.h"
#include "pull/kernels/geometry.h"

#include <bit>

namespace quadrille {
namespace {

static_assert(static_cast<int>(PullType::ExternalPotential) == externalPull &&
              static_cast<int>(PullGeometry::Transformation) == transformationGeometry);

/// Those along which its value depends on the centres.
int axesThatMatter(const PullCoordinate& coordinate)
{
    using enum PullGeometry;
    if (coordinate.geometry != Direction && coordinate.geometry != DirectionPeriodic) return coordinate.axes;
    return axesOf(xyz(toFloat4(coordinate.direction)));
}

class PullPlanner {
public:
    explicit PullPlanner(const RunInput& input) : input_(input), settings_(input.settings.pulling.value()) {}

    PullPlan plan()
    {
        plan_.firstCylinder = static_cast<int>(settings_.groups.size());
        for (const PullGroup& group : settings_.groups)
            plan_.groups.push_back({.kind = group.atoms.size() <= 1 ? plainCentre
                                            : group.pbcAtom < 0     ? cosineCentre
                                                                    : nearestCentre,
                                    .pbcAtom = group.pbcAtom,
                                    .wholeGroup = plan_.groupCount()});
        needs_.resize(plan_.groups.size());
        for (const PullCoordinate& coordinate : settings_.coordinates)
            addCoordinate(coordinate);
        for (int group = 0; group < plan_.groupCount(); ++group)
            addGroup(group);
        for (int number = 0; number < plan_.coordinateCount(); ++number) {
            const CoordinatePlan& own = plan_.coordinates[number];
            if (own.type == constraintPull &&
                plan_.groups[own.groups[0]].inverseMass + plan_.groups[own.groups[1]].inverseMass == 0)
                throw InputError("Pull coordinate {} is a constraint, but neither of its groups can move.",
                                 number + 1);
        }
        return std::move(plan_);
    }

private:
    /// What the coordinates want of a group.
    struct Needs {
        std::vector<int> uses;
        bool isLocated = false; ///< without being pulled
        int constrainedAxes = 0;
    };

    void addCoordinate(const PullCoordinate& coordinate)
    {
        const int number = plan_.coordinateCount();
        const auto [inA, inB] = coordinate.forceConstant;
        CoordinatePlan& own = plan_.coordinates.emplace_back(
            CoordinatePlan{.origin = toFloat4(coordinate.origin),
                           .direction = toFloat4(coordinate.direction),
                           .type = static_cast<int>(coordinate.type),
                           .geometry = static_cast<int>(coordinate.geometry),
                           .axes = coordinate.axes,
                           .vectorCount = static_cast<int>(coordinate.groups.size() / 2),
                           .forceConstant = static_cast<float>(inA),
                           .growth = static_cast<float>(inB - inA)});
        std::ranges::copy(coordinate.groups, own.groups);
        if (own.geometry == transformationGeometry) addExpression(coordinate.expression, number);
        if (own.geometry == cylinderGeometry) {
            needs_[own.groups[0]].isLocated |= own.type == externalPull;
            plan_.groups.push_back(
                {.kind = cylinderCentre, .coordinate = number, .wholeGroup = own.groups[0]});
            needs_.emplace_back();
            own.groups[0] = plan_.groupCount() - 1;
        }
        for (int place = 0; place < 2 * own.vectorCount; ++place) {
            Needs& needs = needs_[own.groups[place]];
            needs.uses.push_back(number * mostGroups + place);
            if (own.type == constraintPull) needs.constrainedAxes |= coordinate.axes;
            plan_.groups[own.groups[place]].axes |= axesThatMatter(coordinate);
        }
    }

    void addExpression(const std::string& text, int number)
    try {
        const std::vector<Operation> tape = compileExpression(text, number);
        plan_.coordinates[number].firstOperation = static_cast<int>(plan_.tape.size());
        plan_.coordinates[number].operationCount = static_cast<int>(tape.size());
        plan_.tape.insert(plan_.tape.end(), tape.begin(), tape.end());
    } catch (const InputError& error) {
        throw InputError("pull-coord{}-expression: {}", number + 1, error.what());
    }

    void addGroup(int number)
    {
        GroupPlan& own = plan_.groups[number];
        const Needs& needs = needs_[number];
        own.firstUse = static_cast<int>(plan_.uses.size());
        plan_.uses.insert(plan_.uses.end(), needs.uses.begin(), needs.uses.end());
        own.endUse = static_cast<int>(plan_.uses.size());
        if (number == 0 || (needs.uses.empty() && !needs.isLocated)) {
            own.kind = plainCentre;
            return;
        }
        if (own.kind == cosineCentre) checkCosineWeights(number);
        addMembers(number);
    }

    void checkCosineWeights(int number) const
    {
        const int axes = plan_.groups[number].axes;
        const Box& box = input_.start.box;
        const auto require = [&](bool condition, std::string_view need) {
            if (!condition)
                throw InputError("Pull group {} has cosine weights, as its pbcatom is -1. They need {}.",
                                 number, need);
        };
        require(std::has_single_bit(static_cast<unsigned>(axes)), "it to be pulled along one axis only");
        require(axes != 4 || !input_.settings.slab, "a periodic axis, which z is not under pbc = xy");
        require(settings_.groups[number].weights.empty(), "it to have no other weights");
        require(axes == 4 || (!drivesLeans(input_.settings) &&
                              (axes == 2 ? box.c.y == 0 : box.b.x == 0 && box.c.x == 0)),
                "a box that does not lean along that axis");
    }

    /// A group is fixed if any of its atoms is frozen along the axes of its constraints.
    void addMembers(int number)
    {
        GroupPlan& own = plan_.groups[number];
        const PullGroup& group = settings_.groups[own.wholeGroup];
        const auto atomAt = [&](size_t n) -> const Atom& { return input_.topology.atoms[group.atoms[n]]; };
        const auto weightAt = [&](size_t n) {
            if (group.atoms.size() == 1) return 1.0; // which lets a virtual site be pulled
            return atomAt(n).mass * (group.weights.empty() ? 1 : group.weights[n]);
        };
        double total = 0;
        for (size_t n = 0; n < group.atoms.size(); ++n)
            total += weightAt(n);
        if (total == 0) throw InputError("The weighted mass of pull group {} is zero.", own.wholeGroup);

        const int constrainedAxes = needs_[number].constrainedAxes;
        double inverseMass = 0;
        bool isFixed = constrainedAxes == 0;
        for (size_t n = 0; n < group.atoms.size(); ++n) {
            const double share = weightAt(n) / total;
            if (share == 0) continue;
            if (constrainedAxes != 0 && atomAt(n).mass == 0)
                throw InputError("Pull group {} is constrained, but has no mass.", number);
            plan_.members.push_back({group.atoms[n], number, static_cast<float>(share)});
            isFixed |= (atomAt(n).frozenAxes & constrainedAxes) != 0;
            inverseMass += share * share * atomAt(n).inverseMass();
        }
        own.inverseMass = isFixed ? 0 : static_cast<float>(inverseMass);
    }

    const RunInput& input_;
    const PullSettings& settings_;
    PullPlan plan_;
    std::vector<Needs> needs_; ///< by group
};

} // namespace

PullPlan planPulling(const RunInput& input)
{
    return PullPlanner(input).plan();
}

CARRY_FIELDS(PullPlan, groups, firstCylinder, members, uses, coordinates, tape)

} // namespace quadrille

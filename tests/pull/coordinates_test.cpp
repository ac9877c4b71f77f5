// The pull code alone, on atoms that nothing else acts on.
#include "forces/kinds.h"
#include "support/on_every_backend.h"
#include "support/some_forces.h"

#include <gmock/gmock.h>

#include <numbers>
#include <random>

namespace quadrille::test {
namespace {

using enum PullGeometry;
using testing::HasSubstr, testing::ThrowsMessage;

constexpr double degree = std::numbers::pi / 180;

PullCoordinate umbrella(PullGeometry geometry, std::vector<int> groups, double start = 0, Vec3 direction = {})
{
    return {.geometry = geometry,
            .groups = std::move(groups),
            .direction = direction,
            .start = start,
            .forceConstant = {100, 100}};
}

/// Each atom is a group, whose number is one higher.
RunInput pointsAt(const std::vector<Vec3>& positions, const std::vector<PullCoordinate>& coordinates)
{
    RunInput input{{.atoms = std::vector<Atom>(positions.size(), {.mass = 1})}};
    input.start = {.box = {{4, 0, 0}, {0, 4, 0}, {0, 0, 4}}, .positions = positions};
    PullSettings& pulling = input.settings.pulling.emplace(
        PullSettings{.groups = {{}}, .coordinates = coordinates, .positions = {1}, .forces = {1}});
    for (int atom = 0; atom < std::ssize(positions); ++atom)
        pulling.groups.push_back({{atom}});
    return input;
}

/// Groups 1 to 6 are clumps of unlike atoms, of which 2 has weights, and 3 shares an atom with 1. Group 7 is
/// a layer across the box, and 8 the same with cosine weights. The box leans, and the atoms are in any image.
RunInput clumps(const std::vector<PullCoordinate>& coordinates)
{
    std::mt19937 random(5);
    const auto upTo = [&](double size) { return size * (static_cast<double>(random() % 2001) / 1000 - 1); };
    RunInput input = pointsAt({}, coordinates);
    const Box box = input.start.box = {{3, 0, 0}, {0.7, 3.2, 0}, {-0.4, 0.6, 3.4}};
    std::vector<PullGroup>& groups = input.settings.pulling->groups;
    const auto addGroup = [&](int atomCount, Vec3 centre, Vec3 size) {
        PullGroup& group = groups.emplace_back(PullGroup{.pbcAtom = input.topology.atomCount()});
        for (int n = 0; n < atomCount; ++n) {
            group.atoms.push_back(input.topology.atomCount());
            input.topology.atoms.push_back({.mass = 8 + upTo(7)});
            input.start.positions.push_back(centre + Vec3{upTo(size.x), upTo(size.y), upTo(size.z)} +
                                            std::round(upTo(1)) * box.b + std::round(upTo(1)) * box.c);
        }
    };
    for (const Vec3 centre : {Vec3{0.1, 0.2, 0.9},
                              {0.6, -0.1, 0.6},
                              {-0.3, 0.5, 0.4},
                              {0.2, 0.7, 1.1},
                              {0.5, 0.4, 0.2},
                              {0, -0.2, 0.5}})
        addGroup(5, centre, {0.15, 0.15, 0.15});
    groups[2].weights = {3, 0, 0.5, 1, 2};
    groups[3].atoms.push_back(groups[1].atoms[2]);
    addGroup(40, {}, {1.5, 1.6, 0.3});
    groups.push_back({groups[7].atoms});
    input.settings.pulling->cylinderRadius = 1.1;
    return input;
}

class Pulling : public OnEveryBackend {
protected:
    static void compute(SomeForces& pull)
    {
        pull.set.prepare({0, 1});
        pull.particles.forces.zero();
        pull.set.add(pull.particles, {.energies = true});
    }

    static double energyAt(SomeForces& pull, const Frame& frame)
    {
        pull.particles.overwrite(frame);
        compute(pull);
        return pull.energy().total();
    }

    BiasReport reportOf(const RunInput& input)
    {
        SomeForces pull(device(), input, {&pullForces});
        pull.set.jump(pull.particles);
        compute(pull);
        return pull.set.digest({0, 1}, {});
    }

    void expectRefusal(const RunInput& input, const std::string& words)
    {
        EXPECT_THAT([&] { reportOf(input); }, ThrowsMessage<InputError>(HasSubstr(words)));
    }
};
ON_EVERY_BACKEND(Pulling);

TEST_P(Pulling, MeasuresEachGeometryAcrossTheBoundary)
{
    PullCoordinate flat = umbrella(Distance, {1, 3}), fromOrigin = umbrella(Distance, {0, 1});
    flat.axes = 2;
    fromOrigin.origin = {3.5, 0, 1.2};
    PullCoordinate sum = umbrella(Transformation, {});
    sum.expression = "x1 + x7 / _pi";
    const RunInput input =
        pointsAt({{0, 0, 0}, {-4, 0, 0.3}, {0, 4.4, 0.3}, {0.5, 0, 4}, {0.2, 0.2 * std::sqrt(3), 0.3}},
                 {umbrella(Distance, {1, 3}), flat, fromOrigin, umbrella(Direction, {3, 1}, 0, {0, 0.6, 0.8}),
                  umbrella(DirectionPeriodic, {1, 4}, 7, {1, 0, 0}),
                  umbrella(DirectionRelative, {1, 2, 1, 3}), umbrella(Angle, {1, 4, 1, 3}),
                  umbrella(AngleAxis, {1, 5}, 0, {0, 0, -1}), umbrella(Dihedral, {4, 1, 1, 2, 2, 5}), sum});
    const double fromAxis = 180 - std::atan2(0.4, 0.3) / degree;
    EXPECT_THAT(reportOf(input).pullPositions.at(0),
                testing::Pointwise(testing::DoubleNear(3e-5),
                                   {0.0, 0.5, 0.4, 1.3, -0.48, 8.5, 0.18, 90.0, fromAxis, 60.0, 1.0}));
}

TEST_P(Pulling, HasTheForceOfEachType)
{
    std::vector<PullCoordinate> coordinates;
    for (const PullType type :
         {PullType::Umbrella, PullType::ConstantForce, PullType::FlatBottom, PullType::FlatBottomHigh})
        for (const double reference : {0.25, 1.0})
            coordinates.emplace_back(umbrella(Distance, {1, 2}, reference)).type = type;
    // From 60 to -170 degrees, the short way is through 180.
    coordinates.push_back(umbrella(Dihedral, {2, 1, 1, 3, 3, 4}, -170 * degree));
    const RunInput input = pointsAt({{}, {0.5, 0, 0}, {0, 0, 1}, {0.5, 0.5 * std::sqrt(3), 1}}, coordinates);
    EXPECT_THAT(reportOf(input).pullForces.at(0),
                testing::Pointwise(testing::DoubleNear(1e-4), {0.0, -25.0, 50.0, -100.0, -100.0, -25.0, 0.0,
                                                               0.0, 50.0, 13000 * degree}));
}

std::vector<std::vector<PullCoordinate>> everyGeometry()
{
    PullCoordinate slab = umbrella(Distance, {8, 1}, 0.3), mixed = umbrella(Transformation, {}, -1),
                   nested = mixed;
    slab.axes = 4;
    mixed.expression = "x1 * sin(x2)";
    nested.expression = "x3^2 - exp(-x1)";
    const Vec3 tilted{0.28, 0, -0.96};
    return {{umbrella(Distance, {1, 2}, 0.2), umbrella(Distance, {2, 3}, 1.6)},
            {umbrella(Angle, {1, 2, 3, 4}, 0.5)},
            {umbrella(Dihedral, {1, 2, 3, 4, 5, 6}, 1)},
            {umbrella(Distance, {1, 2}, 0.2), umbrella(Angle, {1, 2, 1, 3}, 1), mixed, nested},
            {umbrella(Direction, {1, 2}, -0.5, tilted)},
            {umbrella(AngleAxis, {2, 3}, 0.5, tilted)},
            {umbrella(DirectionPeriodic, {1, 2}, 3, {1, 0, 0})},
            {umbrella(DirectionRelative, {1, 2, 3, 4}, 0.7)},
            {umbrella(Cylinder, {7, 1}, 0.2, {0, 0, 1}), umbrella(Cylinder, {7, 2}, -0.1, tilted)},
            {slab}};
}
constexpr int casesWithWholeVirial = 6;

TEST_P(Pulling, HasForcesThatAreTheSlopesOfItsEnergyAndSumToZero)
{
    for (const std::vector<PullCoordinate>& coordinates : everyGeometry()) {
        SCOPED_TRACE(static_cast<int>(coordinates.back().geometry));
        SomeForces pull(device(), clumps(coordinates), {&pullForces});
        compute(pull);
        const std::vector<Vec3> forces = pull.forces();
        Vec3 sum;
        double squares = 0;
        for (const Vec3 force : forces) {
            sum += force;
            squares += dot(force, force);
        }
        ASSERT_GT(squares, 100);
        EXPECT_LT(norm(sum), 1e-5 * std::sqrt(squares));

        // Each trial moves all the atoms at once.
        std::mt19937 random(1);
        for (int trial = 0; trial < 6; ++trial) {
            Frame ahead = pull.input.start, behind = ahead;
            double work = 0;
            for (size_t atom = 0; atom < forces.size(); ++atom)
                for (int axis = 0; axis < 3; ++axis) {
                    const double move = random() % 2 != 0 ? 0.002 : -0.002;
                    ahead.positions[atom][axis] += move;
                    behind.positions[atom][axis] -= move;
                    work += 2 * move * forces[atom][axis];
                }
            EXPECT_NEAR(energyAt(pull, behind) - energyAt(pull, ahead), work,
                        4e-6 * std::sqrt(squares) + 3e-4);
        }
    }
}

/// A shear of y along x keeps the form of the box.
TEST_P(Pulling, HasTheVirialOfAStrain)
{
    for (int n = 0; n < casesWithWholeVirial; ++n) {
        SomeForces pull(device(), clumps(everyGeometry()[n]), {&pullForces});
        compute(pull);
        const Tensor virial = pull.energy().virial;
        for (const auto& [moved, by] : {std::pair{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}) {
            const auto energyUnder = [&, moved = moved, by = by](double strain) {
                Frame frame = pull.input.start;
                for (Vec3& x : frame.positions)
                    x[moved] += strain * x[by];
                for (Vec3* vector : {&frame.box.a, &frame.box.b, &frame.box.c})
                    (*vector)[moved] += strain * (*vector)[by];
                return energyAt(pull, frame);
            };
            EXPECT_NEAR((energyUnder(0.005) - energyUnder(-0.005)) / 0.02, virial[moved][by], 0.03)
                << n << moved << by;
        }
    }
}

TEST_P(Pulling, FollowsTheRestraintLambda)
{
    RunInput input = pointsAt({{}, {0.5, 0, 0}}, {umbrella(Distance, {1, 2}, 0.3)});
    input.settings.pulling->coordinates[0].forceConstant = {100, 500};
    input.settings.alchemy = {.start = 0.25};
    SomeForces pull(device(), input, {&pullForces});
    compute(pull);
    EXPECT_NEAR(pull.energy()["COM Pull En."], 4, 1e-5);
    EXPECT_NEAR(pull.energy().linearSlopes[LambdaKind::Restraint], 8, 1e-5);
}

/// Five atoms along x, of which the first is the PBC atom, and a sixth to measure from.
RunInput rod(double length, bool followsCentres)
{
    RunInput input = pointsAt({{0, 0, 0}, {0.5, 0, 0}, {1, 0, 0}, {1.5, 0, 0}, {length, 0, 0}, {1, 0, 1}},
                              {umbrella(Direction, {6, 7}, 0, {1, 0, 0})});
    input.settings.pulling->groups.push_back({{0, 1, 2, 3, 4}, {}, 0});
    input.settings.pulling->followsCentres = followsCentres;
    return input;
}

TEST_P(Pulling, FindsTheCentreOfAWideGroupFromThatOfTheStepBefore)
{
    EXPECT_NEAR(reportOf(rod(2.1, true)).pullPositions.at(0).at(1), 0.02, 1e-6);
    expectRefusal(
        rod(1.99, false),
        "20% of the mass of pull group 7 is half a box from its PBC atom, 1. The group is too wide");

    // Its width does not matter across the pull, and a light atom only draws a warning.
    RunInput across = rod(1.99, false), light = across;
    across.settings.pulling->coordinates[0].direction = {0, 0, 1};
    EXPECT_THAT(reportOf(across).notes, testing::IsEmpty());
    light.topology.atoms[4].mass = 0.02;
    EXPECT_THAT(reportOf(light).notes,
                testing::ElementsAre(HasSubstr("Warning: at step 0, 0.5% of the mass of pull group 7")));
}

/// A GPU computes the forces of the input's start even if the run goes on from a checkpoint.
TEST_P(Pulling, ForgetsTheTroublesOfAtomsThatHaveBeenReplaced)
{
    const RunInput input = pointsAt({{}, {1.97, 0, 0}}, {umbrella(Distance, {1, 2})});
    SomeForces pull(device(), input, {&pullForces});
    compute(pull);
    pull.particles.overwrite({.box = input.start.box, .positions = {{}, {1, 0, 0}}});
    pull.set.jump(pull.particles);
    compute(pull);
    EXPECT_NO_THROW(std::ignore = pull.set.digest({0, 1}, {}));
}

TEST_P(Pulling, NamesWhatCannotBeMeasured)
{
    const std::vector<Vec3> far{{}, {1.97, 0, 0}};
    expectRefusal(pointsAt(far, {umbrella(Distance, {1, 2})}),
                  "At step 0, the distance between pull groups 1 and 2 (1.97 nm) is larger than 0.49 times "
                  "the box size (1.96 nm)");
    EXPECT_NO_THROW(reportOf(pointsAt(far, {umbrella(Direction, {1, 2}, 0, {0, 1, 0})})));

    const std::vector<Vec3> near{{}, {1, 0, 0}};
    expectRefusal(pointsAt(near, {umbrella(Distance, {1, 2}, -0.1)}),
                  "pull coordinate 1 is -0.1, but a distance can't be negative");
    expectRefusal(pointsAt(near, {umbrella(AngleAxis, {1, 2}, 181 * degree, {0, 0, 1})}),
                  "is 181, but an angle must lie between");
    for (const auto& [expression, words] :
         {std::pair{"sqrt(-x1)", "pull-coord2-expression = sqrt(-x1) has no finite value"},
          {"sqrt(x1 - 1)", "no finite derivative by x1"},
          {"x1 +", "pull-coord2-expression: "},
          {"x2", "pull-coord2-expression: "}}) {
        PullCoordinate transformed = umbrella(Transformation, {}, 1);
        transformed.expression = expression;
        expectRefusal(pointsAt(near, {umbrella(Distance, {1, 2}), transformed}), words);
    }

    RunInput empty = clumps({umbrella(Cylinder, {7, 1}, 0.2, {0, 0, 1})});
    empty.settings.pulling->cylinderRadius = 0.01;
    expectRefusal(empty, "the cylinder of pull coordinate 1 holds no atom of pull group 7");
    expectRefusal(clumps({umbrella(Distance, {8, 1})}), "Pull group 8 has cosine weights");
    RunInput weightless = clumps({umbrella(Distance, {1, 2})});
    weightless.settings.pulling->groups[2].weights.assign(5, 0);
    expectRefusal(weightless, "The weighted mass of pull group 2 is zero");
}

} // namespace
} // namespace quadrille::test

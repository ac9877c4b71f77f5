// Shapes, sizes and histories that have made other engines miss pairs. All share one kernel variant.
#include "core/errors.h"
#include "gpu_utils/host_device.h"
#include "nbnxm/kernels/list_layout.h"
#include "nbnxm/pair_run.h"
#include "nbnxm/plan/list_plan.h"
#include "nbnxm/random_system.h"
#include "support/on_every_backend.h"

#include <limits>
#include <numbers>

namespace quadrille::test {
namespace {

using PairList = OnEveryBackend;
ON_EVERY_BACKEND(PairList);
using PairForces = OnEveryBackend;
ON_EVERY_BACKEND(PairForces);

testing::AssertionResult freshListMatches(Device& device, const RunInput& system, double outerBuffer = 0.1)
{
    PairRun run(device, system);
    run.makeLists(outerBuffer, std::min(outerBuffer, 0.02));
    return run.matchesReference();
}

std::vector<Vec3> scaled(std::vector<Vec3> positions, double factor)
{
    for (Vec3& position : positions)
        position = factor * position;
    return positions;
}

/// Like charges in a cube of 3 nm, with enough LJ to select the shared variant.
RunInput ionsAt(const std::vector<Vec3>& positions, LennardJones lj = {1e-12, 1e-20})
{
    RunInput system = uniformSystem({.atomCount = static_cast<int>(positions.size()), .box = cube(3)}, lj, 1);
    for (Atom& atom : system.topology.atoms)
        atom.charge = 1;
    system.start.positions = positions;
    return system;
}

TEST_P(PairList, HoldsAPartlyFilledLastCluster)
{
    for (const int count : {1, 2, 3, 4, 5, 7, 8, 9, 31, 33, 65}) {
        const double edge = 0.35 * std::cbrt(count);
        const Recipe recipe{.atomCount = count, .filled = {edge, edge, edge}};
        EXPECT_TRUE(freshListMatches(device(), randomSystem(recipe))) << count << " mixed atoms";
        EXPECT_TRUE(freshListMatches(device(), uniformSystem(recipe, {1e-3, 1e-7}, 0.5)))
            << count << " atoms";
    }
}

TEST_P(PairList, MayHaveNoAtomsInIt)
{
    PairRun run(device(), uniformSystem({.atomCount = 10}, {}, 0));
    run.makeLists();
    EXPECT_TRUE(run.matchesReference());
    EXPECT_EQ(run.nonbonded().listedPairCount(), 0);
}

TEST_P(PairList, CoversBoxesSkewedToTheLimit)
{
    for (unsigned signs = 0; signs < 8; ++signs) {
        const auto lean = [&](int bit) { return (signs >> bit & 1) != 0 ? 0.5 : -0.5; };
        const Box box{{1.7, 0, 0}, {1.7 * lean(0), 2.1, 0}, {1.7 * lean(1), 2.1 * lean(2), 2.6}};
        EXPECT_TRUE(freshListMatches(device(), randomSystem({.seed = signs, .atomCount = 200, .box = box})))
            << "signs " << signs;
    }
}

TEST_P(PairList, FindsAtomsMovedByWholeBoxVectors)
{
    RunInput system = randomSystem({.box = {{2.7, 0, 0}, {-1.1, 2.6, 0}, {0.8, 1.2, 2.8}}});
    PairRun run(device(), system);
    Random random(2);
    for (const int most : {0, 1, 5}) {
        scatterOverImages(system.start, most, random);
        run.moveTo(system.start.positions);
        run.makeLists();
        EXPECT_TRUE(run.matchesReference()) << "up to " << most << " box vectors";
    }
}

TEST_P(PairList, FindsAtomsOnTheFacesOfTheBox)
{
    std::vector<Vec3> positions;
    for (const double face : {0.0, -1e-9, -1e-7, 3 - 2e-7, 3.0, -3.0, 6.0}) {
        const double along = 0.2 * static_cast<double>(positions.size()) / 3 + 0.2;
        positions.insert(positions.end(), {{face, along, 0.1}, {0.1, face, along}, {along, 0.1, face}});
    }
    EXPECT_TRUE(freshListMatches(device(), ionsAt(positions)));
}

TEST_P(PairList, CountsEachPairOnceInABoxBarelyTwiceTheCutoff)
{
    constexpr double edge = 1.601;
    const Box skewed{{edge, 0, 0}, {edge / 2, edge, 0}, {-edge / 2, edge / 2, edge}};
    for (const Box& box : {cube(edge), skewed})
        for (const int count : {6, 20, 150})
            for (const double buffer : {0.0, 0.2, 0.75}) {
                // Only with a reaction field does an exclusion have a force.
                Recipe recipe{.atomCount = count, .box = box};
                recipe.settings.coulomb = CoulombForm::ReactionField;
                recipe.settings.epsilonRf = 3;
                EXPECT_TRUE(freshListMatches(device(), randomSystem(recipe), buffer))
                    << count << " atoms, lean " << box.b.x << ", buffer " << buffer;
            }
}

TEST_P(PairList, CoversADodecahedronLowerThanTwiceTheCutoff)
{
    // Images are a whole edge apart, though the height is only 0.71 of it.
    constexpr double edge = 1.62;
    const Box box{{edge, 0, 0}, {0, edge, 0}, {edge / 2, edge / 2, edge / std::numbers::sqrt2}};
    for (const int count : {10, 120})
        EXPECT_TRUE(freshListMatches(device(), randomSystem({.atomCount = count, .box = box}), 0.25))
            << count;
}

TEST_P(PairList, RefusesABoxInWhichAnAtomMeetsTwoImagesOfAnother)
{
    EXPECT_THROW(PairRun(device(), randomSystem({.atomCount = 50, .box = cube(1.59)})), InputError);
}

TEST_P(PairList, GoesFromEmptyToFullAndBack)
{
    RunInput system = uniformSystem({.atomCount = 216, .box = cube(12)}, {1e-3, 1e-7}, 0.5);
    const std::vector<Vec3> apart = system.start.positions;
    PairRun run(device(), system);
    for (const double scale : {1.0, 0.15, 1.0, 0.15}) {
        run.moveTo(scaled(apart, scale));
        run.makeLists();
        EXPECT_TRUE(run.matchesReference()) << "at scale " << scale;
    }
}

TEST_P(PairList, FollowsFastAtomsWithEachPruneInterval)
{
    constexpr double stride = 0.008;
    constexpr int searchInterval = 21;
    const RunInput system = randomSystem({.atomCount = 150, .box = {{2, 0, 0}, {0.7, 2, 0}, {-0.6, 0.9, 2}}});
    Random random(3);
    for (int interval = 1; interval <= 10; ++interval) {
        // Atoms that start close move alike, and so never overlap.
        const Vec3 phase = random.inCube(3);
        const auto velocity = [&](Vec3 x) {
            return stride / std::sqrt(3.0) *
                   Vec3{std::sin(3 * x.y + phase.x), std::sin(3 * x.z + phase.y),
                        std::sin(3 * x.x + phase.z)};
        };
        const double innerBuffer = 2 * stride * (interval - 1);
        PairRun run(device(), system);
        run.makeLists(2 * stride * (searchInterval - 1), innerBuffer);
        std::vector<Vec3> positions = system.start.positions;
        for (int step = 1; step < searchInterval; ++step) {
            for (size_t atom = 0; atom < positions.size(); ++atom)
                positions[atom] += velocity(system.start.positions[atom]);
            run.moveTo(positions);
            if (step % interval == 0) run.prune(innerBuffer);
            ASSERT_TRUE(run.matchesReference()) << "interval " << interval << ", step " << step;
        }
    }
}

TEST_P(PairList, LosesPairsToPruningAndGetsThemBack)
{
    PairRun run(device(), randomSystem({}));
    run.makeLists(0.3, 0.3);
    const std::int64_t unpruned = run.nonbonded().listedPairCount();
    run.prune(0);
    EXPECT_LT(run.nonbonded().listedPairCount(), unpruned * 3 / 4);
    EXPECT_TRUE(run.matchesReference());
    // This also shows that the comparison notices missing pairs.
    run.prune(-0.01);
    EXPECT_FALSE(run.matchesReference());
    run.prune(0.3);
    EXPECT_EQ(run.nonbonded().listedPairCount(), unpruned);
}

TEST_P(PairList, GrowsWhenADropletCollapses)
{
    PairRun run(device(), randomSystem({.atomCount = 1500, .box = cube(9), .filled = {5, 5, 5}}));
    const std::vector<Vec3> loose = run.positions();
    for (const double densityRatio : {1.0, 5.0, 20.0}) {
        run.moveTo(scaled(loose, 1 / std::cbrt(densityRatio)));
        run.makeLists();
        EXPECT_TRUE(run.sampleMatchesReference(300)) << "at " << densityRatio << " times the density";
    }
}

TEST_P(PairList, IsLinearInTheAtomsOfSlabsAndDroplets)
{
    constexpr double density = 30, radius = 0.82;
    const auto pairsPerAtom = [&](Vec3 filled, Vec3 size) {
        const int count = static_cast<int>(density * filled.x * filled.y * filled.z);
        const Box box{{size.x, 0, 0}, {0, size.y, 0}, {0, 0, size.z}};
        PairRun run(device(),
                    uniformSystem({.atomCount = count, .box = box, .filled = filled}, {1e-3, 1e-7}, 0.5));
        run.makeLists();
        EXPECT_TRUE(run.sampleMatchesReference(50));
        return static_cast<double>(run.nonbonded().listedPairCount()) / count;
    };
    const double bulk = pairsPerAtom({5, 5, 5}, {5, 5, 5});
    EXPECT_LT(bulk, 4 * (2 * std::numbers::pi / 3 * std::pow(radius, 3) * density));
    for (const double width : {4.0, 9.0}) {
        SCOPED_TRACE(width);
        EXPECT_LT(pairsPerAtom({width, width, width}, {100, 100, 100}), 1.2 * bulk) << "a droplet";
        EXPECT_LT(pairsPerAtom({width, width, 3}, {width, width, 200}), 1.2 * bulk) << "a slab across z";
        EXPECT_LT(pairsPerAtom({3, width, width}, {200, width, width}), 1.2 * bulk) << "a slab across x";
    }
}

TEST_P(PairList, TakesLittleMemoryAtTheDensityOfWater)
{
    constexpr int count = 100000;
    RunInput system = uniformSystem({.atomCount = count, .box = cube(10), .settings = {}}, {1e-4, 1e-9}, 0.4);
    system.settings.timeStep = 0.004;
    system.settings.thermostat = {.kind = ThermostatKind::VelocityRescale,
                                  .groups = {{"all", 3 * count, 300, 1}}};
    for (Atom& atom : system.topology.atoms)
        atom.mass = 2;
    const ListPlan plan = planPairList(system, device().traits());
    PairRun run(device(), system);
    run.makeLists(plan.outerRadius - 1, plan.innerRadius - 1);
    EXPECT_TRUE(run.sampleMatchesReference(50));
    // The rest of a simulation needs the remainder of 2 kB.
    EXPECT_LT(device().peakBytes() / count, 1600) << "at an outer radius of " << plan.outerRadius;
}

RunInput millionsOfAtoms()
{
    return uniformSystem({.atomCount = 1'500'000, .box = cube(42)}, {1e-3, 1e-7}, 0.5);
}

TEST_P(PairList, HoldsMillionsOfAtoms)
{
    PairRun run(device(), millionsOfAtoms());
    run.makeLists(0, 0);
    EXPECT_TRUE(run.sampleMatchesReference(20));
}

// It needs up to 8 GB, so it runs only with --gtest_also_run_disabled_tests.
TEST_P(PairList, DISABLED_MayExceedTwoGigabytes)
{
    PairRun run(device(), millionsOfAtoms());
    run.makeLists(device().traits().clusterSize == 4 ? 3.5 : 2.6, 0);
    EXPECT_GT(device().peakBytes(), 3e9);
    EXPECT_TRUE(run.sampleMatchesReference(20));
}

TEST_P(PairForces, RepeatBitForBit)
{
    const RunInput system = randomSystem({.atomCount = 2000, .box = cube(4)});
    PairRun first(device(), system), second(device(), system);
    first.makeLists();
    second.makeLists();
    const std::vector<Vec3> forces = first.computeForces();
    EXPECT_TRUE(first.computeForces() == forces);
    EXPECT_TRUE(second.computeForces() == forces);
    first.makeLists();
    EXPECT_TRUE(first.computeForces() == forces) << "after another search";
}

TEST(PairForcesOnThreads, HaveTheSameBitsForAnyNumber)
{
    const RunInput system = randomSystem({.atomCount = 2000, .box = {{4, 0, 0}, {1, 4, 0}, {-2, 1, 4}}});
    const auto resultsOn = [&](int threadCount) {
        const auto host = makeHostDevice(threadCount);
        PairRun run(*host, system);
        run.makeLists();
        const std::vector<Vec3> forces = run.computeForces(PairOutputs::EnergiesAndVirial);
        const PotentialEnergy energies = run.energy();
        return std::tuple(forces, energies["LJ (SR)"], energies["Coulomb (SR)"], energies.virial);
    };
    EXPECT_TRUE(resultsOn(1) == resultsOn(3));
}

TEST_P(PairForces, MayBeFarAboveTheSmallSums)
{
    // From 14,000 to 35 million kJ/mol/nm.
    for (const double distance : {0.1, 0.01, 0.002}) {
        PairRun run(device(),
                    ionsAt({{0.1, 0.1, 0.1}, {0.1, 0.1, 0.1 + distance}, {0.5, 0.2, 0.1}}, {1e-20, 1e-32}));
        run.makeLists();
        EXPECT_TRUE(run.matchesReference()) << distance;
        EXPECT_GT(norm(run.computeForces()[0]), SMALL_FORCE);
    }
}

/// A crowd of ions, excluded among themselves, that pushes a few others. No one cluster's push is large.
RunInput crowdOfIons(int crowd)
{
    constexpr int pushed = 16;
    Random random(4);
    std::vector<Vec3> positions;
    std::vector<std::array<int, 2>> excluded;
    for (int atom = 0; atom < crowd + pushed; ++atom) {
        const Vec3 centre = atom < crowd ? Vec3{1.5, 1.5, 1.5} : Vec3{atom % 2 == 0 ? 0.9 : 2.1, 1.5, 1.5};
        positions.push_back(centre + random.inCube(0.02));
        for (int other = atom < crowd ? 0 : crowd; other < atom; ++other)
            excluded.push_back({atom, other});
    }
    RunInput system = ionsAt(positions);
    system.topology.exclusions = Exclusions::fromPairs(crowd + pushed, excluded);
    return system;
}

TEST_P(PairForces, AreRightOrFaultyWhenManySmallOnesAddUp)
{
    // Each of the crowd gives 390 kJ/mol/nm, and half the range of the small sums is 65,536.
    EXPECT_TRUE(freshListMatches(device(), crowdOfIons(140)));
    PairRun run(device(), crowdOfIons(400));
    run.makeLists();
    const testing::AssertionResult right = run.matchesReference();
    EXPECT_TRUE(right || run.status().fault == forceFault) << right.message();
}

TEST_P(PairForces, RaiseAFaultWhenAtomsOverlap)
{
    for (const double distance : {0.01, 1e-4, 0.0}) {
        PairRun run(device(), ionsAt({{2, 2, 2}, {1, 1, 1}, {1, 1, 1 + distance}}, {2.6e-3, 2.6e-6}));
        run.makeLists();
        run.computeForces();
        EXPECT_EQ(run.status().fault, forceFault) << distance;
        EXPECT_NE(run.status().faultCount, 0) << distance;
    }
}

TEST_P(PairForces, RaiseAFaultWhenAPositionIsNotFinite)
{
    const RunInput system = uniformSystem({}, {1e-3, 1e-7}, 0.5);
    for (const double bad :
         {std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::infinity()})
        for (const bool searchAgain : {false, true}) {
            PairRun run(device(), system);
            run.makeLists();
            std::vector<Vec3> positions = system.start.positions;
            positions[17].y = bad;
            run.moveTo(positions);
            if (searchAgain) run.makeLists();
            run.computeForces();
            EXPECT_NE(run.status().faultCount, 0)
                << bad << (searchAgain ? " in a search" : " between searches");
        }
}

} // namespace
} // namespace quadrille::test

// The pull code in the course of a simulation.
#include "simulation/simulation.h"
#include "support/on_every_backend.h"
#include "systems/systems.h"

#include <gmock/gmock.h>

namespace quadrille {
namespace {

/// Groups 1 and 2 are the first two waters, and 3 is a slab of others with cosine weights. The one coordinate
/// is along z.
RunInput pulledWater(std::int64_t stepCount, PullType type, std::vector<int> groups = {1, 2})
{
    RunInput input = makeWater(fewestBuiltInAtoms);
    input.settings.stepCount = stepCount;
    PullGroup slab;
    const double height = input.start.box.c.z;
    for (int atom = 6; atom < input.topology.atomCount(); atom += 3)
        if (std::abs(std::remainder(input.start.positions[atom].z - input.start.positions[0].z, height)) <
            height / 5)
            slab.atoms.insert(slab.atoms.end(), {atom, atom + 1, atom + 2});
    input.settings.pulling = {.groups = {{}, {{0, 1, 2}, {}, 0}, {{3, 4, 5}, {}, 3}, slab},
                              .coordinates = {{.type = type,
                                               .geometry = PullGeometry::Direction,
                                               .groups = std::move(groups),
                                               .axes = 4,
                                               .direction = {0, 0, 1},
                                               .rate = 0.5,
                                               .forceConstant = {1000, 1000}}},
                              .positions = {1},
                              .forces = {1}};
    return input;
}

/// All the rows from now to the end.
BiasReport rowsOf(Simulation& simulation)
{
    BiasReport all;
    simulation.runAhead();
    while (!simulation.finished()) {
        const BiasReport more = simulation.advance().biases;
        all.pullPositions.insert(all.pullPositions.end(), more.pullPositions.begin(),
                                 more.pullPositions.end());
        all.pullForces.insert(all.pullForces.end(), more.pullForces.begin(), more.pullForces.end());
    }
    return all;
}

using PulledSteps = OnEveryBackend;
ON_EVERY_BACKEND(PulledSteps);

TEST_P(PulledSteps, EnterAnAverageOnceEvenIfStaleListsRepeatThem)
{
    RunInput input = pulledWater(60, PullType::Umbrella);
    input.settings.continuation = true;
    input.settings.pulling->followsCentres = true;
    input.settings.pulling->forces = {20, /*isAveraged=*/true};
    Simulation simulation(device(), input);
    // The plan was made for the velocities of the input, and these are hotter.
    RunState hot = simulation.state();
    for (Vec3& velocity : hot.frame.velocities)
        velocity = 6 * velocity;
    simulation.resume(hot);
    const BiasReport rows = rowsOf(simulation);
    ASSERT_TRUE(simulation.state().motion.isViolent);

    ASSERT_EQ(rows.pullPositions.size(), 61);
    ASSERT_EQ(rows.pullForces.size(), 4);
    for (int row = 1; row < 4; ++row) {
        double mean = 0;
        for (int step = 20 * row - 19; step <= 20 * row; ++step)
            mean += -1000 * (rows.pullPositions[step][1] - 0.5 * input.settings.timeAt(step)) / 20;
        EXPECT_NEAR(rows.pullForces[row][1], mean, 1e-3);
    }
}

TEST_P(PulledSteps, HoldAConstraintFromTheStart)
{
    for (const IntegratorKind integrator : {IntegratorKind::LeapFrog, IntegratorKind::Stochastic})
        for (const std::vector<int>& groups : {std::vector{1, 2}, {3, 1}}) {
            RunInput input = pulledWater(0, PullType::Umbrella, groups);
            input.settings.integrator = integrator;
            input.settings.continuation = false;
            input.settings.thermostat.groups[0].couplingTime =
                integrator == IntegratorKind::Stochastic ? 1 : -1;
            Simulation probe(device(), input);
            const double start = rowsOf(probe).pullPositions.at(0).at(1) + 0.003;

            RunInput held = input;
            held.settings.stepCount = 20;
            held.settings.pulling->coordinates[0].type = PullType::Constraint;
            held.settings.pulling->coordinates[0].start = start;
            Simulation simulation(device(), held);
            const BiasReport rows = rowsOf(simulation);
            ASSERT_EQ(rows.pullPositions.size(), 21);
            for (const TableRow& row : rows.pullPositions)
                EXPECT_NEAR(row[1], start + 0.5 * row[0], 2e-6) << groups[0];
        }
}

TEST_P(PulledSteps, StopWhenTheReferenceLeavesItsRange)
{
    RunInput input = pulledWater(100, PullType::Umbrella);
    input.settings.pulling->coordinates[0] = {
        .groups = {1, 2}, .start = 0.05, .rate = -0.001 / input.settings.timeStep};
    Simulation simulation(device(), input);
    EXPECT_NO_THROW(while (simulation.nextStep() < 50) simulation.advance(50));
    EXPECT_THAT([&] { rowsOf(simulation); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr("a distance can't be negative")));
}

} // namespace
} // namespace quadrille

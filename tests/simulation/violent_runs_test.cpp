// Runs whose atoms outrun the plan of the pair list. They run on any number of ranks.
#include "context/post_mortem.h"
#include "core/units.h"
#include "nbnxm/random_system.h"
#include "simulation/simulation.h"
#include "support/on_every_backend.h"
#include "support/on_ranks.h"
#include "systems/systems.h"

#include <gmock/gmock.h>

#include <set>

namespace quadrille::test {
namespace {

using testing::ElementsAre, testing::HasSubstr, testing::Not;

/// Argon on these places, at this temperature in K, without a thermostat.
RunInput argonAt(const std::vector<Vec3>& places, Vec3 box, double temperature, Random& random)
{
    const int count = static_cast<int>(places.size());
    RunInput input = uniformSystem({.atomCount = count,
                                    .box = {{box.x, 0, 0}, {0, box.y, 0}, {0, 0, box.z}},
                                    .settings = {.coulombCutoff = 1, .vdwCutoff = 1}},
                                   {6.2e-3, 9.5e-6}, 0);
    input.start.positions = places;
    for (int atom = 0; atom < count; ++atom) {
        input.topology.atoms[atom].mass = 40;
        input.start.velocities[atom] = random.inCube(std::sqrt(3 * boltzmann * temperature / 40));
    }
    input.settings.continuation = true;
    input.settings.energyInterval = 50;
    input.settings.thermostat.groups = {{"System", 3.0 * count}};
    return input;
}

/// A slab of the crystal at 4 K, and above it the last atom, which heads for it with this velocity.
RunInput impact(Vec3 velocity, Random& random)
{
    constexpr double cell = 0.53;
    std::vector<Vec3> places;
    for (int n = 0; n < 10 * 10 * 6; ++n)
        if (const int x = n % 10, y = n / 10 % 10, z = n / 100; (x + y + z) % 2 == 0)
            places.push_back(cell / 2 * Vec3{1.0 * x, 1.0 * y, 1.0 * z});
    places.push_back(Vec3{1, 1, 3.1} + random.inCube(0.3));
    RunInput input = argonAt(places, {5 * cell, 5 * cell, 7}, 4, random);
    input.start.velocities.back() = velocity;
    input.settings.timeStep = 0.008 / std::max(norm(velocity), 4.0);
    input.settings.stepCount = 500;
    return input;
}

/// A lattice so wide that it collapses into drops, and so warms to about 100 K.
RunInput coldGas(double temperature, double spacing, Random& random)
{
    std::vector<Vec3> places;
    for (int n = 0; n < 7 * 7 * 7; ++n) {
        const int x = n % 7, y = n / 7 % 7, z = n / 49;
        places.push_back(spacing * Vec3{1.0 * x, 1.0 * y, 1.0 * z} + random.inCube(0.014));
    }
    RunInput input = argonAt(places, 7 * spacing * Vec3{1, 1, 1}, temperature, random);
    input.settings.timeStep = 0.005;
    input.settings.stepCount = 1200;
    return input;
}

struct Outcome {
    double energyError = 0; ///< kJ/mol: the furthest that the conserved energy has been from its start
    std::vector<double> energies;
    std::vector<std::string> notes;
    Report last;
    ListPlan plan; ///< at the end
};

double conservedEnergy(const Energies& energies)
{
    double energy = NAN;
    for (const EnergyTerm& term : energies.terms)
        if (term.name == "Total Energy" || term.name == "Conserved En.") energy = term.value;
    return energy;
}

Outcome runToEnd(Simulation& simulation)
{
    Outcome outcome;
    while (!simulation.finished()) {
        outcome.last = simulation.advance();
        if (!outcome.last.listNote.empty()) outcome.notes.push_back(outcome.last.listNote);
        if (!outcome.last.energies) continue;
        outcome.energies.push_back(conservedEnergy(*outcome.last.energies));
        outcome.energyError =
            std::max(outcome.energyError, std::abs(outcome.energies.back() - outcome.energies[0]));
    }
    outcome.plan = simulation.plan();
    return outcome;
}

Outcome run(Device& device, const RunInput& input)
{
    Simulation simulation(device, input, {testRanks()});
    return runToEnd(simulation);
}

using ViolentRuns = OnRanks;
ON_EVERY_BACKEND(ViolentRuns);

TEST_P(ViolentRuns, ConserveTheEnergyOfAnImpact)
{
    Random random(1);
    const Outcome outcome = run(device(), impact({0, 0, -4}, random));
    EXPECT_LT(outcome.energyError, 0.5);
    EXPECT_THAT(outcome.notes, ElementsAre(AllOf(HasSubstr("at step 0 "), HasSubstr("moves at 4 nm/ps"))));
}

TEST_P(ViolentRuns, PlanForTheTemperatureThatAColdGasReaches)
{
    Random random(2);
    RunInput input = coldGas(2, 0.48, random);
    input.settings.stepCount = 4000;
    const Outcome outcome = run(device(), input);
    // Over these 20 ps the inner list may cost 2.1 kJ/mol, and the outer one is allowed a little too.
    EXPECT_LT(outcome.energyError, 3);
    EXPECT_THAT(outcome.notes, ElementsAre(HasSubstr("They move as if at")));
    // The heating has ended, and so the cheaper kind of list is back.
    EXPECT_FALSE(outcome.plan.missesNoPair);
    EXPECT_NEAR(outcome.plan.temperature, 85, 25);
}

/// The heat is checked at every 25th step, and by then this atom would be deep in the crystal.
TEST_P(ViolentRuns, NoticeAMoveBetweenTwoChecksOfTheHeat)
{
    Random random(3);
    RunInput input = impact({}, random);
    input.settings.timeStep = 0.001;
    input.settings.stepCount = 24;
    input.start.positions.back().z = 2.8;
    RunState state{input.start};
    state.frame.step = 1;
    state.frame.velocities.back() = {0, 0, -45};

    const auto lastVelocities = [&](Device& on, size_t noteCount) {
        Simulation simulation(on, input, {testRanks()});
        simulation.resume(state);
        const Outcome outcome = runToEnd(simulation);
        EXPECT_EQ(outcome.notes.size(), noteCount);
        return outcome.last.frame.value().velocities;
    };
    const std::vector<Vec3> found = lastVelocities(device(), 1),
                            expected = lastVelocities(*openTestDevice(GetParam(), 0, 0, true), 0);
    for (size_t atom = 0; atom < found.size(); ++atom)
        EXPECT_LT(norm(found[atom] - expected[atom]), 1e-5) << atom;
}

/// The barostat is idle at first, so nothing foretells its pace.
TEST_P(ViolentRuns, NoticeABoxThatShrinksWithoutWarning)
{
    Random random(4);
    RunInput input = coldGas(100, 0.6, random);
    input.settings.stepCount = 12;
    input.settings.barostat = {BarostatKind::Berendsen, {}, 10, 0.05, {1e3, 1e3, 1e3}, {1e-4, 1e-4, 1e-4}};
    input.settings.firstStep = input.start.step = 5;
    input.settings.listAccuracy = {.driftTolerance = -1, .interval = 20, .radius = 1.3};
    EXPECT_THAT(run(device(), input).notes,
                ElementsAre(AllOf(HasSubstr("at step 11 "), HasSubstr("the box has shrunk"))));
}

TEST_P(ViolentRuns, LeaveTheirPlanToOrdinaryRuns)
{
    for (RunInput input : {makeWater(fewestBuiltInAtoms), makePolyCh2(fewestBuiltInAtoms)}) {
        input.settings.stepCount = 300;
        const Outcome outcome = run(device(), input);
        EXPECT_THAT(outcome.notes, testing::IsEmpty()) << input.topology.title;
        EXPECT_FALSE(outcome.plan.missesNoPair);
    }
}

TEST_P(ViolentRuns, KeepTheirBitsAcrossRestarts)
{
    if (!testRanks().isAlone()) GTEST_SKIP() << "ranks promise that only under -reprod";
    Random random(5);
    RunInput input = coldGas(2, 0.48, random);
    input.settings.stepCount = 2200;
    const Outcome whole = run(device(), input);

    std::optional<Simulation> simulation(std::in_place, device(), input);
    std::set<double> temperatures;
    while (simulation->nextStep() < 2100) {
        const int interval = simulation->plan().searchInterval;
        const std::int64_t search = ((simulation->nextStep() + 100) / interval + 1) * interval;
        while (simulation->nextStep() < std::min<std::int64_t>(search, 2100))
            simulation->advance(std::min<std::int64_t>(search, 2100));
        if (simulation->nextStep() % simulation->plan().searchInterval != 0) continue;
        temperatures.insert(simulation->plan().temperature);
        const RunState state = simulation->state();
        simulation.emplace(device(), input).resume(state);
    }
    EXPECT_GE(temperatures.size(), 2);
    EXPECT_EQ(runToEnd(*simulation).last.frame.value().velocities, whole.last.frame.value().velocities);
}

TEST_P(ViolentRuns, BlameOnlyACoarseListForABlowUp)
{
    // The time step is too long for so hot a gas.
    Random random(6);
    RunInput input = coldGas(3000, 0.6, random);
    input.settings.timeStep = 0.05;
    const auto message = [&] {
        try {
            run(device(), input);
        } catch (const BlowUp& error) {
            return std::string(error.what());
        }
        return std::string();
    };
    EXPECT_THAT(message(), AllOf(HasSubstr("blew up"), Not(HasSubstr("pair list"))));
    input.settings.listAccuracy = {.driftTolerance = -1, .interval = 5, .radius = 1};
    EXPECT_THAT(message(), HasSubstr("The pair list may be the cause"));
}

/// One of five kinds, by turns.
RunInput drawViolentRun(unsigned seed)
{
    Random random(seed);
    if (seed % 5 == 0) return impact(Vec3{0, 0, -random.between(2, 12)} + random.inCube(1), random);
    RunInput input = coldGas(random.between(1.5, 12), random.between(0.45, 0.52), random);
    if (seed % 5 == 2) {
        // A quench from a hot gas to a glass.
        input = coldGas(random.between(500, 1500), 0.42, random);
        input.settings.timeStep = 0.002;
        input.settings.thermostat = {.kind = ThermostatKind::VelocityRescale,
                                     .interval = 5,
                                     .seed = seed,
                                     .groups = {{"System", 3.0 * 343, 5, random.between(0.1, 0.5)}}};
    } else if (seed % 5 == 3) {
        // A sheet is shot into the rest.
        input.settings.timeStep = 0.002;
        const double speed = random.between(0.5, 2);
        for (int atom = 0; atom < 49; ++atom)
            input.start.velocities[atom].z += speed;
    } else if (seed % 5 == 4) {
        // A few very light atoms, which are far hotter than the rest.
        input.settings.timeStep = 0.0004;
        for (int n = 0; n < 3; ++n) {
            const int atom = random.below(343);
            input.topology.atoms[atom].mass = random.between(0.1, 0.5);
            input.start.velocities[atom] = random.inCube(12);
        }
    }
    return input;
}

/// The atoms hardly interact, and all drift alike, which is nothing like the motion that the plan expects.
TEST(ReproducibleRuns, FitTheOuterListToTheMoves)
{
    const auto exact = openTestDevice(Backend::Host, 0, 0, /*reproducible=*/true);
    constexpr double speed = 0.3; // nm/ps
    Random random(1);
    RunInput input = coldGas(0, 0.7, random);
    input.topology.lennardJones = {1, {{1e-9, 1e-12}}};
    std::ranges::fill(input.start.velocities, Vec3{speed, 0, 0});
    input.settings.stepCount = 10000;
    const ListPlan plan = run(*exact, input).plan;
    const double needed = 2 * speed * input.settings.timeStep * (plan.searchInterval - 1);
    EXPECT_THAT((plan.outerRadius - input.settings.nonbonded.cutoff()) / needed,
                testing::DoubleNear(1.13, 0.05));
}

/// Lists under -reprod miss no pair, so its energy changes only by the integrator's error.
TEST_P(ViolentRuns, HaveTheEnergyOfReproducibleRuns)
{
    const auto exact = openTestDevice(GetParam(), 0, 0, /*reproducible=*/true);
    // PoCL takes ten times as long.
    const unsigned drawCount = GetParam() == Backend::OpenCL || !testRanks().isAlone() ? 5 : 20;
    for (unsigned seed = 0; seed < drawCount; ++seed) {
        const RunInput input = drawViolentRun(seed);
        const Outcome found = run(device(), input), expected = run(*exact, input);
        // The plan promises a net drift of 6% of the tolerance. Where the trajectories have parted, the
        // integrator's errors have too.
        const RunSettings& settings = input.settings;
        const double promised = 0.06 * settings.listAccuracy.driftTolerance * input.topology.atomCount() *
                                settings.timeStep * static_cast<double>(settings.stepCount);
        EXPECT_THAT(found.energies, testing::Pointwise(testing::DoubleNear(promised + expected.energyError),
                                                       expected.energies))
            << "seed " << seed;
    }
}

} // namespace
} // namespace quadrille::test

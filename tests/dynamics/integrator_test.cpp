#include "core/errors.h"
#include "dynamics/menagerie.h"
#include "dynamics/motion.h"
#include "gpu_utils/host_device.h"
#include "support/on_every_backend.h"

namespace quadrille {
namespace {

/// NaN if any is.
double worstDifference(std::span<const Vec3> a, std::span<const Vec3> b)
{
    double worst = 0;
    for (size_t n = 0; n < a.size() && !std::isnan(worst); ++n)
        if (!(norm(a[n] - b[n]) <= worst)) worst = norm(a[n] - b[n]);
    return worst;
}

std::vector<Vec3> asFloats(std::span<const Vec3> vectors)
{
    return toVec3s(toFloat4s(vectors));
}

/// Running moments.
struct Sample {
    double count = 0, sum = 0, sumOfSquares = 0;

    void add(double x) { count += 1, sum += x, sumOfSquares += x * x; }
    [[nodiscard]] double mean() const { return sum / count; }
    [[nodiscard]] double variance() const { return sumOfSquares / count - mean() * mean(); }
};

// Floats between 2 and 4 nm are 2.4e-7 nm apart, and a separation across the box is rounded a few times.
constexpr double lengthTolerance = 8e-7;

using Dynamics = OnEveryBackend;
ON_EVERY_BACKEND(Dynamics);

TEST(ConstraintGroups, KeepsSmallGroupsOutOfTheNetwork)
{
    const ConstraintGroups groups(Menagerie().input.topology);
    EXPECT_EQ(groups.looseAtoms.size(), Menagerie::copies);
    EXPECT_EQ(groups.waters.size(), 2 * Menagerie::copies);
    EXPECT_EQ(groups.stars.size(), 3 * Menagerie::copies);
    EXPECT_EQ(groups.network.size(), (4 + 3 + 4) * Menagerie::copies);
}

TEST(ConstraintGroups, RefusesWhatItCannotSolve)
{
    const auto sortAfter = [](const auto& damage) {
        Topology topology = Menagerie().input.topology;
        damage(topology, topology.interactions[0], topology.interactions[1]);
        return ConstraintGroups(topology);
    };
    using List = InteractionList;
    EXPECT_THROW(sortAfter([](Topology& t, List&, List&) { t.atoms[2].mass = 2; }), InputError);
    EXPECT_THROW(sortAfter([](Topology&, List&, List& waters) { waters.parameterSets[0][1] = 1; }),
                 InputError);
    EXPECT_THROW(sortAfter([](Topology& t, List& links, List&) { t.atoms[links.atoms[0]].mass = 0; }),
                 InputError);
    EXPECT_THROW(sortAfter([](Topology&, List& links, List&) { links.parameterSets[0][0] = 0; }), InputError);
    EXPECT_THROW(sortAfter([](Topology&, List& links, List&) { links.atoms[5] = links.atoms[2]; }),
                 InputError);
    EXPECT_THROW(sortAfter([](Topology&, List& links, List&) { links.atoms[0] = 1; }), UnsupportedError);
}

TEST_P(Dynamics, StartIsConstrainedAndAtRest)
{
    Menagerie system;
    system.input.settings.comRemovalInterval = 100;
    system.input.settings.firstStep = 7;
    RandomStream random(2, 0, 0);
    for (Vec3& x : system.input.start.positions)
        x += 0.001 * randomVector(random);
    const Motion motion(device(), system.input);

    std::vector<Vec3> x = motion.x();
    EXPECT_LT(system.worstLength(x), lengthTolerance);
    EXPECT_LT(worstDifference(x, system.input.start.positions), 0.005);
    const std::vector<Vec3> v = motion.v();
    for (size_t atom = 0; atom < x.size(); ++atom)
        x[atom] -= system.input.settings.timeStep * v[atom];
    EXPECT_LT(system.worstLength(x), lengthTolerance);
    EXPECT_GT(norm(system.momentum(system.input.start.velocities)), 10);
    EXPECT_LT(norm(system.momentum(v)), 1e-4);
    EXPECT_EQ(motion.status().step, 7);
    EXPECT_EQ(motion.status().faultCount, 0);
}

TEST_P(Dynamics, ContinuationStartsAsItIs)
{
    RunInput input = Menagerie().input;
    input.settings.continuation = true;
    input.settings.comRemovalInterval = 100;
    const Motion motion(device(), input);
    EXPECT_EQ(motion.x(), asFloats(input.start.positions));
    EXPECT_EQ(motion.v(), asFloats(input.start.velocities));
}

TEST_P(Dynamics, StepsMatchShake)
{
    const Menagerie system;
    Motion motion(device(), system.input);
    RandomStream random(3, 0, 0);
    for (int step = 0; step < 3; ++step) {
        std::vector<Vec3> x = motion.x(), v = motion.v(), forces(x.size());
        for (Vec3& force : forces)
            force = 600 * randomVector(random);
        motion.particles.forces.write(toFloat4s(forces));
        motion.advance();

        const Tensor earlier = system.kinetic(v);
        const Tensor virial = system.shakeStep(x, v, forces);
        EXPECT_LT(system.worstLength(motion.x()), lengthTolerance);
        EXPECT_LT(worstDifference(motion.x(), x), lengthTolerance);
        EXPECT_LT(worstDifference(motion.v(), v), lengthTolerance / system.input.settings.timeStep);
        EXPECT_LT(norm(system.momentum(motion.v()) - system.momentum(v)), 1e-4);

        const KineticEnergies energies = motion.integrator->coupling().report(step).kinetic;
        EXPECT_GT(std::abs(virial.trace()), 50);
        EXPECT_LT(worstDifference(energies.constraintVirial.rows, virial.rows), 0.2);
        EXPECT_LT(worstDifference(energies.byGroup[0].rows, (0.5 * (earlier + system.kinetic(v))).rows),
                  0.005);
    }
    EXPECT_EQ(motion.status().step, 3);
}

TEST_P(Dynamics, FreeRotorsKeepTheirMomentumAndEnergy)
{
    Menagerie system;
    system.input.settings.lincsOrder = 6;
    system.input.settings.lincsIterations = 2;
    Motion motion(device(), system.input);
    const std::vector<Vec3> v = motion.v();
    motion.advance(200, false);
    EXPECT_GT(worstDifference(motion.v(), v), 1);
    EXPECT_LT(system.worstLength(motion.x()), 2 * lengthTolerance);
    EXPECT_LT(norm(system.momentum(motion.v()) - system.momentum(v)), 1e-3);
    EXPECT_NEAR(system.kinetic(motion.v()).trace() / system.kinetic(v).trace(), 1, 1e-3);
}

TEST_P(Dynamics, LincsOrderAndIterationsSetTheAccuracy)
{
    const auto errorWith = [&](int order, int iterations) {
        Menagerie system;
        system.input.settings.continuation = true;
        system.input.settings.lincsOrder = order;
        system.input.settings.lincsIterations = iterations;
        Motion motion(device(), system.input);
        motion.advance();
        return system.worstLength(motion.x());
    };
    EXPECT_GT(errorWith(1, 1), 5 * errorWith(4, 1));
    EXPECT_GT(errorWith(8, 0), 50 * errorWith(8, 1));
}

/// A GPU cuts the first chain into overlapping pieces. No piece can hold the reach of the second's
/// iterations.
TEST_P(Dynamics, ALongChainOfConstraintsMovesAsOnTheHost)
{
    for (const auto& [order, iterations] : {std::pair{4, 1}, {40, 8}}) {
        Menagerie system;
        system.addChain(1500);
        system.input.settings.lincsOrder = order;
        system.input.settings.lincsIterations = iterations;
        const std::unique_ptr<Device> host = makeHostDevice(1);
        Motion motion(device(), system.input), expected(*host, system.input);
        motion.advance(3);
        expected.advance(3);
        EXPECT_LT(worstDifference(motion.x(), expected.x()), 10 * lengthTolerance);
        const auto virialOf = [](const Motion& m) {
            return m.integrator->coupling().report(2).kinetic.constraintVirial.trace();
        };
        EXPECT_NEAR(virialOf(motion) / virialOf(expected), 1, 1e-3);
    }
}

/// A GPU cuts the chain into overlapping pieces, which under sd solve twice in one launch. No piece can hold
/// the reach of the last case's iterations.
TEST_P(Dynamics, EveryKindOfConstraintHasTheHostsBitsIfReproducible)
{
    using enum IntegratorKind;
    const auto outcomeOn = [](Device& device, const RunInput& input) {
        Motion motion(device, input);
        RandomStream random(3, 0, 0);
        for (int step = 0; step < 3; ++step) {
            std::vector<Vec3> forces(input.topology.atomCount());
            std::ranges::generate(forces, [&] { return 600 * randomVector(random); });
            motion.particles.forces.write(toFloat4s(forces));
            motion.advance();
        }
        EXPECT_EQ(motion.status().faultCount, 0);
        const KineticEnergies sums = motion.integrator->coupling().report(2).kinetic;
        return std::tuple(motion.x(), motion.v(), sums.byGroup, sums.constraintVirial,
                          sums.squaredDeviations);
    };
    const auto exact = openTestDevice(GetParam(), 0, 0, /*reproducible=*/true),
               host = makeHostDevice(1, /*reproducible=*/true);
    for (const auto& [integrator, order, iterations] :
         {std::tuple{LeapFrog, 4, 1}, {Stochastic, 2, 1}, {LeapFrog, 40, 8}}) {
        Menagerie system;
        system.addChain(1500);
        system.input.topology.hasBondConstraints = true;
        RunSettings& settings = system.input.settings;
        settings.integrator = integrator;
        settings.thermostat.groups = {{"System", 1, 300, 0.1}};
        settings.lincsOrder = order;
        settings.lincsIterations = iterations;
        EXPECT_TRUE(outcomeOn(*exact, system.input) == outcomeOn(*host, system.input)) << "order " << order;
    }
}

TEST_P(Dynamics, CentreOfMassStopsOnItsSteps)
{
    Menagerie system;
    system.input.settings.continuation = true;
    system.input.settings.firstStep = 9;
    system.input.settings.comRemovalInterval = 10;
    Motion motion(device(), system.input);
    motion.advance(1, false);
    EXPECT_GT(norm(system.momentum(motion.v())), 10);
    motion.advance(1, false);
    EXPECT_LT(norm(system.momentum(motion.v())), 1e-4);
    EXPECT_EQ(motion.v()[7], Vec3()) << "a massless particle";
}

TEST_P(Dynamics, WrappingMovesAtomsByBoxVectors)
{
    const Menagerie system;
    const Box& box = system.input.start.box;
    Motion motion(device(), system.input);
    const std::vector<Vec3> before = motion.x();
    motion.integrator->beforeForces({.wrap = true});
    const std::vector<Vec3> after = motion.x();
    for (size_t atom = 0; atom < after.size(); ++atom) {
        const Vec3 x = after[atom];
        EXPECT_TRUE(x.x >= 0 && x.x <= box.a.x && x.y >= 0 && x.y <= box.b.y && x.z >= 0 && x.z <= box.c.z);
        EXPECT_LT(norm(box.minimumImage(x - before[atom])), lengthTolerance);
    }
}

TEST_P(Dynamics, FaultNamesItsStepAndAtomAndFreezesTheState)
{
    struct Case {
        int atom;
        double force;
        int fault, blamed;
    };
    // Atoms 0 to 2 are a water, 6 is loose, 13 to 16 are a star, and 22 to 25 a chain.
    const double nan = std::nan("");
    const std::vector<Case> cases = {{1, nan, forceFault, 1},       {6, 1e9, forceFault, 6},
                                     {14, nan, forceFault, 14},     {23, nan, forceFault, 23},
                                     {1, 1e5, constraintFault, 0},  {14, 1e5, constraintFault, 13},
                                     {22, 1e6, constraintFault, 22}};
    RunInput input = Menagerie().input;
    input.settings.comRemovalInterval = 1;
    input.settings.thermostat = {ThermostatKind::VelocityRescale, 1, 1, {{"System", 500, 300, 1}}};
    int stepsBefore = 0;
    for (const Case& c : cases) {
        SCOPED_TRACE(testing::Message() << "atom " << c.atom << ", force " << c.force);
        Motion motion(device(), input);
        motion.advance(++stepsBefore);
        // Across the plane of the atom and its two neighbours.
        const std::vector<Vec3> x = motion.x();
        const Vec3 normal = cross(input.start.box.minimumImage(x[c.atom - 1] - x[c.atom]),
                                  input.start.box.minimumImage(x[c.atom + 1] - x[c.atom]));
        std::vector<Vec3> forces(x.size());
        forces[c.atom] = c.force / norm(normal) * normal;
        motion.particles.forces.write(toFloat4s(forces));
        motion.advance();

        const std::vector<Vec3> frozenX = motion.x(), frozenV = motion.v();
        motion.particles.forces.zero();
        motion.advance(2);
        EXPECT_EQ(motion.x(), frozenX);
        EXPECT_EQ(motion.v(), frozenV);
        EXPECT_EQ(motion.status().fault, c.fault);
        EXPECT_EQ(motion.status().faultyAtom, c.blamed);
        EXPECT_EQ(stepOfFault(motion.status()), stepsBefore);
    }
}

TEST(StepOfFault, IsTheSameWhetherOrNotTheStepWasCountedFirst)
{
    RunInput input = Menagerie().input;
    input.start.velocities[6] = {0, 0, 1e4};
    input.settings.continuation = true;
    const auto host = makeHostDevice(1);
    for (const int step : {4, 5}) {
        input.settings.firstStep = step;
        Motion motion(*host, input);
        motion.advance();
        Status status = motion.status();
        EXPECT_EQ(status.fault, positionFault);
        for (status.step = step; status.step <= step + 1; ++status.step)
            EXPECT_EQ(stepOfFault(status), step);
    }
}

TEST(RandomStream, HasTheMomentsOfChiSquared)
{
    constexpr int draws = 20000;
    for (const double count : {0.5, 1.0, 2.0, 7.3, 3e6}) {
        Sample sample;
        for (int step = 0; step < draws; ++step)
            sample.add(RandomStream(4, step, 0).chiSquared(count) - count);
        EXPECT_NEAR(sample.mean(), 0, 4 * std::sqrt(2 * count / draws)) << count;
        EXPECT_NEAR(sample.variance() / (2 * count), 1, 4 * std::sqrt((2 + 12 / count) / draws)) << count;
    }
    EXPECT_EQ(RandomStream(4, 0, 0).chiSquared(-0.5), 0);
}

// In an ideal gas only the thermostat changes K, which must follow a gamma distribution with mean and
// variance f kT / 2 and f (kT)^2 / 2, and relax in the time tau-t.
TEST_P(Dynamics, RescalingSamplesTheCanonicalKineticEnergy)
{
    constexpr int interval = 2, couplings = 4000, atomCount = 40;
    const std::vector<TemperatureGroup> groups = {
        {"slow", 30, 300, 0.004}, {"instant", 4.5, 100, 0}, {"free", 30, 300, -1}, {"empty", 0, 300, 0.1}};
    RunInput input;
    input.start.box = Menagerie().input.start.box;
    input.settings.thermostat = {ThermostatKind::VelocityRescale, interval, 5, groups};
    RandomStream random(6, 0, 0);
    for (int atom = 0; atom < atomCount; ++atom) {
        input.topology.atoms.push_back({.mass = 2});
        input.settings.thermostat.groupOfAtom.push_back(atom / 2 % 3);
        input.start.positions.emplace_back();
        input.start.velocities.push_back(randomVector(random));
    }
    Motion motion(device(), input);
    const auto kineticEnergies = [&] {
        const std::vector<Vec3> v = motion.v();
        std::array<double, 3> sums{};
        for (int atom = 0; atom < atomCount; ++atom)
            sums[input.settings.thermostat.groupOfAtom[atom]] += dot(v[atom], v[atom]);
        return sums;
    };

    const std::array<double, 3> start = kineticEnergies();
    motion.advance(1, false);
    EXPECT_EQ(kineticEnergies(), start) << "the first rescaling is at step 1";
    motion.advance(20 * interval, false); // to forget the start
    std::array<double, 3> last = kineticEnergies();
    std::array<Sample, 2> levels, jumps;
    for (int n = 0; n < couplings; ++n) {
        motion.advance(interval, false);
        const std::array<double, 3> now = kineticEnergies();
        for (int group = 0; group < 2; ++group) {
            levels[group].add(now[group]);
            jumps[group].add(now[group] - last[group]);
        }
        last = now;
    }
    for (int group = 0; group < 2; ++group) {
        const double kT = boltzmann * groups[group].temperature, f = groups[group].degreesOfFreedom;
        const double memory = group == 0 ? std::exp(-interval * input.settings.timeStep / 0.004) : 0;
        EXPECT_NEAR(levels[group].mean() / (f * kT / 2), 1, 0.035) << group;
        EXPECT_NEAR(levels[group].variance() / (f * kT * kT / 2), 1, 0.13) << group;
        EXPECT_NEAR(1 - jumps[group].variance() / (2 * levels[group].variance()), memory, 0.05) << group;
    }
    EXPECT_EQ(last[2], start[2]);
    EXPECT_NEAR(-motion.integrator->coupling().report(motion.step).thermostat,
                last[0] + last[1] - start[0] - start[1], 2e-3);
}

} // namespace
} // namespace quadrille

// What is worked out on the host: the reference itself, the dispersion correction and the plan of the lists.
#include "core/errors.h"
#include "core/units.h"
#include "nbnxm/pair_run.h"
#include "nbnxm/plan/list_plan.h"
#include "nbnxm/plan/missed_pairs.h"
#include "nbnxm/potential/dispersion_correction.h"
#include "nbnxm/random_system.h"
#include "support/on_every_backend.h"

#include <numbers>

namespace quadrille::test {
namespace {

using std::numbers::pi;

constexpr LennardJones argon{6.2e-3, 9.7e-6};
constexpr std::array everyModifier{VdwModifier::None, VdwModifier::PotentialShift, VdwModifier::ForceSwitch,
                                   VdwModifier::PotentialSwitch};

ReferenceSums referenceOf(const RunInput& system, const Rounding& rounding = {})
{
    return sumAllPairs(system.topology, system.settings.nonbonded, system.start, rounding);
}

/// Two atoms that meet across a face of the box.
RunInput pairAt(double distance, const NonbondedSettings& settings, LennardJones lj, double charge)
{
    RunInput system = uniformSystem({.atomCount = 2, .box = cube(3), .settings = settings}, lj, charge);
    system.start.positions = {{0, 1, 1}, {3 - distance, 1, 1}};
    return system;
}

TEST(Reference, GivesTheReactionFieldOfAPairAndOfAnExcludedOne)
{
    // With a cut-off of 1 nm and a conducting boundary, k = 1/2 and c = 3/2.
    RunInput system = pairAt(0.5, {.coulomb = CoulombForm::ReactionField}, {}, 1);
    EXPECT_NEAR(referenceOf(system).coulomb, coulombConstant * (-(2 + 0.125 - 1.5) - 1.5), 1e-10);
    EXPECT_NEAR(referenceOf(system).forces[0].x, -coulombConstant * (4 - 0.5), 1e-10);
    system.topology.exclusions = Exclusions::fromPairs(2, std::vector<std::array<int, 2>>{{0, 1}});
    EXPECT_NEAR(referenceOf(system).coulomb, coulombConstant * (-(0.125 - 1.5) - 1.5), 1e-10);
    EXPECT_NEAR(referenceOf(system).forces[0].x, coulombConstant * 0.5, 1e-10);
}

TEST(Reference, HasForcesAndAVirialThatAreDerivativesOfItsEnergy)
{
    for (const VdwModifier modifier : everyModifier) {
        Recipe recipe{.atomCount = 60, .box = {{1.7, 0, 0}, {0.6, 1.7, 0}, {-0.5, 0.7, 1.7}}};
        recipe.settings.coulomb = CoulombForm::ReactionField;
        recipe.settings.epsilonR = 30;
        recipe.settings.vdwModifier = modifier;
        const RunInput system = randomSystem(recipe);
        const ReferenceSums sums = referenceOf(system);
        const auto slope = [&](const auto& change) {
            constexpr double step = 1e-7;
            double difference = 0;
            for (const double sign : {1, -1}) {
                RunInput changed = system;
                change(changed.start, sign * step);
                const ReferenceSums there = referenceOf(changed);
                difference += sign * (there.lennardJones + there.coulomb);
            }
            return difference / (2 * step);
        };
        for (int atom = 0; atom < recipe.atomCount; atom += 7)
            EXPECT_NEAR(sums.forces[atom].y,
                        -slope([&](Frame& frame, double by) { frame.positions[atom].y += by; }), 1e-5);
        const auto shear = [](Frame& frame, double by) {
            frame.box.c.x += by * frame.box.c.z;
            for (Vec3& position : frame.positions)
                position.x += by * position.z;
        };
        EXPECT_NEAR(sums.virial[0].z, slope(shear) / 2, 1e-5);
    }
}

TEST(Reference, IsUncertainOfAPairOnlyAtTheCutoff)
{
    const auto uncertaintyAt = [](double distance) {
        return referenceOf(pairAt(distance, {}, {}, 1), {.distance = 1e-6}).uncertainty.forces[0];
    };
    EXPECT_LT(uncertaintyAt(1 - 2e-6), 1e-3);
    EXPECT_NEAR(uncertaintyAt(1 - 5e-7), coulombConstant, 1e-3);
    EXPECT_NEAR(uncertaintyAt(1 + 5e-7), coulombConstant, 1e-3);
    EXPECT_EQ(uncertaintyAt(1 + 2e-6), 0);
}

TEST(DispersionTail, RestoresWhatEachModifierTakesFromAUniformFluid)
{
    constexpr int count = 1000;
    constexpr double volume = 50, cutoff = 0.9, slice = 1e-4;
    const Topology topology = uniformSystem({.atomCount = count}, argon, 0).topology;
    for (const VdwModifier modifier : everyModifier) {
        const NonbondedSettings settings{.vdwModifier = modifier, .vdwCutoff = cutoff, .vdwSwitch = 0.6};
        const double pairDensity = 0.5 * count * count / volume;
        double energy = -pairDensity * 4 * pi * argon.c6 / (3 * std::pow(cutoff, 3)), virial = -energy;
        const auto modified = [&](double r) { return referenceOf(pairAt(r, settings, {argon.c6, 0}, 0)); };
        // Within 0.3 nm only the shift is left. It must not count for an atom with itself.
        const double shift = -argon.c6 / std::pow(0.3, 6) - modified(0.3).lennardJones;
        energy += shift * (pairDensity * 4 * pi / 3 * std::pow(0.3, 3) - 0.5 * count);
        for (int n = 3000; n < 9000; ++n) {
            const double r = (n + 0.5) * slice, pairs = pairDensity * 4 * pi * r * r * slice;
            const double full = -argon.c6 / std::pow(r, 6);
            energy += pairs * (full - modified(r).lennardJones);
            virial += pairs * (-3 * full - modified(r).virial.trace()) / 3;
        }

        const DispersionTail tail(topology, settings, DispersionCorrection::EnergyAndPressure);
        EXPECT_NEAR(tail.energy(volume), energy, 1e-6 * -energy);
        EXPECT_NEAR(tail.virial(volume)[1].y, virial, 1e-6 * virial);
        EXPECT_NEAR(tail.pressure(volume), -2 * virial / volume * barPerPressureUnit, 1e-6 * virial);

        const DispersionTail energyOnly(topology, settings, DispersionCorrection::Energy);
        EXPECT_EQ(energyOnly.energy(volume), tail.energy(volume));
        EXPECT_EQ(energyOnly.pressure(volume), 0);
        EXPECT_EQ(DispersionTail(topology, settings, DispersionCorrection::None).energy(volume), 0);
    }
}

TEST(DispersionTail, RestoresTheRepulsionOnlyIfAsked)
{
    constexpr int count = 1000;
    constexpr double volume = 50, cutoff = 0.9, start = 0.6, slice = 1e-4, c12 = 1;
    const Topology topology = uniformSystem({.atomCount = count}, {0, c12}, 0).topology;
    for (const VdwModifier modifier : everyModifier) {
        const NonbondedSettings settings{.vdwModifier = modifier, .vdwCutoff = cutoff, .vdwSwitch = start};
        const double pairDensity = 0.5 * count * count / volume;
        double energy = pairDensity * 4 * pi * c12 / (9 * std::pow(cutoff, 9)), virial = -2 * energy;
        const auto modified = [&](double r) { return referenceOf(pairAt(r, settings, {0, c12}, 0)); };
        const double shift = c12 / std::pow(start, 12) - modified(start).lennardJones;
        energy += shift * (pairDensity * 4 * pi / 3 * std::pow(start, 3) - 0.5 * count);
        for (int n = 6000; n < 9000; ++n) {
            const double r = (n + 0.5) * slice, pairs = pairDensity * 4 * pi * r * r * slice;
            const double full = c12 / std::pow(r, 12);
            energy += pairs * (full - modified(r).lennardJones);
            virial += pairs * (-6 * full - modified(r).virial.trace()) / 3;
        }

        const DispersionTail tail(topology, settings, DispersionCorrection::EnergyAndPressure, 0, true);
        EXPECT_NEAR(tail.energy(volume), energy, 1e-5 * energy);
        EXPECT_NEAR(tail.virial(volume)[1].y, virial, 1e-5 * -virial);
        EXPECT_EQ(DispersionTail(topology, settings, DispersionCorrection::Energy).energy(volume), 0);
    }
}

TEST(DispersionTail, AveragesOverThePairsThatAreNotExcluded)
{
    const auto energyOf = [](const Topology& topology) {
        return DispersionTail(topology, {}, DispersionCorrection::Energy).energy(10);
    };
    const Topology mixed = randomSystem({.atomCount = 50, .ljRule = ljTabulated}).topology;
    double sum = 0, pairs = 0;
    for (int i = 0; i < 50; ++i)
        for (int j = 0; j < i; ++j) {
            if (std::ranges::count(mixed.exclusions.of(i), j) > 0) continue;
            sum += mixed.lennardJones(mixed.atoms[i].type, mixed.atoms[j].type).c6;
            ++pairs;
        }
    EXPECT_NEAR(energyOf(mixed) / energyOf(uniformSystem({.atomCount = 50}, {sum / pairs, 0}, 0).topology), 1,
                1e-12);
    EXPECT_EQ(energyOf(uniformSystem({.atomCount = 1}, argon, 0).topology), 0);
}

TEST(DispersionTail, RefusesASwitchFromZero)
{
    const NonbondedSettings settings{.vdwModifier = VdwModifier::PotentialSwitch, .vdwSwitch = 0};
    EXPECT_THROW(DispersionTail(randomSystem({}).topology, settings, DispersionCorrection::Energy),
                 InputError);
}

const DeviceTraits cpu{.backend = Backend::Host, .clusterSize = 4},
    gpu{.backend = Backend::Cuda, .clusterSize = 8};

void drawVelocities(RunInput& system, double temperature)
{
    Random random(5);
    for (int atom = 0; atom < system.topology.atomCount(); ++atom)
        for (int axis = 0; axis < 3; ++axis)
            system.start.velocities[atom][axis] =
                std::sqrt(boltzmann * temperature / system.topology.atoms[atom].mass) *
                std::sqrt(-2 * std::log(random.between(1e-12, 1))) * std::cos(random.between(0, 2 * pi));
}

/// Argon at the density of the liquid, without a thermostat.
RunInput fluid(int count = 4000, double temperature = 120, double mass = 40, double charge = 0)
{
    RunInput system = uniformSystem(
        {.atomCount = count, .box = cube(std::max(std::cbrt(count / 21.0), 1.601))}, argon, charge);
    for (Atom& atom : system.topology.atoms)
        atom.mass = mass;
    drawVelocities(system, temperature);
    system.settings.timeStep = 0.005;
    return system;
}

/// What a list lacks once the atoms have flown freely for `age` ps. The pair count is not measured.
Losses measureLosses(Device& device, const RunInput& system, double radius, double age,
                     bool pruneAgain = false)
{
    PairRun run(device, system);
    const double buffer = radius - system.settings.nonbonded.cutoff();
    const auto sums = [&] {
        run.computeForces(PairOutputs::EnergiesAndVirial);
        return run.energy();
    };
    run.makeLists(buffer, buffer);
    std::vector<Vec3> positions = system.start.positions;
    for (size_t atom = 0; atom < positions.size(); ++atom)
        positions[atom] += age * system.start.velocities[atom];
    run.moveTo(positions);
    if (pruneAgain) run.prune(0);
    const PotentialEnergy old = sums();
    run.makeLists();
    const PotentialEnergy fresh = sums();
    const double energy = fresh.total() - old.total();
    const double virial = (fresh.virial - old.virial).trace() / 3;
    return {.netEnergy = std::abs(energy) / system.topology.atomCount(),
            .pressure = 2 * std::abs(virial) / system.start.box.volume() * barPerPressureUnit};
}

using RealLists = OnEveryBackend;
ON_EVERY_BACKEND(RealLists);

TEST_P(RealLists, LoseWhatTheModelSays)
{
    // Weak like charges, scattered at random: nothing cancels, and overlaps do no harm.
    RunInput system = fluid(20000);
    system.topology.lennardJones.pairs = {{}};
    Random random(6);
    for (int atom = 0; atom < system.topology.atomCount(); ++atom) {
        system.topology.atoms[atom].charge = 0.05;
        system.start.positions[atom] = random.inCube(system.start.box.a.x / 2);
    }
    const MissedPairs model(system);
    const int clusterSize = device().traits().clusterSize;
    for (const auto& [radius, age] : {std::pair{0.8, 0.05}, {0.82, 0.1}, {0.88, 0.3}}) {
        SCOPED_TRACE(radius);
        const Losses expected = model.losses(model.atomsNearCluster(clusterSize), radius, age);
        const Losses measured = measureLosses(device(), system, radius, age);
        EXPECT_NEAR(measured.netEnergy / expected.netEnergy, 0.9, 0.2);
        EXPECT_NEAR(measured.pressure / expected.pressure, 0.9, 0.2);
    }
    // The shape of a list of boxes is a fit, good to a factor of two.
    const double expected = model.losses(model.outerList(device().traits()), 0.85, 0.5).netEnergy;
    EXPECT_NEAR(std::log2(measureLosses(device(), system, 0.85, 0.5, true).netEnergy / expected), 0, 1);
}

TEST_P(RealLists, KeepTheDriftAndThePressureOfAnLjFluidWithinTolerance)
{
    RunInput system = fluid(6000);
    // Without repulsion, whose rounding would swamp the difference between two lists.
    system.topology.lennardJones.pairs = {{argon.c6, 0}};
    const auto measure = [&](double driftTolerance, double pressureTolerance) {
        system.settings.listAccuracy = {.driftTolerance = driftTolerance,
                                        .pressureTolerance = pressureTolerance};
        // The atoms are near a lattice, whose shells of neighbours even out over these cut-offs.
        constexpr std::array cutoffs{0.8, 0.89, 0.98, 1.07};
        double drift = 0, pressure = 0;
        for (const double cutoff : cutoffs) {
            system.settings.nonbonded = {.coulombCutoff = cutoff, .vdwCutoff = cutoff};
            const ListPlan plan = planPairList(system, device().traits());
            const double dt = system.settings.timeStep, life = plan.pruneInterval * dt;
            const auto at = [&](double age) {
                return measureLosses(device(), system, plan.innerRadius, age);
            };
            const Losses last = at(life - dt / 2);
            drift += last.netEnergy / life / cutoffs.size();
            // The mean over the list's life, by Simpson's rule.
            pressure += (4 * at(life / 2).pressure + last.pressure) / 6 / cutoffs.size();
        }
        return std::pair{drift, pressure};
    };
    const double drift = measure(0.005, 0.5).first;
    EXPECT_LT(drift, 3e-4);
    EXPECT_GT(drift, 1e-4) << "the buffer is wider than it need be";
    EXPECT_LT(measure(100, 0.5).second, 0.5);
    EXPECT_GT(measure(100, -1).second, 0.5);
}

testing::AssertionResult isValid(const ListPlan& plan, const RunInput& system)
{
    const bool valid =
        plan.pruneInterval >= 1 && plan.searchInterval % plan.pruneInterval == 0 &&
        1000 % plan.searchInterval == 0 && system.settings.nonbonded.cutoff() <= plan.innerRadius &&
        plan.innerRadius <= plan.outerRadius && plan.outerRadius < system.start.box.smallestHeight();
    return testing::AssertionResult(valid)
           << plan.outerRadius << " nm every " << plan.searchInterval << " steps, " << plan.innerRadius
           << " nm every " << plan.pruneInterval;
}

TEST(ListPlan, IsValidForExtremeInputs)
{
    for (const int count : {1, 2, 86, 3000})
        for (const double mass : {0.001, 1.0, 10000.0})
            for (const double temperature : {0.0, 300.0, 1e5})
                for (const double tolerance : {-1.0, 1e-11, 0.005, 10.0}) {
                    RunInput system = fluid(count, temperature, mass, 0.5);
                    system.settings.listAccuracy.driftTolerance = tolerance;
                    for (const DeviceTraits& device : {cpu, gpu})
                        ASSERT_TRUE(isValid(planPairList(system, device), system))
                            << "; " << count << " atoms of " << mass << " u at " << temperature << " K, to "
                            << tolerance;
                }
    const RunInput inert = uniformSystem({}, {}, 0);
    EXPECT_TRUE(isValid(planPairList(inert, gpu), inert));
}

/// What a list with no buffer lacks after 0.05 ps.
double lossOf(const RunInput& system)
{
    return MissedPairs(system).losses({}, system.settings.nonbonded.cutoff(), 0.05).grossEnergy;
}

TEST(ListPlan, ExpectsTheHighestTemperatureInSight)
{
    const double atRoomTemperature = lossOf(fluid(4000, 300));
    EXPECT_NEAR(lossOf(fluid(4000, 0)) / atRoomTemperature, 1, 0.05) << "a cold start heats up";
    RunInput coupled = fluid(4000, 100);
    EXPECT_LT(lossOf(coupled), 0.4 * atRoomTemperature);
    coupled.settings.thermostat = {.kind = ThermostatKind::VelocityRescale,
                                   .groups = {{"all", 12000, 300, 1}}};
    EXPECT_NEAR(lossOf(coupled) / atRoomTemperature, 1, 0.05);
    drawVelocities(coupled, 900);
    EXPECT_GT(lossOf(coupled), 2.5 * atRoomTemperature);
}

TEST(ListPlan, TakesTheDensityOfADropletAndNotOfItsBox)
{
    RunInput system = fluid();
    const double inBulk = lossOf(system);
    system.start.box = cube(100);
    EXPECT_NEAR(lossOf(system) / inBulk, 0.9, 0.2);
}

TEST(ListPlan, SlowsConstrainedAtomsAndMovesVirtualSites)
{
    // A heavy atom, a light one tied to it, a site on a site, and that site midway between two free atoms.
    RunInput system = fluid(6, 0);
    const std::array masses{15.0, 1.0, 0.0, 0.0, 10.0, 10.0};
    for (int atom = 0; atom < 6; ++atom)
        system.topology.atoms[atom].mass = masses[atom];
    system.topology.interactions = {{Interaction::Constraint, {0, 1}, {0}, {{0.1}}},
                                    {Interaction::VirtualSite1, {2, 3}, {0}, {{}}},
                                    {Interaction::VirtualSite2, {3, 4, 5}, {0}, {{0.5}}}};
    const std::vector<Mobility> mobility = mobilities(system);
    constexpr double kT = boltzmann * 300, brief = 1e-5;
    const auto squaredSpeed = [&](int atom) { return mobility[atom].variance(brief) / (brief * brief); };
    EXPECT_NEAR(15 * squaredSpeed(0) + squaredSpeed(1), 5.0 / 3 * kT, 1e-5) << "five degrees of freedom";
    EXPECT_NEAR(mobility[1].variance(1), kT / 16 + 2.0 / 3 * std::pow(0.1 * 15 / 16, 2), 1e-9);
    EXPECT_NEAR(squaredSpeed(3), kT / 20, 1e-9);
    EXPECT_NEAR(squaredSpeed(2), kT / 20, 1e-9) << "a site built from a site";
}

TEST(ListPlan, IsNeverOlderOrShorterThanTheUsersList)
{
    RunInput system = fluid(4000, 300, 10, 0.5);
    for (const int interval : {3, 10, 37})
        for (const double radius : {0.8, 0.85, 1.1}) {
            system.settings.listAccuracy = {.driftTolerance = -1, .interval = interval, .radius = radius};
            const ListPlan plan = planPairList(system, gpu);
            EXPECT_LE(plan.searchInterval, interval);
            EXPECT_GT(plan.searchInterval, interval / 2);
            EXPECT_GT(plan.innerRadius, radius) << "single j-atoms give less of a buffer than tiles";
        }
}

} // namespace
} // namespace quadrille::test

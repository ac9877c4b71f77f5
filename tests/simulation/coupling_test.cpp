// What no trajectory of GROMACS can check: the statistics of noise, and a box that changes a lot.
#include "core/errors.h"
#include "core/units.h"
#include "dynamics/kernels/philox.h"
#include "dynamics/motion.h"
#include "nbnxm/reference/all_pairs.h"
#include "simulation/simulation.h"
#include "support/on_every_backend.h"
#include "systems/systems.h"

#include <Random123/philox.h>

namespace quadrille {
namespace {

using Coupling = OnEveryBackend;
ON_EVERY_BACKEND(Coupling);

/// Argon at rest, on a cubic lattice of side^3 atoms.
RunInput lattice(int side, double spacing)
{
    RunInput input;
    input.topology.lennardJones = {1, {{6.2e-3, 9.7e-6}}};
    for (int n = 0; n < side * side * side; ++n) {
        const int y = n / side % side, z = n / side / side;
        input.topology.atoms.push_back({.mass = 40});
        input.start.positions.push_back(spacing *
                                        Vec3{n % side + 0.1 * std::sin(n), y + 0.1 * std::cos(n), 1.0 * z});
    }
    input.topology.exclusions = Exclusions::fromPairs(input.topology.atomCount(), {});
    input.start.velocities.resize(input.topology.atoms.size());
    input.start.box = {{side * spacing, 0, 0}, {0, side * spacing, 0}, {0, 0, side * spacing}};
    input.settings.thermostat.groups = {{"System", 3.0 * input.topology.atomCount(), 300, 0.1}};
    return input;
}

TEST(Philox, IsThatOfRandom123)
{
    const RandomBits ours = philox({1, 0xFFFFFFFF, 0x89ABCDEF, 4}, -0x123456789ABCDEF);
    const auto theirs = r123::Philox4x32()({{1, 0xFFFFFFFF, 0x89ABCDEF, 4}}, {{0x76543211, 0xFEDCBA98}});
    EXPECT_EQ((std::array{ours.a, ours.b, ours.c, ours.d}),
              (std::array{theirs[0], theirs[1], theirs[2], theirs[3]}));
}

TEST_P(Coupling, LangevinVelocitiesAreMaxwellsAndForgetInTauT)
{
    RunInput input = lattice(20, 1);
    input.settings.integrator = IntegratorKind::Stochastic;
    input.settings.thermostat.groups[0].couplingTime = 0.004;
    input.settings.thermostat.groups[0].annealing.points = {{0, 900}, {0.002, 200}};
    input.topology.atoms[0].frozenAxes = 2;
    Motion gas(device(), input);
    gas.advance(30, false);
    const std::vector<Vec3> before = gas.v();
    gas.advance(4, false);
    const std::vector<Vec3> v = gas.v();
    EXPECT_EQ(gas.particles.positions.read()[0].y, static_cast<float>(input.start.positions[0].y));
    EXPECT_NE(v[0].x, 0);

    const auto count = static_cast<double>(v.size());
    const double variance = boltzmann * 200 / 40, error = 4 / std::sqrt(count);
    Tensor covariance;
    double memory = 0, neighbours = 0, fourth = 0;
    for (size_t n = 1; n < v.size(); ++n) {
        covariance += 1 / (count * variance) * outer(v[n], v[n]);
        memory += dot(v[n], before[n]) / (3 * count * variance);
        neighbours += dot(v[n], v[n - 1]) / (3 * count * variance);
        fourth += std::pow(v[n].z * v[n].z / variance, 2) / count;
    }
    for (int axis = 0; axis < 3; ++axis) {
        EXPECT_NEAR(covariance[axis][axis], 1, std::sqrt(2) * error);
        EXPECT_NEAR(covariance[axis][(axis + 1) % 3], 0, error);
    }
    EXPECT_NEAR(memory, std::exp(-1), error);
    EXPECT_NEAR(neighbours, 0, error);
    EXPECT_NEAR(fourth, 3, std::sqrt(96) * error);
}

TEST_P(Coupling, AtomsInNoComGroupKeepTheirMotion)
{
    RunInput input = lattice(2, 2);
    input.settings.comRemovalInterval = 1;
    std::ranges::fill(input.start.velocities, Vec3{1, 2, 3});
    input.topology.atoms[5].comGroup = input.settings.comGroupCount;
    Motion gas(device(), input);
    gas.advance(2, false);
    const std::vector<Vec3> v = gas.v();
    EXPECT_LT(norm(v[4]), 1e-6);
    EXPECT_EQ(v[5], input.start.velocities[5]);
}

// The volume of an ideal gas follows a gamma distribution, of mean N kT / P and relative variance 1 / N.
TEST_P(Coupling, CellRescalingSamplesTheVolumeOfAnMotion)
{
    for (const bool semiIsotropic : {false, true}) {
        RunInput input = lattice(4, 1);
        const double atoms = 64, pressure = atoms * boltzmann * 300 * barPerPressureUnit / 64,
                     give = 1 / pressure;
        input.settings.integrator = IntegratorKind::Stochastic;
        input.settings.thermostat.groups[0].couplingTime = 0.0005;
        input.settings.barostat = {BarostatKind::CellRescale,
                                   semiIsotropic ? CouplingType::SemiIsotropic : CouplingType::Isotropic,
                                   1,
                                   0.02,
                                   {pressure, pressure, pressure},
                                   {give, give, give}};
        Motion gas(device(), input);
        constexpr int samples = 300;
        double mean = 0, variance = 0;
        for (int n = 0; n < samples; ++n) {
            gas.advance(20, false);
            const double excess = gas.particles.readBox().volume() / 64 - 1;
            mean += excess / samples;
            variance += excess * excess / samples;
        }
        // Samples that are one relaxation time apart count about half.
        EXPECT_NEAR(mean, 0, 4 * std::sqrt(2.2 / atoms / samples)) << semiIsotropic;
        EXPECT_NEAR(variance * atoms, 1, 3 * std::sqrt(2.6 / samples)) << semiIsotropic;
        const Box box = gas.particles.readBox();
        EXPECT_EQ(box.a.x, box.b.y);
        EXPECT_EQ(box.a.x == box.c.z, !semiIsotropic);
    }
}

RunInput squeezed(int side)
{
    RunInput input = lattice(side, 0.5);
    input.settings.timeStep = 0.004;
    input.settings.stepCount = 300;
    input.settings.output.positions = input.settings.output.forces = 49;
    input.settings.thermostat.kind = ThermostatKind::Berendsen;
    input.settings.thermostat.interval = 1;
    input.settings.barostat = {BarostatKind::Berendsen, {}, 5, 1, {5000, 5000, 5000},
                               {2.4e-4, 2.4e-4, 2.4e-4}};
    return input;
}

TEST_P(Coupling, AFaultKeepsTheWholeStateSoThatItsStepCanBeRunAgain)
{
    const auto stateOf = [](const Motion& gas) {
        const CouplingState c = gas.integrator->coupling().save(true);
        return std::tuple(toVec3s(gas.particles.positions.read()), gas.v(), gas.particles.readBox(),
                          c.halfStepKinetic, c.heat, c.friction, c.frictionIntegral, c.barostatWork,
                          c.boxVelocity, c.previousPressure);
    };
    for (const auto& [thermostat, barostat] :
         {std::pair{ThermostatKind::VelocityRescale, BarostatKind::CellRescale},
          {ThermostatKind::NoseHoover, BarostatKind::ParrinelloRahman},
          {ThermostatKind::None, BarostatKind::Berendsen}}) {
        RunInput input = lattice(4, 1);
        for (int atom = 0; atom < input.topology.atomCount(); ++atom)
            input.start.velocities[atom] = 0.3 * Vec3{std::sin(atom), std::cos(3 * atom), std::sin(7 * atom)};
        input.topology.atoms[5].frozenAxes = 2;
        input.settings.comRemovalInterval = 3;
        input.settings.thermostat.kind = thermostat;
        input.settings.thermostat.interval = 1;
        if (thermostat == ThermostatKind::None) input.settings.integrator = IntegratorKind::Stochastic;
        input.settings.barostat = {barostat, {}, 2, 1, {1, 1, 1}, {1e-3, 1e-3, 1e-3}};
        Motion unbroken(device(), input), gas(device(), input);
        unbroken.advance(15);

        gas.advance(5, false);
        const auto before = stateOf(gas);
        gas.particles.status.write(std::array{Status{.step = 5, .faultCount = 1, .fault = forceFault}});
        gas.advance(2 * forecastRows + 10, false);
        EXPECT_TRUE(stateOf(gas) == before);

        gas.particles.status.write(std::array{Status{.step = gas.step = 5}});
        gas.advance(10, false);
        EXPECT_TRUE(stateOf(gas) == stateOf(unbroken));
        EXPECT_FALSE(stateOf(gas) == before);
    }
}

TEST_P(Coupling, NoPairIsLostWhileTheBoxHalves)
{
    RunInput input = squeezed(7);
    // The lists may lose a few pairs to thermal motion. In the cold only the box brings pairs into range.
    input.settings.thermostat.groups[0].temperature = 5;
    Simulation simulation(device(), input);
    double volume = input.start.box.volume();
    while (!simulation.finished()) {
        const Report report = simulation.advance();
        if (!report.due.forces) continue;
        volume = report.frame->box.volume();
        const std::vector<Vec3> expected =
            sumAllPairs(input.topology, input.settings.nonbonded, *report.frame).forces;
        // A pair at the cut-off, which either may count, pulls by 0.04 kJ/mol/nm. A missed one pulls harder.
        int wrongCount = 0;
        for (size_t n = 0; n < expected.size(); ++n)
            wrongCount +=
                norm(report.frame->forces[n] - expected[n]) > 0.02 + 1e-4 * norm(expected[n]) ? 1 : 0;
        EXPECT_LE(wrongCount, 4) << "at step " << report.step;
    }
    EXPECT_LT(volume, input.start.box.volume() / 2);
}

/// Water in a fast shear flow. The box is folded at step 990, and the atoms are wrapped at step 1000.
RunInput shearedWater()
{
    RunInput input = makeWater(1029);
    RunSettings& settings = input.settings;
    Box& box = input.start.box;
    settings.nonbonded.coulombCutoff = settings.nonbonded.vdwCutoff = 0.8;
    input.start.step = settings.firstStep = 975;
    settings.stepCount = 30;
    settings.output.positions = settings.output.forces = settings.output.energies = 5;
    settings.thermostat.kind = ThermostatKind::Berendsen;
    settings.thermostat.interval = 2;
    settings.comRemovalInterval = 0;
    settings.driving.deformation.b.x = 0.8;
    // Whole molecules slide, as the flow would have had them.
    for (int atom = input.topology.atomCount() - 1; atom >= 0; --atom) {
        const Vec3 oxygen = input.start.positions[atom - atom % 3];
        Vec3& x = input.start.positions[atom];
        const Vec3 whole = oxygen + box.minimumImage(x - oxygen);
        x = whole + Vec3{0.492 * box.a.x * oxygen.y / box.b.y, 0, 0};
        input.start.velocities[atom].x += 0.8 * whole.y / box.b.y;
    }
    box.b.x = 0.492 * box.a.x;
    return input;
}

TEST_P(Coupling, AShearFlowIsTheSameInAnyImagesAndThroughAFold)
{
    const RunInput input = shearedWater();
    RunInput scattered = input;
    for (int atom = 0; atom < input.topology.atomCount(); ++atom) {
        const double images = atom % 5 - 2;
        scattered.start.positions[atom] += images * input.start.box.b;
        scattered.start.velocities[atom] += images * input.settings.driving.deformation.b;
    }
    Simulation one(device(), input), other(device(), scattered);
    Frame frame;
    while (!one.finished()) {
        const Report report = one.advance(), twin = other.advance();
        if (!report.due.forces) continue;
        frame = report.frame.value();
        EXPECT_NEAR(termNamed(report.energies->terms, "Kinetic En."),
                    termNamed(twin.energies->terms, "Kinetic En."), 0.5);
        const std::vector<Vec3> expected =
            sumAllPairs(input.topology, input.settings.nonbonded, frame).forces;
        int wrongCount = 0;
        for (size_t n = 0; n < expected.size(); ++n) {
            wrongCount += norm(frame.forces[n] - expected[n]) > 0.2 + 1e-4 * norm(expected[n]) ? 1 : 0;
            const Vec3 bond = frame.box.minimumImage(frame.positions[n] - frame.positions[n - n % 3]);
            ASSERT_NEAR(norm(bond), n % 3 == 0 ? 0 : 0.1, 5e-6) << n << " at step " << report.step;
        }
        EXPECT_LE(wrongCount, 4) << "at step " << report.step;
    }
    EXPECT_NEAR(frame.box.b.x, input.start.box.b.x + 30 * 0.002 * 0.8 - frame.box.a.x, 1e-6);
}

TEST_P(Coupling, ABoxThatShrinksBelowTheCutOffIsReported)
{
    RunInput input = squeezed(5);
    input.settings.nonbonded.vdwCutoff = 1.1;
    Simulation simulation(device(), input);
    try {
        // No state with such a box is handed out, even between searches.
        while (!simulation.finished()) {
            ASSERT_GE(simulation.state().frame.box.a.x, 2.2);
            simulation.advance(simulation.nextStep() + 1);
        }
        ADD_FAILURE() << "the run ended";
    } catch (const SimulationError& error) {
        EXPECT_NE(std::string(error.what()).find("less than twice the cut-off"), std::string::npos)
            << error.what();
    }
}

} // namespace
} // namespace quadrille

// The parts of a bias by themselves, and in a simulation that is stopped and that repeats steps.
#include "awh/bias_force.h"
#include "awh/coverage.h"
#include "awh/target.h"
#include "awh/tetramer.h"
#include "core/precise_math.h"
#include "fileio/tpr.h"
#include "simulation/simulation.h"
#include "support/on_every_backend.h"

#include <random>

namespace quadrille::test {
namespace {

using namespace awh;

/// The second dimension is periodic with a gap, and the third has fewer points than a window.
RunSettings settingsWith(int dimensionCount, bool isConvolved = true)
{
    std::vector<AwhDimension> dimensions{{3, 0.2, 0.5, 0, 5000, 0.01, 0.3},
                                         {2, 1, -2, 2 * std::numbers::pi, 60, 1, 3},
                                         {0, -1, -0.9, 0, 4000, 0.01, -1},
                                         {1, 2, 3, 0, 300, 0.01, 2}};
    dimensions.resize(dimensionCount);
    RunSettings settings;
    settings.awh = {.biases = {{.dimensions = dimensions}}, .isConvolved = isConvolved, .temperature = 300};
    return settings;
}

/// Gives it a rough landscape, at a level whose exponential no float holds.
void roughen(Bias& bias)
{
    AwhHistory history = bias.history();
    std::mt19937 engine(1);
    for (AwhEstimate& estimate : history.estimates)
        estimate.freeEnergy = 300 + 3e-9 * static_cast<double>(engine() >> 2);
    history.estimates[history.estimates.size() / 3].target = 0;
    bias.resume(history);
}

const Place somewhere{0.312F, -3.1F, -0.91F, 2.04F};

class AwhKernel : public OnEveryBackend {
protected:
    /// Returns the energy, and leaves the forces by dimension.
    double apply(BiasForce& force, const awh::Grid& grid, const Place& place, std::int64_t step)
    {
        std::vector<float> byCoordinate(4);
        for (size_t d = 0; d < grid.axes().size(); ++d)
            byCoordinate[grid.axes()[d].coordinate] = place[d];
        const Buffer<float> values(device(), byCoordinate);
        Buffer<float> written(device(), 4);
        Particles particles(device(), {.step = step, .box = {{3, 0, 0}, {0, 3, 0}, {0, 0, 3}}});
        Totals totals(device(), awhEnergySlot + 1, "");
        force.prepare({step, step + 1});
        force.apply({.particles = particles, .pulled = {&values, &written}}, totals, /*wantsEnergy=*/true);
        byCoordinate = written.read();
        for (size_t d = 0; d < grid.axes().size(); ++d)
            forces[d] = byCoordinate[grid.axes()[d].coordinate];
        return totals.read()[awhEnergySlot];
    }

    Place forces{};
};
ON_EVERY_BACKEND(AwhKernel);

TEST_P(AwhKernel, SumsTheUmbrellasAsTheHostDoesInUpToFourDimensions)
{
    for (int count = 1; count <= 4; ++count) {
        const RunSettings settings = settingsWith(count);
        Bias bias(settings, 0);
        roughen(bias);
        BiasForce force(device(), *settings.awh, bias, 0);
        Neighbourhood near(bias.grid(), thermalEnergy);
        near.moveTo(somewhere, nullptr);
        EXPECT_NEAR(apply(force, bias.grid(), somewhere, 3), -thermalEnergy * near.weigh(bias.biases()),
                    5e-4);
        for (int d = 0; d < count; ++d) {
            double expected = 0;
            for (size_t n = 0; n < near.neighbours().size(); ++n)
                expected += near.probabilities()[n] * near.neighbours()[n].force[d];
            const double usual = std::sqrt(thermalEnergy * bias.grid().axes()[d].dimension.forceConstant);
            EXPECT_NEAR(forces[d], expected, 1e-4 * usual) << count << " dimensions";
        }
    }
}

TEST_P(AwhKernel, GivesARepeatedStepTheSameJump)
{
    const RunSettings settings = settingsWith(2, /*isConvolved=*/false);
    Bias bias(settings, 0);
    BiasForce force(device(), *settings.awh, bias, 0);
    const double energy = apply(force, bias.grid(), somewhere, 10);
    const Place first = forces;
    force.fetchNotes();
    const AwhNote note = force.noteOf(10);
    ASSERT_NE(note.umbrella, bias.history().umbrella);

    // Steps that were queued behind a fault may see anything.
    apply(force, bias.grid(), {0.45F, 1.5F}, 10);
    EXPECT_EQ(apply(force, bias.grid(), somewhere, 10), energy);
    EXPECT_EQ(forces, first);
    force.fetchNotes();
    EXPECT_EQ(force.noteOf(10).umbrella, note.umbrella);
    EXPECT_EQ(force.noteOf(10).offset, note.offset);
    // The offset makes up for the jump.
    EXPECT_NEAR(apply(force, bias.grid(), somewhere, 11), energy, 1e-5);
    EXPECT_NE(forces, first);
}

TEST(AwhMath, IsGoodToAFewRoundings)
{
    for (int n = -2000; n <= 2000; ++n) {
        const double x = 0.3501 * n;
        ASSERT_NEAR(preciseExponential(x) / std::exp(x), 1, 1e-15) << x;
    }
    EXPECT_EQ(preciseExponential(logOfZero), 0);
    EXPECT_DOUBLE_EQ(logOfSum(900, 900), 900 + std::numbers::ln2);
}

TEST(AwhFriction, IsTheTimeIntegralOfTheForcesCorrelation)
{
    // Two independent forces of variance 1, which keep the share `memory` from one sample to the next.
    constexpr double sampleTime = 0.02, memory = 0.8, integral = sampleTime * (0.5 + memory / (1 - memory));
    constexpr int pointCount = 100;
    std::vector<AwhCorrelation> correlations;
    Friction friction(correlations, pointCount, 2, sampleTime);
    std::mt19937 engine(2);
    for (int point = 0; point < pointCount; ++point) {
        std::array<double, 2> noise{};
        for (int n = 1; n < 16000; ++n) {
            for (double& value : noise)
                value = memory * value + std::sqrt(1 - memory * memory) * (engine() % 2 == 0 ? 1 : -1);
            friction.add(point, 0.3, {1e6 + noise[0], noise[0] + 2 * noise[1]}, n * sampleTime);
        }
    }
    const std::vector<double> tensors = friction.tensors();
    std::vector<double> mean(3);
    for (size_t n = 0; n < tensors.size(); ++n)
        mean[n % 3] += tensors[n] / (pointCount * integral);
    EXPECT_NEAR(mean[0], 1, 0.08);
    EXPECT_NEAR(mean[1], 1, 0.12);
    EXPECT_NEAR(mean[2], 5, 0.4);
    EXPECT_DOUBLE_EQ(friction.volumesOf(tensors)[0],
                     std::sqrt(tensors[0] * tensors[2] - tensors[1] * tensors[1]));
}

TEST(AwhFriction, OfALambdaStateCountsTheLambdasThatChangeThere)
{
    AlchemySettings alchemy{.states = std::vector<Lambdas>(4)};
    alchemy.states[0][LambdaKind::Coulomb] = 0.3;
    alchemy.states[2][LambdaKind::Vdw] = 0.1;
    alchemy.states[3][LambdaKind::Vdw] = 1;
    std::vector<std::pair<double, double>> directions(4);
    for (int state = 0; state < 4; ++state)
        directions[state] = {alchemy.directionAt(state)[LambdaKind::Coulomb],
                             alchemy.directionAt(state)[LambdaKind::Vdw]};
    EXPECT_EQ(directions, (decltype(directions){{-1, 0}, {-0.5, 0.5}, {0, 1}, {0, 1}}));
}

TEST(AwhTargets, FollowTheMetricWithinItsLimit)
{
    // The mean of the known volumes is 10.
    std::vector<double> factors{1, 2, 1, 1, 1, 1};
    scaleByMetric(factors, std::vector{0.0, 8.0, 0.5, 0.5, 40.0, 1.0},
                  std::vector<AwhCounts>{{9}, {9}, {9}, {2}, {9}, {0.1}}, /*limit=*/3);
    EXPECT_THAT(factors, testing::Pointwise(testing::DoubleEq(), {1.0, 1.6, 1.0 / 3, 0.5, 3.0, 1.0}));
}

/// A second walker, which sends what it is told to.
struct OtherWalker final : Walkers {
    [[nodiscard]] int countIn(int /*group*/) const override { return 2; }
    [[nodiscard]] Rows gather(int /*group*/, std::vector<double> own) const override
    {
        return {own, message};
    }
    std::vector<double> message;
};

TEST(AwhCoverage, NeedsEachWalkerToHaveSeenTheCoverDiameter)
{
    RunSettings settings = settingsWith(1);
    settings.awh->biases[0].dimensions[0].coverDiameter = 0.09; // two spacings on either side
    const Bias bias(settings, 0);
    ASSERT_EQ(bias.grid().size(), 15);
    OtherWalker other;
    other.message = {0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1};
    const auto isCoveredWith = [&](int visitedCount) {
        AwhHistory history = bias.history();
        for (int point = 0; point < visitedCount; ++point)
            history.counts[point].coverWeight = 1;
        return isCovered(bias.grid(), history, /*level=*/1, Sharing(&other, 1));
    };
    EXPECT_FALSE(isCoveredWith(8));
    EXPECT_TRUE(isCoveredWith(9));
}

TEST(AwhSharing, ResumesWithTheMeanOfTheWalkersPmfs)
{
    RunSettings settings = settingsWith(1);
    settings.awh->biases[0].shareGroup = 1;
    OtherWalker other;
    Bias bias(settings, 0, &other);
    const double own = bias.history().estimates[4].logPmf;
    other.message.assign(bias.grid().size(), own);
    other.message[4] += std::log(3.0);
    bias.resume(bias.history());
    EXPECT_NEAR(bias.history().estimates[4].logPmf, own + std::log(2.0), 1e-12);
    EXPECT_NEAR(bias.history().estimates[5].logPmf, own, 1e-12);
}

class AwhSimulation : public OnEveryBackend {
protected:
    ScratchFolder folder;
};
ON_EVERY_BACKEND(AwhSimulation);

RunState runInStrides(Simulation& simulation, int stride)
{
    while (!simulation.finished())
        simulation.advance(simulation.nextStep() + stride);
    return simulation.state();
}

TEST_P(AwhSimulation, KeepsItsBitsWhereverItStops)
{
    // The last has more samples in an update than the device has notes.
    for (const std::string& mdp :
         {awhOn({"bd"}), awhOn({"d", "bl"}),
          awhOn({"b"}) + "awh-nstsample = 1\nawh-nsamples-update = 230\nnstenergy = 250\n"
                         "nstcalcenergy = 250\nnstcomm = 250\npull-nstxout = 0\npull-nstfout = 0\n"}) {
        const RunInput input = readTpr(grompp(folder, "tetramer", {.mdp = mdp}));
        Simulation straight(device(), input), halting(device(), input);
        const RunState expected = runInStrides(straight, 1000), found = runInStrides(halting, 7);
        EXPECT_GT(loadAwhHistory(expected.forces, 0).stage.updateCount, 0);
        EXPECT_EQ(found.frame.positions, expected.frame.positions);
        EXPECT_EQ(found.forces, expected.forces);
    }
}

TEST_P(AwhSimulation, KnowsTheSlopeThatEachOtherStateWouldHave)
{
    const auto inState = [&](int state) {
        const std::string mdp =
            fadingChain() + fmt::format("fep-lambdas = 0 0.2 0.5 0.8 1\ninit-lambda-state = {}\n", state);
        const RunInput input = readTpr(grompp(folder, "mixture", {.mdp = mdp}));
        return Simulation(device(), input).advance().energies.value().alchemy.value();
    };
    const LambdaEnergies first = inState(0), other = inState(3);
    EXPECT_NEAR(first.slopes.at(3), other.derivatives[LambdaKind::Rest], 0.01);
    EXPECT_NEAR(other.slopes.at(0), first.derivatives[LambdaKind::Rest], 0.01);
    EXPECT_GT(std::abs(first.slopes[3] - first.slopes[0]), 10);
}

TEST_P(AwhSimulation, CountsEachSampleOnceThoughStaleListsRepeatSteps)
{
    std::string groups = "[ ONE ]\n1\n[ TWO ]\n2\n[ TRE ]\n3\n[ FOR ]\n4\n[ System ]\n";
    for (int atom = readTpr(grompp(folder, "argon")).topology.atomCount(); atom > 0; --atom)
        groups += fmt::format("{}\n", atom);
    writeFile(folder / "groups.ndx", groups);
    const RunInput input = readTpr(grompp(
        folder, "argon",
        {.mdp = awhOn({"d"}) + "nsteps = 100\nawh-nstsample = 1\nawh-potential = umbrella\ntau-t = 100\n",
         .arguments = {"-n", "groups.ndx"}}));
    // The plan of the lists is for the input's velocities, and these are far hotter.
    Simulation simulation(device(), input);
    RunState hot = simulation.state();
    for (Vec3& velocity : hot.frame.velocities)
        velocity = 12 * velocity;
    simulation.resume(hot);
    const RunState end = runInStrides(simulation, 1000);
    ASSERT_TRUE(end.motion.isViolent);

    const AwhHistory history = loadAwhHistory(end.forces, 0);
    AwhCounts total;
    for (const AwhCounts& counts : history.counts) {
        total.weight += counts.weight;
        total.visits += counts.visits;
    }
    EXPECT_EQ(history.stage.updateCount, 20);
    EXPECT_EQ(total.visits, 100);
    EXPECT_NEAR(total.weight, 100, 1e-10);
}

} // namespace
} // namespace quadrille::test

// The host's pair kernels at every SIMD level that this CPU has. The other tests meet only the best one.
#include "gpu_utils/host_device.h"
#include "nbnxm/pair_run.h"
#include "nbnxm/random_system.h"
#include "nbnxm/simd/levels.h"

#include <limits>

namespace quadrille::test {
namespace {

std::vector<std::int64_t> compiledLevels()
{
    std::vector<std::int64_t> levels;
    for (std::int64_t rest = HWY_TARGETS; rest != 0; rest &= rest - 1)
        levels.push_back(rest & -rest);
    return levels;
}

class SimdLevel : public testing::TestWithParam<std::int64_t> {
protected:
    void SetUp() override
    {
        if (GetParam() != HWY_STATIC_TARGET && (hwy::SupportedTargets() & GetParam()) == 0)
            GTEST_SKIP() << "this CPU lacks the level";
        hwy::SetSupportedTargetsForTest(GetParam());
    }

    void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

    std::unique_ptr<Device> host = makeHostDevice(2);
};

INSTANTIATE_TEST_SUITE_P(, SimdLevel, testing::ValuesIn(compiledLevels()),
                         [](const auto& level) { return std::string(hwy::TargetName(level.param)); });

TEST_P(SimdLevel, MatchesTheReferenceInEveryVariant)
{
    using enum VdwModifier;
    using enum PairOutputs;
    unsigned seed = 0;
    for (const bool charges : {false, true})
        for (const VdwModifier modifier : {PotentialShift, ForceSwitch, PotentialSwitch})
            for (const int rule : {ljGeometric, ljLorentzBerthelot, ljTabulated}) {
                Recipe recipe{.seed = ++seed, .charges = charges, .ljRule = rule};
                recipe.settings.coulomb = CoulombForm::ReactionField;
                recipe.settings.epsilonRf = 20;
                recipe.settings.vdwModifier = modifier;
                recipe.settings.vdwCutoff -= seed % 2 * 0.1;
                PairRun run(*host, randomSystem(recipe));
                run.makeLists();
                for (const PairOutputs outputs : {Forces, EnergiesAndVirial, ShiftForces})
                    ASSERT_TRUE(run.matchesReference(outputs)) << "seed " << seed;
            }
}

TEST_P(SimdLevel, FillsAnyNumberOfLanes)
{
    for (int atomCount = 1; atomCount <= 40; ++atomCount) {
        PairRun run(*host,
                    uniformSystem({.atomCount = atomCount, .filled = {0.8, 0.8, 0.8}}, {1e-4, 1e-9}, 0.2));
        run.makeLists();
        ASSERT_TRUE(run.matchesReference()) << atomCount << " atoms";
    }
}

TEST_P(SimdLevel, GivesTheSameBitsOnAnyNumberOfThreads)
{
    const auto resultsOn = [](int threadCount) {
        const std::unique_ptr<Device> device = makeHostDevice(threadCount);
        PairRun run(*device, randomSystem({.atomCount = 150, .box = cube(1.9)}));
        run.makeLists();
        std::vector<Vec3> results = run.computeForces(PairOutputs::ShiftForces);
        const PotentialEnergy energies = run.energy();
        results.push_back({energies["LJ (SR)"], energies["Coulomb (SR)"], energies.virial.trace()});
        for (const ShiftForce& image : run.nonbonded().shiftForces())
            results.push_back(image.force);
        return results;
    };
    // The last leaves some threads without a row.
    for (const int threadCount : {2, 7, 64})
        EXPECT_EQ(resultsOn(threadCount), resultsOn(1)) << threadCount << " threads";
}

TEST_P(SimdLevel, SumsLargeForcesAcrossAFaceOfTheBox)
{
    RunInput system = uniformSystem({.atomCount = 100}, {2.6e-3, 2.6e-6}, 0.4);
    system.start.positions[17] = {0.05, 1, 1};
    system.start.positions[60] = {system.start.box.a.x - 0.1, 1, 1};
    PairRun run(*host, system);
    run.makeLists();
    EXPECT_GT(run.computeForces()[17].x, 1e5);
    EXPECT_TRUE(run.matchesReference(PairOutputs::Forces));
    EXPECT_TRUE(run.matchesReference(PairOutputs::ShiftForces));
}

TEST_P(SimdLevel, RaisesAFaultForAForceThatIsNotANumber)
{
    PairRun run(*host, uniformSystem({.atomCount = 100}, {1e-4, 1e-9}, 0.2));
    run.makeLists();
    std::vector<Vec3> positions = run.positions();
    positions[17].y = std::numeric_limits<double>::quiet_NaN();
    run.moveTo(positions);
    run.computeForces();
    EXPECT_GT(run.status().faultCount, 0);
}

} // namespace
} // namespace quadrille::test

// Random systems through every variant of the pair kernels, against the all-pairs reference.
#include "nbnxm/pair_run.h"
#include "nbnxm/potential/pair_model.h"
#include "nbnxm/random_system.h"
#include "support/on_every_backend.h"

#include <fmt/format.h>

namespace quadrille::test {
namespace {

/// One kernel variant on one shape of device. A size of 0 is the device's own.
struct Case {
    Backend backend;
    PairVariant variant;
    std::vector<PairOutputs> outputs{PairOutputs::Forces, PairOutputs::EnergiesAndVirial,
                                     PairOutputs::ShiftForces};
    int clusterSize = 0, laneCount = 0;
};

std::string nameOf(const testing::TestParamInfo<Case>& info)
{
    const Case& c = info.param;
    return fmt::format(
        "{}_{}_{}_{}{}", OnEveryBackend::nameOf({c.backend, 0}),
        std::array{"NoCharges", "Charges", "TwinCutoffs"}[c.variant.hasCharges + c.variant.twinCutoffs],
        std::array{"CutOff", "ForceSwitch", "PotentialSwitch"}[c.variant.ljEnding],
        std::array{"Geometric", "LorentzBerthelot", "Tabulated"}[c.variant.ljRule],
        c.laneCount == 0 ? "" : fmt::format("_{}x{}", c.clusterSize, c.laneCount));
}

std::vector<Case> everyVariant()
{
    std::vector<Case> cases;
    for (const Backend backend : {Backend::Host, Backend::OpenCL, Backend::Cuda})
        for (int cutoffs = 0; cutoffs < 3; ++cutoffs)
            for (const int ending : {ljCutOff, ljForceSwitch, ljPotentialSwitch})
                for (const int rule : {ljGeometric, ljLorentzBerthelot, ljTabulated})
                    cases.push_back({backend, {cutoffs > 0, cutoffs > 1, ending, rule}});
    return cases;
}

/// Each shape meets each choice of charges, ending, rule and outputs once.
std::vector<Case> everyShape()
{
    std::vector<Case> cases;
    int shape = 0;
    for (const int clusterSize : {4, 8})
        for (const int laneCount : {16, 32, 64}) {
            for (int n = 0; n < 3; ++n) {
                const PairVariant variant{n > 0, n > 1, (n + shape) % 3, (n + shape / 2) % 3};
                const auto outputs = static_cast<PairOutputs>((2 * n + shape) % 3);
                cases.push_back({Backend::OpenCL, variant, {outputs}, clusterSize, laneCount});
            }
            ++shape;
        }
    return cases;
}

/// Successive rounds go through the forms of the potential that share the variant.
Recipe recipeFor(PairVariant variant, int round, Random& random)
{
    Recipe recipe{.seed = static_cast<unsigned>(random.below(1 << 30)),
                  .charges = variant.hasCharges,
                  .ljRule = variant.ljRule};
    const Vec3 size{random.between(1.9, 3), random.between(1.9, 3), random.between(1.9, 3)};
    const Vec3 lean = random.inCube(round % 3 == 0 ? 0 : 0.5);
    recipe.box = {{size.x, 0, 0}, {lean.x * size.x, size.y, 0}, {lean.y * size.x, lean.z * size.y, size.z}};
    recipe.atomCount = static_cast<int>(random.between(15, 30) * recipe.box.volume());

    NonbondedSettings& s = recipe.settings;
    s.coulomb = std::array{CoulombForm::PlainCutoff, CoulombForm::ShiftedCutoff, CoulombForm::ReactionField,
                           CoulombForm::ReactionField}[round / 2 % 4];
    s.epsilonRf = round / 2 % 4 == 2 ? 0 : random.between(5, 80);
    // Weak charges let an error in LJ show.
    s.epsilonR = std::array{1.0, 2.5, 300.0}[round % 3];
    s.vdwModifier = std::array{round % 2 == 0 ? VdwModifier::None : VdwModifier::PotentialShift,
                               VdwModifier::ForceSwitch, VdwModifier::PotentialSwitch}[variant.ljEnding];
    s.coulombCutoff = s.vdwCutoff = random.between(0.7, 0.9);
    if (variant.twinCutoffs || !variant.hasCharges) (round % 4 == 3 ? s.coulombCutoff : s.vdwCutoff) -= 0.15;
    s.vdwSwitch = round == 5 ? 0 : s.vdwCutoff - random.between(0.1, 0.3);
    return recipe;
}

void checkCase(const Case& c, int roundCount, int mostAtoms)
{
    const std::unique_ptr<Device> device = openTestDevice(c.backend, c.clusterSize, c.laneCount);
    if (!device) GTEST_SKIP() << "no device for this back end";
    const auto choices = [](PairVariant v) {
        return std::array<int, 4>{v.hasCharges, v.twinCutoffs, v.ljEnding, v.ljRule};
    };
    Random random(c.variant.hasCharges + c.variant.twinCutoffs + 3 * c.variant.ljEnding +
                  9 * c.variant.ljRule);
    for (int round = 0; round < roundCount; ++round) {
        Recipe recipe = recipeFor(c.variant, round, random);
        recipe.atomCount = std::min(recipe.atomCount, mostAtoms);
        const RunInput system = randomSystem(recipe);
        ASSERT_EQ(choices(PairModel(system.topology, recipe.settings).variant), choices(c.variant));

        PairRun run(*device, system);
        run.makeLists();
        for (const PairOutputs outputs : c.outputs)
            ASSERT_TRUE(run.matchesReference(outputs))
                << "round " << round << ", outputs " << static_cast<int>(outputs);
    }
}

using Sweep = testing::TestWithParam<Case>;
INSTANTIATE_TEST_SUITE_P(Variants, Sweep, testing::ValuesIn(everyVariant()), nameOf);
INSTANTIATE_TEST_SUITE_P(Shapes, Sweep, testing::ValuesIn(everyShape()), nameOf);

TEST_P(Sweep, MatchesTheReference)
{
    checkCase(GetParam(), 8, 1000);
}

/// Small enough for an interpreter: under_oclgrind.sh runs it.
TEST(SmallSweep, MatchesTheReference)
{
    using enum PairOutputs;
    checkCase({Backend::OpenCL, {}, {Forces}, 8, 32}, 2, 90);
    checkCase({Backend::OpenCL, {true, true, ljForceSwitch, ljTabulated}, {ShiftForces}, 4, 16}, 2, 90);
}

} // namespace
} // namespace quadrille::test

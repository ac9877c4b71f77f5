// The polynomial split, and its choice. Runs on any number of ranks.
#include "core/units.h"
#include "ewald/ewald_sum.h"
#include "ewald/first_step.h"
#include "ewald/split_keeper.h"
#include "ewald/tuning.h"
#include "gpu_utils/host_device.h"
#include "support/on_every_backend.h"

namespace quadrille::test {
namespace {

const DeviceTraits cpu{Backend::Host}, gpu{Backend::Cuda};

/// The settings of a typical input, with about this spacing of the mesh in nm.
NonbondedSettings usual(const Box& box, double spacing, int order, double tolerance)
{
    NonbondedSettings settings = pme(order);
    settings.mesh.coulombTolerance = tolerance;
    const auto points = [&](Vec3 edge) { return smoothMeshSize(norm(edge) / spacing); };
    settings.mesh.size = {points(box.a), points(box.b), points(box.c)};
    return settings;
}

RunInput denseMixture(const Box& box, const NonbondedSettings& settings)
{
    RunInput input = stillInput(randomSystem({.atomCount = 500, .box = box, .settings = settings}));
    input.start.positions = toVec3s(toFloat4s(input.start.positions));
    return input;
}

EwaldSum convergedSum(const RunInput& input)
{
    NonbondedSettings settings = input.settings.nonbonded;
    settings.split.reset();
    settings.mesh.coulombTolerance = 1e-8;
    return {input.topology, settings, input.start};
}

double rmsDifference(std::span<const Vec3> forces, std::span<const Vec3> expected)
{
    double squares = 0;
    for (size_t atom = 0; atom < forces.size(); ++atom)
        squares += dot(forces[atom] - expected[atom], forces[atom] - expected[atom]);
    return std::sqrt(squares / static_cast<double>(forces.size()));
}

using Split = OnRanks;
ON_EVERY_BACKEND(Split);

TEST_P(Split, IsAsAccurateAsTheInputsSettings)
{
    struct Case {
        Box box;
        double spacing;
        int order;
        double tolerance;
    };
    const std::array<Case, 4> cases{{{skewedBox, 0.1, 4, 1e-5},
                                     {skewedBox, 0.12, 6, 1e-6},
                                     {cube(2), 0.13, 4, 1e-5},
                                     {skewedBox, 0.08, 5, 1e-3}}};
    for (const Case& c : std::span(cases).first(GetParam() == Backend::OpenCL ? 2 : cases.size())) {
        SCOPED_TRACE(fmt::format("{} nm, order {}, {}", c.spacing, c.order, c.tolerance));
        RunInput input = denseMixture(c.box, usual(c.box, c.spacing, c.order, c.tolerance));
        const Outcome gaussian = firstStep(*makeHostDevice(1), input);
        input.settings.nonbonded.split = chooseSplit(input, c.box, device().traits(), testRanks());
        ASSERT_TRUE(input.settings.nonbonded.split);
        const Outcome found = firstStep(device(), input);
        if (!testRanks().isFirst()) continue;

        const EwaldSum exact = convergedSum(input);
        const double error = rmsDifference(found.forces, exact.forces),
                     allowed = rmsDifference(gaussian.forces, exact.forces);
        EXPECT_LT(error, allowed);
        EXPECT_GT(error, allowed / 3);
    }
}

/// With a net charge, a narrowed list, and excluded pairs within, between and beyond the two cut-offs.
TEST_P(Split, GivesTheWholeEnergyButReportsTheInputsShortRangePart)
{
    RunInput input = randomSystem({.atomCount = 120, .box = skewedBox, .settings = pme(4)});
    input.topology.energyGroups = {"A", "B"};
    for (int atom = 0; atom < input.topology.atomCount(); ++atom) {
        input.topology.atoms[atom].charge += 0.03;
        input.topology.atoms[atom].energyGroup = atom % 2;
    }
    input = stillInput(input);
    input.start.positions = toVec3s(toFloat4s(input.start.positions));
    const Outcome gaussian = firstStep(*makeHostDevice(1), input);
    input.settings.nonbonded.split = {0.6, 14, 8, 6, {40, 36, 35}};
    const Outcome found = firstStep(device(), input);
    if (!testRanks().isFirst()) return;

    const double shortRange = gaussian.term("Coulomb (SR)");
    EXPECT_NEAR(found.term("Coulomb (SR)"), shortRange, 2e-6 * std::abs(shortRange));
    ASSERT_EQ(found.energies.groupEnergies.size(), 6U);
    for (size_t n = 0; n < 6; ++n)
        EXPECT_NEAR(found.energies.groupEnergies[n].value, gaussian.energies.groupEnergies[n].value,
                    1e-5 * std::abs(shortRange));

    const EwaldSum exact = convergedSum(input);
    EXPECT_NEAR(found.term("Coulomb (SR)") + found.term("Coul. recip."),
                exact.coulombPairs + exact.coulombWaves, 1e-5 * std::abs(shortRange));
    EXPECT_LT(rmsDifference(found.forces, exact.forces), 0.03);
}

TEST_P(Split, HasTheVirialOfTheGaussianSum)
{
    NonbondedSettings settings = pme(6);
    settings.mesh.coulombTolerance = 1e-7;
    RunInput input = mixture(settings);
    for (Atom& atom : input.topology.atoms)
        atom.charge += 0.05;
    const Tensor expected = firstStep(*makeHostDevice(1), input).energies.virial;
    input.settings.nonbonded.split = {0.6, 14, 8, 6, {40, 36, 35}};
    const Tensor found = firstStep(device(), input).energies.virial;
    for (int row = 0; row < 3; ++row)
        EXPECT_LT(norm(found[row] - expected[row]), 0.1) << "of " << norm(expected[row]);
}

TEST(Alone, TheModelGivesTheErrorOfRandomCharges)
{
    const NonbondedSettings settings = usual(skewedBox, 0.12, 4, 1e-5);
    RunInput input =
        stillInput(uniformSystem({.atomCount = 1000, .box = skewedBox, .settings = settings}, {}, 0.5));
    Random random(1);
    for (Atom& atom : input.topology.atoms)
        atom.charge = random.below(2) == 0 ? 0.5 : -0.5;
    const EwaldSum exact = convergedSum(input);
    const ChargeSums charges = ChargeSums::of(input.topology);
    const auto expectError = [&](const ForceErrors& model) {
        const double error = rmsDifference(firstStep(*makeHostDevice(1), input, {}).forces, exact.forces);
        EXPECT_NEAR(error / (coulombConstant * model.ofRandomCharges()), 1, 0.15);
    };
    expectError(MeshErrors::ofInput(charges, skewedBox, settings));
    for (const PolynomialSplit& split :
         {PolynomialSplit{0.8, 10, 4, 4, {14, 14, 14}}, {0.7, 11, 5, 5, {16, 16, 16}}}) {
        input.settings.nonbonded.split = split;
        const double side = split.meshSize[0];
        expectError(MeshErrors(charges, skewedBox, {side, side, side}, split.order)
                        .of(SplitShape(split), split.cutoff));
    }
}

TEST(Alone, TheChoiceHasFewerPointsAndUnderReprodIsTheSameOnAnyDevice)
{
    const Box box = cube(6);
    RunInput input =
        uniformSystem({.atomCount = 20000, .box = box, .settings = usual(box, 0.11, 4, 1e-5)}, {}, 0.5);
    const auto pointsOf = [](const std::array<int, 3>& size) { return size[0] * size[1] * size[2]; };
    for (const DeviceTraits& device : {cpu, gpu})
        EXPECT_LT(pointsOf(chooseSplit(input, box, device).value().meshSize),
                  pointsOf(input.settings.nonbonded.mesh.size));

    const auto reproducibly = [&](DeviceTraits device) {
        device.reproducible = true;
        return chooseSplit(input, box, device).value();
    };
    const PolynomialSplit first = reproducibly(cpu);
    input.settings.energyInterval = 1;
    EXPECT_TRUE(reproducibly(gpu) == first);

    input.settings.nonbonded.mesh.dispersion = DispersionMesh::Geometric;
    EXPECT_FALSE(chooseSplit(input, box, gpu));
}

TEST(Alone, TheMeshIsRefinedWhenTheBoxWouldMakeItLessAccurateThanTheInputs)
{
    // The input's error is that of its cut-off, and so does not grow with the spacing as the split's does.
    const Box box = cube(3);
    RunInput input =
        uniformSystem({.atomCount = 2500, .box = box, .settings = usual(box, 0.08, 5, 1e-4)}, {}, 0.5);
    NonbondedSettings& settings = input.settings.nonbonded;
    settings.split = chooseSplit(input, box, gpu).value();
    const ChargeSums charges = ChargeSums::of(input.topology);
    SplitKeeper keeper(input);
    EXPECT_FALSE(keeper.followBox(box));
    for (int step = 1; step <= 20; ++step) {
        const Box stretched{box.a, box.b, (1 + 0.02 * step) * box.c};
        keeper.followBox(stretched);
        const PolynomialSplit& split = keeper.split();
        EXPECT_LT(MeshErrors(charges, stretched, asVector(split.meshSize), split.order)
                      .of(SplitShape(split), split.cutoff)
                      .relativeTo(MeshErrors::ofInput(charges, stretched, settings)),
                  1.02);
    }
    EXPECT_GT(keeper.split().meshSize[2], settings.split->meshSize[2]);

    ForceHistory history;
    keeper.save(history);
    EXPECT_TRUE(storedSplit(history, settings) == keeper.split());
    settings.mesh.order = 4;
    EXPECT_FALSE(storedSplit(history, settings));
}

} // namespace
} // namespace quadrille::test

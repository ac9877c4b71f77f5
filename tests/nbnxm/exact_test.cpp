// A reproducible device: the same bits whatever meets a pair, and lists that miss none.
#include "gpu_utils/gpus.h"
#include "gpu_utils/host_device.h"
#include "nbnxm/gpu_kernels.h"
#include "nbnxm/kernels/scalar_potential.h"
#include "nbnxm/list/pair_search.h"
#include "nbnxm/pair_run.h"
#include "nbnxm/random_system.h"
#include "nbnxm/simd/levels.h"
#include "support/on_every_backend.h"

namespace quadrille::test {
namespace {

/// Every output that the order of the atoms in the clusters has no part in.
std::vector<double> outputsOf(Device& device, const RunInput& system, double outerBuffer, double innerBuffer)
{
    PairRun run(device, system);
    run.makeLists(outerBuffer, innerBuffer);
    std::vector<double> values;
    const auto add = [&](Vec3 v) { values.insert(values.end(), {v.x, v.y, v.z}); };
    for (const PairOutputs outputs : {PairOutputs::Forces, PairOutputs::EnergiesAndVirial})
        std::ranges::for_each(run.computeForces(outputs), add);
    const PotentialEnergy energies = run.energy();
    for (int row = 0; row < 3; ++row)
        add(energies.virial[row]);
    values.insert(values.end(), {energies["Coulomb (SR)"], energies["LJ (SR)"]});
    for (const GroupPairEnergy& pair : energies.shortRange)
        values.insert(values.end(), {pair.coulomb, pair.lennardJones});
    EXPECT_EQ(run.status().faultCount, 0);
    return values;
}

constexpr int formCount = 6;

constexpr int sparseForm = 4, strongForm = 5;

/// The first four have every term and rule, energy groups, and pairs too strong for the 32-bit sums by atom.
/// The last two are the first again: with clusters too wide for floats to hold their atoms' offsets, and with
/// forces too strong for a lane's sums.
RunInput systemOfForm(int form)
{
    const int terms = form < sparseForm ? form : 0;
    Recipe recipe{.seed = 11U + form,
                  .atomCount = 500,
                  .box = form == sparseForm ? cube(14) : Box{{2.7, 0, 0}, {1.2, 2.4, 0}, {-1.1, 0.9, 2.5}},
                  .charges = form != 3,
                  .ljRule = std::array{ljGeometric, ljLorentzBerthelot, ljTabulated, ljGeometric}[terms]};
    NonbondedSettings& s = recipe.settings;
    s.coulomb = terms == 0 ? CoulombForm::ReactionField : CoulombForm::ShiftedEwald;
    if (form == 3) s.coulomb = CoulombForm::ShiftedCutoff;
    s.epsilonR = form == strongForm ? 0.003 : 0.3;
    s.vdwModifier = std::array{VdwModifier::PotentialShift, VdwModifier::ForceSwitch,
                               VdwModifier::PotentialShift, VdwModifier::PotentialSwitch}[terms];
    if (form == 1) s.vdwCutoff = 0.7;
    if (form == 2) s.mesh.dispersion = DispersionMesh::LorentzBerthelot;
    if (form == sparseForm) s.coulombCutoff = s.vdwCutoff = 1.99;
    RunInput system = randomSystem(recipe);
    Random random(form);
    scatterOverImages(system.start, 2, random);
    if (form == 1) {
        system.topology.energyGroups = {"A", "B", "C"};
        for (Atom& atom : system.topology.atoms)
            atom.energyGroup = random.below(3);
    }
    return system;
}

struct Shape {
    Backend backend;
    int form, clusterSize = 0, laneCount = 0;
};

using SameBits = testing::TestWithParam<Shape>;
INSTANTIATE_TEST_SUITE_P(
    , SameBits,
    testing::Values(Shape{Backend::Host, 0}, Shape{Backend::Host, 1}, Shape{Backend::Host, 2},
                    Shape{Backend::Host, 3}, Shape{Backend::Host, sparseForm},
                    Shape{Backend::Host, strongForm}, Shape{Backend::OpenCL, 0, 8, 32},
                    Shape{Backend::OpenCL, 1, 4, 16}, Shape{Backend::OpenCL, 2, 8, 64},
                    Shape{Backend::OpenCL, 3, 4, 32}, Shape{Backend::OpenCL, sparseForm, 8, 32},
                    Shape{Backend::OpenCL, strongForm, 8, 32}, Shape{Backend::Cuda, 0, 8},
                    Shape{Backend::Cuda, 1, 8}, Shape{Backend::Cuda, 2, 4}, Shape{Backend::Cuda, 3, 8},
                    Shape{Backend::Cuda, sparseForm, 8}, Shape{Backend::Cuda, strongForm, 8}),
    [](const testing::TestParamInfo<Shape>& shape) {
        return OnEveryBackend::nameOf({shape.param.backend, 0}) + std::to_string(shape.param.form);
    });

TEST_P(SameBits, AsOneHostThreadWithOtherLists)
{
    const auto [backend, form, clusterSize, laneCount] = GetParam();
    const auto device = openTestDevice(backend, clusterSize, laneCount, /*reproducible=*/true);
    if (!device) GTEST_SKIP() << "no device for this back end";
    const RunInput system = systemOfForm(form);
    EXPECT_EQ(outputsOf(*device, system, 0.3, 0.1), outputsOf(*makeHostDevice(1, true), system, 0, 0));

    PairRun run(*device, system);
    run.makeLists();
    EXPECT_TRUE(run.matchesReference(backend == Backend::Host || form == 0 ? PairOutputs::ShiftForces
                                                                           : PairOutputs::EnergiesAndVirial));
}

TEST(ExactPairs, AreTheSameAtEverySimdLevel)
{
    for (int form = 0; form < formCount; ++form) {
        const RunInput system = systemOfForm(form);
        const std::vector<double> expected = outputsOf(*makeHostDevice(1, true), system, 0.1, 0.02);
        for (const auto level : hwy::SupportedAndGeneratedTargets()) {
            hwy::SetSupportedTargetsForTest(level);
            EXPECT_EQ(outputsOf(*makeHostDevice(3, true), system, 0.1, 0.02), expected)
                << hwy::TargetName(level);
        }
        hwy::SetSupportedTargetsForTest(0);
    }
}

/// Without this, equal bits would show nothing.
TEST(ExactPairs, AreNotWhatTheDefaultGives)
{
    const RunInput system = systemOfForm(0);
    EXPECT_NE(outputsOf(*makeHostDevice(1), system, 0.3, 0.1), outputsOf(*makeHostDevice(1), system, 0, 0));
    const auto greatestForce = [](int form) {
        const auto host = makeHostDevice(1, true);
        const RunInput other = systemOfForm(form);
        PairRun run(*host, other);
        run.makeLists();
        return norm(std::ranges::max(run.computeForces(), {}, [](Vec3 force) { return norm(force); }));
    };
    EXPECT_GT(greatestForce(0), 2 * SMALL_FORCE);
    EXPECT_GT(greatestForce(strongForm), 4 * MOST_FORCE_SIZE / FORCE_SCALE);
}

TEST(ExactPairs, HaveAnInverseSquareRootGoodToTheLastBitOrSo)
{
    double worst = 0;
    for (UInt bits = bitsOfFloat(1); bits < bitsOfFloat(4); bits += 7)
        worst = std::max(
            worst, std::abs(exactInverseSqrt(floatOfBits(bits)) * std::sqrt(double{floatOfBits(bits)}) - 1));
    EXPECT_LT(worst, 1.1e-7);
}

TEST(ExactPairs, CompileForCuda)
{
    if (findCudaCompiler().version == 0) GTEST_SKIP() << "no NVRTC";
    const DeviceTraits gpu{Backend::Cuda, "", 8, 32, LaneExchange::CudaIntrinsics};
    Defines defines =
        pairForceDefines(gpu, {true, true, ljForceSwitch, ljTabulated, 12, 12}, PairOutputs::ShiftForces);
    defines[reproducibleDefine] = 1;
    EXPECT_NO_THROW(compileForCuda(pairForceFile, defines));
    defines.merge(pruneDefines(gpu, true));
    defines["WANT_ENERGIES"] = defines["WANT_SHIFT_FORCES"] = 0;
    defines["PRUNES"] = 1;
    for (const std::string_view file : {pairForceFile, pruneFile, teamSearchFile})
        EXPECT_NO_THROW(compileForCuda(file, defines));
}

using Watch = OnEveryBackend;
ON_EVERY_BACKEND(Watch);

/// Atoms fly, and the box shrinks and shears. Lists are made only when the watch asks.
TEST_P(Watch, AsksForListsBeforeAPairIsMissed)
{
    const auto exact = openTestDevice(GetParam(), 0, 0, /*reproducible=*/true);
    RunInput system = systemOfForm(0);
    for (LennardJones& lj : system.topology.lennardJones.pairs)
        lj = {lj.c6 * 1e-6, lj.c12 * 1e-12};
    const double cutoff = system.settings.nonbonded.cutoff();
    Random random(5);
    std::vector<Vec3> moves(system.start.positions.size());
    std::ranges::generate(moves, [&] { return random.inCube(0.004); });

    SomeForces pairs(*exact, system, {&shortRangeForces});
    auto& watched = pairs.set.first<Nonbonded>();
    watched.setPlan({.outerRadius = cutoff + 0.1, .innerRadius = cutoff + 0.03, .missesNoPair = true});
    std::map<ListNeed, int> counts;
    for (int step = 0; step < 60; ++step) {
        Frame& frame = system.start;
        const auto deform = [&](Vec3& x) {
            x = step < 30 ? x : Vec3{0.996 * x.x + 0.002 * x.z, 0.996 * x.y, 0.996 * x.z};
        };
        for (size_t atom = 0; atom < moves.size(); ++atom)
            deform(frame.positions[atom] += (step < 30 ? 1 : 0) * moves[atom]);
        for (Vec3* edge : {&frame.box.a, &frame.box.b, &frame.box.c})
            deform(*edge);

        Particles particles(*exact, frame);
        const ListNeed need = watched.need(particles);
        ++counts[need];
        // A GPU that is alone is not asked, and so stops where the host would search.
        if (need == ListNeed::Search && step > 0 && GetParam() != Backend::Host) {
            pairs.set.add(particles, {});
            ASSERT_EQ(particles.status.read()[0].fault, staleListFault);
            particles.status.zero();
        }
        if (need == ListNeed::Search) watched.followBox(frame.box);
        pairs.set.add(particles, {});
        ASSERT_EQ(particles.status.read()[0].fault, noFault);

        const auto host = makeHostDevice(1, true);
        PairRun fresh(*host, system);
        fresh.makeLists(0, 0);
        ASSERT_EQ(toVec3s(particles.forces.read()), fresh.computeForces()) << "step " << step;
    }
    EXPECT_GT(counts[ListNeed::Nothing], 30);
    EXPECT_GT(counts[ListNeed::Pruning], 6);
    EXPECT_GT(counts[ListNeed::Search], 4);
}

using WrappedSums = OnEveryBackend;
ON_EVERY_BACKEND(WrappedSums);

/// One great charge beside a wall of small ones: no contribution is large, but their sum wraps around.
TEST_P(WrappedSums, AreRightOrAFaultHoweverOftenTheyWrap)
{
    Recipe recipe{.atomCount = 2001, .box = cube(8), .filled = {0.4, 2, 2}};
    recipe.settings.coulombCutoff = recipe.settings.vdwCutoff = 3.5;
    int faults = 0;
    for (const bool reproducible : {false, true}) {
        const auto gpu = openTestDevice(GetParam(), 0, 0, reproducible);
        for (const double charge : {50, 550, 1100}) {
            RunInput system = uniformSystem(recipe, {0, 0}, 0.01);
            for (Atom& atom : system.topology.atoms)
                atom.charge = 0.01;
            system.topology.atoms[0].charge = charge;
            Vec3 centre;
            for (const Vec3 x : system.start.positions)
                centre += (1.0 / recipe.atomCount) * x;
            system.start.positions[0] = centre + Vec3{2.2, 0, 0};
            PairRun run(*gpu, system);
            run.makeLists();
            const testing::AssertionResult isRight = run.matchesReference(PairOutputs::EnergiesAndVirial);
            EXPECT_TRUE(isRight || (charge > 100 && run.status().fault == forceFault))
                << charge << isRight.message();
            faults += run.status().faultCount;
        }
    }
    EXPECT_GT(faults, 0);
}

} // namespace
} // namespace quadrille::test

// Runs on any number of ranks. VkFFT takes seconds to compile for each size of mesh, so those are few.
#include "context/observables.h"
#include "core/errors.h"
#include "core/units.h"
#include "ewald/convolution.h"
#include "ewald/ewald_sum.h"
#include "ewald/fft.h"
#include "ewald/first_step.h"
#include "fileio/tpr.h"
#include "forces/kinds.h"
#include "gpu_utils/gpus.h"
#include "gpu_utils/host_device.h"
#include "nbnxm/gpu_kernels.h"
#include "nbnxm/potential/ewald_split.h"
#include "support/gromacs.h"
#include "support/on_every_backend.h"
#include "support/some_forces.h"

#include <numbers>
#include <numeric>

namespace quadrille::test {
namespace {

/// `accuracy` is that of the mesh, relative to the energies and forces of the waves.
void expectEwaldSum(Device& device, RunInput input, double accuracy)
{
    input.start.positions = toVec3s(toFloat4s(input.start.positions));
    const Outcome found = firstStep(device, input);
    if (!testRanks().isFirst()) return;
    const EwaldSum exact(input.topology, input.settings.nonbonded, input.start);
    EXPECT_NEAR(found.term("Coulomb (SR)"), exact.coulombPairs, 2e-6 * std::abs(exact.coulombPairs));
    EXPECT_NEAR(found.term("LJ (SR)"), exact.dispersionPairs, 2e-3 + 2e-5 * std::abs(exact.dispersionPairs));
    EXPECT_NEAR(found.term("Coul. recip."), exact.coulombWaves, accuracy * std::abs(exact.coulombWaves));
    EXPECT_NEAR(found.term("LJ recip."), exact.dispersionWaves, accuracy * std::abs(exact.dispersionWaves));
    const double typical = std::sqrt(exact.squaredWaveForces / input.topology.atomCount());
    for (int atom = 0; atom < input.topology.atomCount(); ++atom)
        ASSERT_LE(norm(found.forces[atom] - exact.forces[atom]),
                  exact.uncertainties[atom] + 20 * accuracy * typical)
            << "atom " << atom;
}

void expectMeshOfHost(Device& device, const RunInput& input)
{
    const Outcome found = firstStep(device, input), expected = firstStep(*makeHostDevice(1), input);
    if (!testRanks().isFirst()) return;
    EXPECT_NEAR(found.term("Coul. recip.") / expected.term("Coul. recip."), 1, 1e-5);
    for (size_t atom = 0; atom < found.forces.size(); ++atom)
        ASSERT_LT(norm(found.forces[atom] - expected.forces[atom]), 0.05) << "atom " << atom;
}

using Pme = OnRanks;
ON_EVERY_BACKEND(Pme);

TEST_P(Pme, ApproachesTheEwaldSumAsTheOrderRises)
{
    for (const auto& [order, accuracy] : {std::pair{4, 3e-4}, {5, 3e-5}, {6, 1e-5}}) {
        SCOPED_TRACE(order);
        expectEwaldSum(device(), mixture(pme(order), order), accuracy);
    }
}

TEST_P(Pme, SumsDispersionByEitherRule)
{
    for (const DispersionMesh rule : {DispersionMesh::Geometric, DispersionMesh::LorentzBerthelot}) {
        RunInput input = mixture(pme(6, rule));
        expectEwaldSum(device(), input, 3e-5);
        for (Atom& atom : input.topology.atoms)
            atom.charge = 0;
        input.settings.nonbonded.vdwModifier = VdwModifier::None;
        expectEwaldSum(device(), input, 3e-5);
    }
}

TEST_P(Pme, TakesTwinCutoffsNoShiftAndATightTolerance)
{
    NonbondedSettings settings = pme(6, DispersionMesh::Geometric);
    settings.coulomb = CoulombForm::PlainEwald;
    settings.vdwCutoff = 0.7;
    settings.epsilonR = 2;
    settings.mesh.coulombTolerance = 1e-7;
    expectEwaldSum(device(), mixture(settings), 3e-5);
}

TEST_P(Pme, GivesMadelungsConstantForRockSalt)
{
    constexpr double spacing = 0.3, madelung = 1.747564594633;
    RunInput input = uniformSystem({.atomCount = 216, .box = cube(6 * spacing), .settings = pme(6)}, {}, 0);
    for (int atom = 0; atom < 216; ++atom) {
        const int x = atom % 6, y = atom / 6 % 6, z = atom / 36;
        input.start.positions[atom] = {x * spacing + 0.01, y * spacing - 7, z * spacing + 2};
        input.topology.atoms[atom].charge = (x + y + z) % 2 == 0 ? 1 : -1;
    }
    const double expected = -108 * madelung * coulombConstant / spacing;
    const Outcome found = firstStep(device(), stillInput(input));
    EXPECT_NEAR(found.term("Potential"), expected, 3e-5 * -expected);
    EXPECT_NEAR(found.energies.virial.trace(), -expected / 2, 5e-4 * -expected);
}

TEST_P(Pme, StopsWhereTheMeshOverflows)
{
    for (const int heap : {100, 128, 300, 512}) {
        RunInput input = uniformSystem({.atomCount = heap, .box = skewedBox, .settings = pme(4)}, {}, 0);
        std::vector<std::array<int, 2>> pairs;
        for (int atom = 0; atom < heap; ++atom) {
            input.start.positions[atom] = {};
            input.topology.atoms[atom].charge = 0.01;
            for (int other = 0; other < atom; ++other)
                pairs.push_back({atom, other});
        }
        input.topology.exclusions = Exclusions::fromPairs(heap, pairs);
        input.settings.thermostat.groups = {{.name = "System"}};
        EXPECT_THROW(firstStep(device(), input), SimulationError) << heap;
    }
}

/// A GPU's own transforms take the first mesh line by line, in one, two and three passes, and the second
/// plane by plane. A library's take the third. Atoms are not spread through shared memory on the first.
TEST_P(Pme, AgreesWithTheHostOnMeshesOfAnyFactors)
{
    for (const std::array size : {std::array{52, 17, 200}, {18, 21, 20}, {19, 20, 21}}) {
        NonbondedSettings settings = pme(4);
        settings.mesh.size = size;
        const RunInput input = stillInput(
            uniformSystem({.atomCount = 1000, .box = skewedBox, .settings = settings}, {0, 0}, 0.3));
        expectMeshOfHost(device(), input);
    }
}

/// A GPU then takes the atoms from the pair forces' clusters, and gathers while those forces are computed.
TEST_P(Pme, AgreesWithTheHostOnALargeSystem)
{
    NonbondedSettings settings = pme(4);
    settings.epsilonR = 2;
    const Box box{{12, 0, 0}, {4, 11, 0}, {-5, 3, 10}};
    RunInput input =
        stillInput(uniformSystem({.atomCount = 41000, .box = box, .settings = settings}, {0, 0}, 0.3));
    for (int atom = 0; atom < input.topology.atomCount(); atom += 7)
        input.topology.atoms[atom].charge = 0;
    expectMeshOfHost(device(), input);
}

/// What a rank with one plane asks for: the wave of an impulse, and back.
TEST_P(Pme, TransformsASlabOfOnePlane)
{
    const FftShape shape{1, 6, 9, FftShape::Axes::YZ};
    std::vector<float> impulse(shape.pointCount());
    impulse[2 * shape.z + 1] = 1;
    Buffer<float> real(device(), impulse);
    Buffer<Float2> spectrum(device(), shape.waveCount());
    const std::unique_ptr<Fft> fft = makeFft(device(), shape);
    fft->run(FftWay::ToSpectrum, real, spectrum);
    const std::vector<Float2> waves = spectrum.read();
    for (int n = 0; n < std::ssize(waves); ++n) {
        const int y = n / shape.rowLength(), z = n % shape.rowLength();
        const double phase = -2 * std::numbers::pi * (2.0 * y / shape.y + 1.0 * z / shape.z);
        EXPECT_LT(std::hypot(waves[n].x - std::cos(phase), waves[n].y - std::sin(phase)), 1e-6) << n;
    }
    fft->run(FftWay::FromSpectrum, real, spectrum);
    const std::vector<float> back = real.read();
    for (size_t n = 0; n < back.size(); ++n)
        EXPECT_NEAR(back[n] / std::ssize(back), impulse[n], 1e-6) << n;
}

TEST(Ranks, AgreeWithOneOnAnyMeshAndWhereverTheAtomsAre)
{
    const std::unique_ptr<Device> host = makeHostDevice(1);
    const TestPath path(*host);
    int seed = 0;
    for (const std::array<int, 3> size : {std::array{6, 6, 7}, {7, 25, 6}, {50, 6, 33}, {48, 44, 52}})
        for (const Vec3 filled : {Vec3{}, Vec3{1, 1.2, 1.4}}) {
            SCOPED_TRACE(++seed);
            Recipe recipe{.seed = 1U * seed,
                          .atomCount = 60,
                          .box = {{5, 0, 0}, {2, 4, 0}, {-1, 2, 4.5}},
                          .filled = filled,
                          .settings = pme(4 + seed % 3, DispersionMesh{seed % 3})};
            recipe.settings.mesh.size = size;
            RunInput input = stillInput(randomSystem(recipe));
            for (Vec3& position : input.start.positions)
                position -= {0.5, 0.6, 0.7};
            const Outcome found = firstStep(*host, input), alone = firstStep(*host, input, {});
            for (const char* name : {"Coul. recip.", "LJ recip.", "Coulomb (SR)"})
                EXPECT_NEAR(found.term(name), alone.term(name), 1e-5 * std::abs(alone.term(name))) << name;
            for (size_t atom = 0; atom < found.forces.size(); ++atom)
                EXPECT_LE(norm(found.forces[atom] - alone.forces[atom]),
                          0.02 + 2e-4 * norm(alone.forces[atom]));
        }
}

TEST_P(Pme, HasAVirialThatIsTheSlopeOfTheEnergyWithStrain)
{
    RunInput input = mixture(pme(5, DispersionMesh::LorentzBerthelot));
    for (Atom& atom : input.topology.atoms)
        atom.charge += 0.05;
    // The net charge's term is large enough to show.
    double charge = 0;
    for (const Atom& atom : input.topology.atoms)
        charge += atom.charge;
    const double volume = skewedBox.volume(), beta = EwaldSplit::ofCoulomb(pme(5)).beta;
    const double background =
        -coulombConstant * std::numbers::pi * charge * charge / (2 * volume * beta * beta);
    ASSERT_LT(background, -1);
    const auto energiesOf = [&](ForceSet& mesh, int row, int column, double strain) {
        Frame frame = input.start;
        for (Vec3* edge : {&frame.box.a, &frame.box.b, &frame.box.c})
            (*edge)[row] += strain * (*edge)[column];
        for (Vec3& position : frame.positions)
            position[row] += strain * position[column];
        Particles particles(device(), frame);
        mesh.add(particles, {.energies = true});
        return mesh.energy(frame.box);
    };
    NonbondedSettings coulomb = pme(5), dispersion = input.settings.nonbonded;
    dispersion.coulomb = CoulombForm::ShiftedCutoff;
    for (const NonbondedSettings& settings : {coulomb, dispersion}) {
        SomeForces alone(device(), {input.topology, {.nonbonded = settings}, input.start}, {&meshForces});
        ForceSet& mesh = alone.set;
        for (int row = 0; row < 3; ++row)
            for (int column = row; column < 3; ++column) {
                constexpr double strain = 4e-3;
                const PotentialEnergy at = energiesOf(mesh, row, column, 0),
                                      more = energiesOf(mesh, row, column, strain),
                                      less = energiesOf(mesh, row, column, -strain);
                const double slope = (more.total() - less.total()) / (2 * strain);
                const double tolerance = 1e-4 * std::abs(at.total());
                EXPECT_NEAR(at.virial[row][column], slope / 2, tolerance);
                EXPECT_TRUE(!settings.hasCoulombMesh() || std::abs(background) > 20 * tolerance);
            }
    }
}

TEST_P(Pme, WithFewWavesHasTheForcesAndTheVirialOfItsEnergy)
{
    RunInput input = mixture(pme(6));
    const auto outcomeOf = [&](ForceSet& mesh, const Frame& frame) {
        Particles particles(device(), frame);
        mesh.add(particles, {.energies = true});
        return std::pair(mesh.energy(frame.box), toVec3s(particles.forces.read()));
    };
    SomeForces all(device(), input, {&meshForces});
    const double ofAllWaves = outcomeOf(all.set, input.start).first.total();
    input.settings.nonbonded.mesh.waveCounts = {2, 3, 2};
    SomeForces few(device(), input, {&meshForces});
    const auto [energy, forces] = outcomeOf(few.set, input.start);
    ASSERT_LT(energy.total(), 0.9 * ofAllWaves);

    constexpr double change = 4e-3;
    const auto slopeOf = [&](const auto& alter) {
        Frame more = input.start, less = input.start;
        alter(more, change);
        alter(less, -change);
        return (outcomeOf(few.set, more).first.total() - outcomeOf(few.set, less).first.total()) /
               (2 * change);
    };
    const auto pushed = std::ranges::max_element(forces, {}, [](Vec3 force) { return norm(force); });
    const auto atom = pushed - forces.begin();
    for (int row = 0; row < 3; ++row) {
        const auto move = [&](Frame& frame, double by) { frame.positions[atom][row] += by; };
        EXPECT_NEAR((*pushed)[row], -slopeOf(move), 2e-3 * norm(*pushed));
        for (int column = row; column < 3; ++column) {
            const auto strain = [&](Frame& frame, double by) {
                for (Vec3* edge : {&frame.box.a, &frame.box.b, &frame.box.c})
                    (*edge)[row] += by * (*edge)[column];
                for (Vec3& position : frame.positions)
                    position[row] += by * position[column];
            };
            EXPECT_NEAR(energy.virial[row][column], slopeOf(strain) / 2, 1e-4 * energy.total());
        }
    }
}

TEST(Alone, TheBitsDoNotDependOnTheThreads)
{
    for (const int order : {4, 5}) {
        RunInput input = mixture(pme(order, DispersionMesh::Geometric));
        input.settings.nonbonded.mesh.size = {order == 4 ? 21 : 6, 15, 17};
        const Outcome one = firstStep(*makeHostDevice(1), input, {});
        for (const int threadCount : {2, 7}) {
            const Outcome several = firstStep(*makeHostDevice(threadCount), input, {});
            EXPECT_TRUE(several.forces == one.forces);
            EXPECT_EQ(several.term("Coul. recip."), one.term("Coul. recip."));
        }
    }
}

TEST(Alone, ThePolynomialsFitAtEveryTolerance)
{
    NonbondedSettings settings = pme(4);
    EXPECT_EQ(EwaldSplit::ofCoulomb(settings).fit().termCount, fewestSmoothTerms)
        << "the tuned kernels' number";
    for (int exponent = -2; exponent >= -12; --exponent) {
        settings.mesh.coulombTolerance = settings.mesh.dispersionTolerance = std::pow(10.0, exponent);
        EXPECT_NEAR(std::erfc(EwaldSplit::ofCoulomb(settings).beta * settings.coulombCutoff) /
                        settings.mesh.coulombTolerance,
                    1, 1e-12);
        for (const EwaldSplit& split :
             {EwaldSplit::ofCoulomb(settings), EwaldSplit::ofDispersion(settings)}) {
            const SmoothPart part = split.fit();
            for (int point = 0; point <= 100; ++point) {
                const double t = point / 50.0 - 1, r2 = (t + 1) / part.scale;
                double force = 0, energy = 0;
                for (int n = 0; n < part.termCount; ++n) {
                    force += part.forceOverR[n] * std::pow(t, n);
                    energy += part.energy[n] * std::pow(t, n);
                }
                ASSERT_NEAR(force, split.smoothForceOverR(r2), 5e-7 * split.smoothForceOverR(0)) << exponent;
                ASSERT_NEAR(energy, split.smoothEnergy(r2), 5e-7 * split.smoothEnergy(0)) << exponent;
            }
        }
    }
    settings.mesh.coulombTolerance = 1e-35;
    EXPECT_THROW(std::ignore = EwaldSplit::ofCoulomb(settings).fit(), InputError);
}

TEST(Alone, MatchesGromacsInDoublePrecision)
{
    for (const std::string mdp : {"pme-order = 5\nenergygrps = SOL", "vdwtype = PME\nDispCorr = EnerPres",
                                  "vdwtype = PME\nlj-pme-comb-rule = Lorentz-Berthelot\newald-rtol = 1e-6"}) {
        SCOPED_TRACE(mdp);
        const ScratchFolder folder;
        const RunInput input =
            readTpr(grompp(folder, "mixture", {.mdp = "coulombtype = PME\nnsteps = 0\n" + mdp}));
        ASSERT_EQ(runCommand(folder, {"gmx_d", "mdrun", "-nt", "1", "-nb", "cpu", "-notunepme"}).status, 0);
        const Energies energies = Simulation(*makeHostDevice(1), input).advance().energies.value();
        for (const std::vector<EnergyTerm>& terms : {energies.terms, energies.groupEnergies})
            for (const EnergyTerm& term : terms) {
                if (!std::ranges::any_of(std::array{"SR", "recip", "Disper"}, [&](const char* part) {
                        return term.name.find(part) != std::string::npos;
                    }))
                    continue;
                const double expected = energyTerm(folder, "ener.edr", term.name).at(0);
                EXPECT_NEAR(term.value, expected, 0.01 + 2e-5 * std::abs(expected)) << term.name;
            }
    }
}

TEST(Alone, ListsOnlyTheExclusionsThatCanLeaveTheCutoff)
{
    const ScratchFolder folder;
    EXPECT_EQ(readTpr(grompp(folder, "water", {.mdp = "coulombtype = PME"}))
                  .topology.find(Interaction::LooseExclusion),
              nullptr);

    // Atom 1 is on a stiff bond and atom 2 on a soft one, atom 3 is too far along, and atom 4 is free.
    RunInput input = uniformSystem({.atomCount = 5, .settings = pme(4)}, {}, 1);
    input.start.positions = {{0, 0, 0}, {0.45, 0, 0}, {0, 0.45, 0}, {0.45, 0, 0.45}, {0, 0, 0.1}};
    input.topology.interactions = {
        {Interaction::Bond, {0, 1, 0, 2, 1, 3}, {0, 1, 0}, {{0.45, 1e5}, {0.45, 100}}}};
    input.topology.exclusions =
        Exclusions::fromPairs(5, std::vector<std::array<int, 2>>{{0, 1}, {0, 2}, {0, 3}, {0, 4}, {1, 3}});
    listLooseExclusions(input);
    EXPECT_EQ(input.topology.interactions.back().atoms, (std::vector{0, 2, 0, 3, 0, 4}));
}

TEST(Alone, NvrtcCompilesTheKernels)
{
    if (findCudaCompiler().version == 0) GTEST_SKIP() << "no NVRTC";
    for (const int order : {5, 6})
        for (const char* file : {"ewald/kernels/gathering.h", "ewald/kernels/spreading.h"})
            EXPECT_NO_THROW(compileForCuda(
                file, {{"ORDER", order}, {"HAS_CHANGES", order - 5}, {"IS_LEANING", order - 5}}));
    for (const Int4 size : {Int4{224, 17, 200, 0}, {32, 36, 30, 0}})
        EXPECT_NO_THROW(compileForCuda(convolutionFile, convolutionDefines(size, size.x, size.y).value()));
    for (const char* file : {"ewald/kernels/mesh_passes.h", "ewald/kernels/wave_tally.h"})
        EXPECT_NO_THROW(compileForCuda(file, {{reproducibleDefine, 1}}));
    const DeviceTraits gpu{Backend::Cuda, "", 8, 32, LaneExchange::CudaIntrinsics};
    for (const PairVariant variant : {PairVariant{true, false, ljCutOff, ljLorentzBerthelot, 12, 0},
                                      {true, true, ljCutOff, ljTabulated, 24, 12}})
        for (const PairOutputs outputs : {PairOutputs::Forces, PairOutputs::EnergiesAndVirial})
            EXPECT_NO_THROW(compileForCuda(pairForceFile, pairForceDefines(gpu, variant, outputs)));
}

} // namespace
} // namespace quadrille::test

#include "cli/results.h"
#include "core/slab_cell.h"
#include "forces/kinds.h"
#include "support/force_bits.h"

#include <gmock/gmock.h>

namespace quadrille::test {
namespace {

using testing::HasSubstr;

using Slab = ProgramOnEveryBackend;
ON_EVERY_BACKEND(Slab);

/// Three atoms between walls that are 1.5 nm apart. The last is perturbed, and the first two are bonded.
RunInput threeAtoms(WallKind kind = WallKind::NineThree)
{
    RunInput input;
    input.topology = {.atoms = {{.mass = 1, .charge = 0.5},
                                {.mass = 1, .charge = -0.5, .type = 1, .energyGroup = 1},
                                {.mass = 1, .perturbation = 0}},
                      .lennardJones = {2, {{3e-3, 3e-6}, {2e-3, 4e-6}, {2e-3, 4e-6}, {1e-3, 1e-6}}},
                      .interactions = {{.kind = Interaction::Constraint,
                                        .atoms = {0, 1},
                                        .parameterSet = {0},
                                        .parameterSets = {{0.3}}}},
                      .energyGroups = {"one", "other", "wall0", "wall1"},
                      .perturbations = {{{1, 1}, {1, -0.4}, {0, 1}}}};
    input.settings.nonbonded = {
        .coulomb = CoulombForm::PlainEwald, .coulombCutoff = 0.9, .epsilonR = 2, .vdwCutoff = 0.9};
    input.settings.alchemy = {.state = -1, .start = 0.3};
    input.settings.slab = SlabSettings{{{{0, 30}, {1, 50}}}, kind, -1, 3};
    input.start = {.box = {{2, 0, 0}, {0.5, 2, 0}, {0, 0, 4.5}},
                   .positions = {{0.3, 0.2, 0.27}, {0.4, 0.1, 0.5}, {1.2, 0.7, 1.22}}};
    return input;
}

struct Outcome {
    PotentialEnergy energy;
    std::vector<Vec3> forces;
    int fault;
};

Outcome outcomeOf(Device& device, const RunInput& input, const ForceKind& kind)
{
    SomeForces some(device, input, {&kind});
    some.set.jump(some.particles);
    some.set.prepare({0, 1});
    some.set.add(some.particles, {.energies = true});
    return {some.energy(), some.forces(), some.particles.status.read()[0].fault};
}

/// Of the energy, by the amount of a change.
double slopeOf(Device& device, const RunInput& input, const ForceKind& kind,
               const std::function<void(RunInput&, double)>& change)
{
    constexpr double step = 1.0 / 1024;
    RunInput before = input, after = input;
    change(before, -step);
    change(after, step);
    return (outcomeOf(device, after, kind).energy.total() - outcomeOf(device, before, kind).energy.total()) /
           (2 * step);
}

void expectSlopesOfEnergy(Device& device, const RunInput& input, const ForceKind& kind, LambdaKind lambda)
{
    const Outcome outcome = outcomeOf(device, input, kind);
    for (int atom = 0; atom < 3; ++atom)
        for (int axis = 0; axis < 3; ++axis) {
            const double slope = slopeOf(
                device, input, kind, [&](RunInput& in, double d) { in.start.positions[atom][axis] += d; });
            EXPECT_NEAR(outcome.forces[atom][axis], -slope, 0.01 + 1e-3 * std::abs(slope))
                << atom << ' ' << axis;
        }
    const double slope =
        slopeOf(device, input, kind, [](RunInput& in, double d) { in.settings.alchemy->start += d; });
    EXPECT_GT(std::abs(slope), 0.1);
    EXPECT_NEAR(outcome.energy.linearSlopes[lambda], slope, 0.01 + 1e-3 * std::abs(slope));
}

TEST_P(Slab, WallsHaveTheForcesAndTheVirialOfTheirEnergy)
{
    for (const WallKind kind : {WallKind::NineThree, WallKind::TenFour, WallKind::TwelveSix}) {
        RunInput input = threeAtoms(kind);
        expectSlopesOfEnergy(device(), input, wallForces, LambdaKind::Vdw);
        const double byStrain = slopeOf(device(), input, wallForces, [](RunInput& in, double strain) {
            in.start.box.c.z *= 1 + strain;
            for (Vec3& x : in.start.positions)
                x.z *= 1 + strain;
        });
        const Tensor virial = outcomeOf(device(), input, wallForces).energy.virial;
        EXPECT_NEAR(virial[2].z, byStrain / 2, 1e-3 * std::abs(byStrain));
        EXPECT_EQ(virial.trace(), virial[2].z);

        input.settings.slab->linearBelow = 0.3;
        input.start.positions[1].z = -0.1;
        expectSlopesOfEnergy(device(), input, wallForces, LambdaKind::Vdw);
    }
}

TEST_P(Slab, WallsAndAFieldHaveTheBitsOfTheCpuIfReproducible)
{
    RunInput input = threeAtoms(WallKind::TenFour);
    input.settings.slab->linearBelow = 0.3;
    input.settings.electricField = {{{2}, {1.2, 90, 7}, {3, 150, 0.1, 0.25}}};
    input.start.forces = {{0.1, 0.2, 0.3}, {-7.7, 30.1, 5.3}, {100.1, -0.9, 11.3}};
    expectBitsOfCpu(GetParam(), input, wallForces);
    expectBitsOfCpu(GetParam(), input, electricField);
}

TEST_P(Slab, AnAtomBeyondAWallOrNearAnImageIsAFault)
{
    RunInput input = threeAtoms();
    const auto faultAt = [&](double z) {
        input.start.positions[2].z = z;
        return outcomeOf(device(), input, wallForces).fault;
    };
    EXPECT_EQ(faultAt(1.3), noFault);
    EXPECT_EQ(faultAt(1.6), wallFault);
    EXPECT_EQ(faultAt(-0.1), wallFault);
    input.settings.slab->linearBelow = 0.3;
    EXPECT_EQ(faultAt(2.5), noFault);
    EXPECT_EQ(faultAt(2.6), escapeFault);
    EXPECT_EQ(faultAt(-1.0), noFault);
    EXPECT_EQ(faultAt(-1.1), escapeFault);
}

TEST_P(Slab, DipoleTermsHaveTheForcesOfTheirEnergyInAnyImageOfAMolecule)
{
    for (const bool isSlab : {true, false}) {
        RunInput input = threeAtoms();
        input.settings.nonbonded.mesh = {.correctsSlab = isSlab, .surfacePermittivity = isSlab ? 0.0 : 3.0};
        expectSlopesOfEnergy(device(), input, dipoleForces, LambdaKind::Coulomb);

        input.settings.slab.reset();
        const double energy = outcomeOf(device(), input, dipoleForces).energy.total();
        input.start.positions[1] += input.start.box.c - input.start.box.b;
        EXPECT_NEAR(outcomeOf(device(), input, dipoleForces).energy.total(), energy, 1e-4);
    }
}

TEST_P(Slab, OnlyNeutralMoleculesAreWrappedUnderEpsilonSurface)
{
    RunInput input = threeAtoms();
    input.settings.slab.reset();
    input.settings.nonbonded.mesh.surfacePermittivity = 1;
    input.start.positions = {{2.25, 1, 1}, {2.125, 1, -0.25}, {3, 1, 1}};
    SomeForces some(device(), input, {&dipoleForces});
    some.set.wrap(some.particles);
    EXPECT_THAT(toVec3s(some.particles.positions.read()),
                testing::ElementsAre(Vec3{0.25, 1, 1}, Vec3{0.125, 1, -0.25}, Vec3{3, 1, 1}));
}

using SlabRun = CpuProgram;

/// The water, with room above and below it.
void gromppLayer(const ScratchFolder& folder, const std::string& mdp)
{
    for (const char* name : {"water.top", "water.itp"})
        writeFile(folder / name, readFile(dataFile(name)));
    gmx(folder, {"editconf", "-f", dataFile("water.gro"), "-o", "water.gro", "-box", "1.87", "1.87", "2.4"});
    grompp(folder, folder / "water", {.mdp = "nstxout = 20\nnstfout = 20\n" + mdp});
}

std::vector<std::string> termsIn(const ScratchFolder& folder, const std::string& edr)
{
    const std::string text = gmx(folder, {"dump", "-e", edr}).out;
    std::istringstream lines(text.substr(text.find("energy components:")));
    std::vector<std::string> terms;
    for (std::string line; std::getline(lines, line) && !line.empty();)
        terms.push_back(line);
    return terms;
}

const std::string twoWalls =
    "pbc = xy\nnwall = 2\nwall-atomtype = OW OW\nwall-density = 30 50\nwall-r-linpot = 0.1\n";
const std::string coupled =
    "coulombtype = PME\newald-geometry = 3dc\nwall-ewald-zfac = 2.7\nDispCorr = AllEnerPres\n"
    "pcoupl = Parrinello-Rahman\npcoupltype = semiisotropic\nnstpcouple = 2\ntau-p = 0.5\n"
    "ref-p = 1 1\ncompressibility = 4e-5 4e-5\n";

TEST_F(SlabRun, FollowsGromacs)
{
    for (const std::string& mdp :
         {twoWalls + coupled, twoWalls + "wall-type = 12-6\nwall-r-linpot = 0.28\n",
          std::string("coulombtype = Ewald\nfourierspacing = 0.4\nepsilon-surface = 2\n")}) {
        SCOPED_TRACE(mdp);
        gromppLayer(folder, mdp);
        runGromacs(folder);
        ASSERT_TRUE(succeeded(mdrun({"-notunepme"})));
        for (const auto& [name, error] : {std::pair{"f", 5e-4}, {"box", 1e-6}})
            EXPECT_LT(relativeError(dumpedVectors(folder, "traj.trr", name),
                                    dumpedVectors(folder, "ref.trr", name)),
                      error)
                << name;
        for (const auto& [name, error] :
             {std::pair{"Potential", 1.0}, {"Pres-ZZ", 5.0}, {"Kinetic En.", 0.2}})
            EXPECT_THAT(energyTerm(folder, "ener.edr", name),
                        testing::Pointwise(testing::DoubleNear(error), energyTerm(folder, "ref.edr", name)))
                << name;
        EXPECT_EQ(termsIn(folder, "ener.edr"), termsIn(folder, "ref.edr"));
    }
}

TEST_F(SlabRun, KeepsItsBitsAcrossARestart)
{
    gromppLayer(folder, twoWalls + coupled);
    ASSERT_TRUE(succeeded(mdrun({"-reprod", "-o", "whole"})));
    ASSERT_TRUE(succeeded(mdrun({"-reprod", "-nsteps", "10"})));
    ASSERT_TRUE(succeeded(mdrun({"-reprod", "-cpi"})));
    EXPECT_EQ(dumpedVectors(folder, "traj.trr", "f").back(), dumpedVectors(folder, "whole.trr", "f").back());
}

TEST_F(SlabRun, NamesAnAtomThatIsBeyondAWall)
{
    grompp(folder, "argon", {.mdp = "pbc = xy\nnwall = 2\nwall-atomtype = Ar Ar\nwall-density = 9 9\n"});
    std::string frame = readFile(dataFile("argon.gro"));
    frame.replace(frame.find('\n', frame.find('\n') + 1) + 37, 8, "  -0.100");
    writeFile(folder / "frame.gro", frame);
    EXPECT_THAT(mdrun({"-rerun", "frame.gro"}).err, HasSubstr("A wall has been crossed by atom 1 "));
}

} // namespace
} // namespace quadrille::test

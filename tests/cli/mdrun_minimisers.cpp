// Conjugate gradients and L-BFGS. Their paths are not GROMACS's, so GROMACS judges where they end.
#include "cli/program.h"
#include "cli/results.h"

#include <gmock/gmock.h>

namespace quadrille::test {
namespace {

using testing::HasSubstr;

const std::pair<std::string, std::string> methods[] = {
    {"integrator = cg\n", "Polak-Ribiere Conjugate Gradients "},
    {"integrator = l-bfgs\n", "Low-Memory BFGS Minimizer "}};

using Minimisers = ProgramOnEveryBackend;
ON_EVERY_BACKEND(Minimisers);

// Steepest descent needs over 500 steps.
TEST_P(Minimisers, TakeRigidWaterToAMinimumInFewSteps)
{
    for (const auto& [mdp, name] : methods) {
        SCOPED_TRACE(mdp);
        grompp(folder, "water", {.mdp = mdp + "nsteps = 250\nemtol = 10\nnstenergy = 1000\n"});
        const CommandResult result = run({"mdrun"});
        ASSERT_TRUE(succeeded(result));
        EXPECT_THAT(result.err, HasSubstr(name + "converged to Fmax < 10 in "));
        const double energy = numberAfter(result.err, "Potential Energy  =");
        EXPECT_THAT(energyTerm(folder, "ener.edr", "Potential"),
                    testing::ElementsAre(testing::Gt(energy), testing::DoubleNear(energy, 0.01)));

        grompp(
            folder, "water",
            {.mdp = "integrator = steep\nnsteps = 0\ncontinuation = yes\n", .arguments = {"-t", "traj.trr"}});
        ASSERT_NO_FATAL_FAILURE(runGromacs(folder));
        const std::string theirs = readFile(folder / "ref.log");
        EXPECT_NEAR(numberAfter(theirs, "Potential Energy  ="), energy, 0.2);
        EXPECT_NEAR(numberAfter(theirs, "Maximum force     ="),
                    numberAfter(result.err, "Maximum force     ="), 1);
    }
}

using MinimisersOnCpu = CpuProgram;

TEST_F(MinimisersOnCpu, PartOverlappingAtomsAndEndAtTheLimitOfPrecision)
{
    std::string structure = readFile(dataFile("argon.gro"));
    const size_t first = structure.find('\n', structure.find('\n') + 1) + 1,
                 second = structure.find('\n', first) + 1;
    structure.replace(first + 20, 24, "   1.000   1.000   1.000");
    structure.replace(second + 20, 24, "   1.010   1.000   1.000");
    writeFile(folder / "close.gro", structure);
    writeFile(folder / "close.top", readFile(dataFile("argon.top")));
    for (const auto& [mdp, name] : methods) {
        grompp(folder, folder / "close",
               {.mdp = mdp + "nsteps = 10000\nemtol = 0\nvdw-modifier = force-switch\nnstlog = 0\n"});
        const CommandResult result = mdrun({"-nt", "1"});
        EXPECT_THAT(result.err, HasSubstr(name + "converged to machine precision"));
        EXPECT_LT(numberAfter(result.err, "Maximum force     ="), 0.05);
        EXPECT_THAT(readFile(folder / "md.log"), HasSubstr("Step 0: atoms overlap"));
    }
}

TEST_F(MinimisersOnCpu, FollowTheirOptions)
{
    const auto energyWith = [&](const std::string& mdp) {
        grompp(folder, "argon", {.mdp = mdp + "nsteps = 30\nemtol = 0\n"});
        return numberAfter(mdrun({"-nt", "1"}).err, "Potential Energy  =");
    };
    EXPECT_LT(energyWith("integrator = cg\n"), energyWith("integrator = cg\nnstcgsteep = 1\n") - 1);
    EXPECT_NE(energyWith("integrator = l-bfgs\n"), energyWith("integrator = l-bfgs\nnbfgscorr = 2\n"));
}

TEST_F(MinimisersOnCpu, KeepTheirBitsOnAnyRanks)
{
    if (sizeof(TEST_MPIRUN) == 1) GTEST_SKIP() << "built without MPI";
    for (const auto& [mdp, name] : methods) {
        grompp(folder, "mixture",
               {.mdp = mdp + "nsteps = 12\nconstraints = all-bonds\nfreezegrps = CAT\nfreezedim = Y Y Y\n"});
        ASSERT_TRUE(
            succeeded(mdrun({"-reprod", "-s", "topol", "-deffnm", "one", "-nt", "2", "-pin", "off"})));
        ASSERT_TRUE(succeeded(runQuadrille(
            folder, {"mdrun", "-reprod", "-s", "topol", "-deffnm", "two", "-ntomp", "1", "-pin", "off"},
            {"GMX_DISABLE_GPU_DETECTION=1", TEST_LAUNCHER, TEST_MPIRUN, "2"})));
        for (const std::string extension : {".trr", ".edr"})
            EXPECT_TRUE(readFile(folder / ("one" + extension)) == readFile(folder / ("two" + extension)))
                << mdp << extension;
    }
}

} // namespace
} // namespace quadrille::test

// mdrun under the real mpirun.
#include "cli/program.h"

#include <gmock/gmock.h>

#include <sstream>

namespace quadrille::test {
namespace {

class MdrunOnRanks : public testing::Test {
protected:
    void SetUp() override
    {
        if (std::string_view(TEST_MPIRUN).empty()) GTEST_SKIP() << "built without MPI";
    }

    CommandResult run(int rankCount, const Words& flags)
    {
        return runCommand(folder, Words{TEST_LAUNCHER, TEST_MPIRUN, std::to_string(rankCount), programPath(),
                                        "mdrun", "-nb", "cpu", "-pin", "off"} +
                                      flags);
    }

    ScratchFolder folder;
};

TEST_F(MdrunOnRanks, WritesOneSetOfFilesWithTheResultsOfOneRank)
{
    grompp(folder, "mixture", {.mdp = "nstxout = 10\n"});
    ASSERT_TRUE(succeeded(runQuadrille(folder, {"mdrun", "-nb", "cpu", "-nt", "1", "-e", "alone", "-g",
                                                "alone", "-o", "alone", "-noconfout"})));
    const CommandResult result = run(3, {"-dd", "1", "3", "1", "-dlb", "no", "-v", "-resethway"});
    ASSERT_TRUE(succeeded(result));
    EXPECT_EQ(result.err.find("Performance:"), result.err.rfind("Performance:"));
    EXPECT_FALSE(std::filesystem::exists(folder / "#md.log.1#"));
    gmx(folder, {"check", "-f", "traj.trr"});
    EXPECT_NEAR(energyTerm(folder, "ener.edr", "Potential").back(),
                energyTerm(folder, "alone.edr", "Potential").back(), 0.05);

    const std::string log = readFile(folder / "md.log");
    for (const char* words :
         {"3 ranks in a grid of 1 x 3 x 1", "Halos travel from the CPU's", "Rank 2 on ",
          "Imbalance of counted work", "Time spent waiting", " 0 copied through the host"})
        EXPECT_NE(log.find(words), std::string::npos) << words;
}

// All the atoms are in the first rank's domain, so the second rank's peak should not know how many they are.
TEST_F(MdrunOnRanks, ReadTheWholeSystemOnTheFirstRankAlone)
{
    // AddressSanitizer would hold on to memory that has been freed.
    const std::string printPeak =
        "import os, resource, subprocess, sys\n"
        "os.environ['ASAN_OPTIONS'] = os.environ.get('ASAN_OPTIONS', '') + ':quarantine_size_mb=0'\n"
        "status = subprocess.call(sys.argv[1:])\n"
        "sys.stdout.write(f'{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss}\\n')\n"
        "sys.exit(status)";
    const auto lesserPeak = [&](const Words& flags) {
        const CommandResult result =
            runCommand(folder, Words{TEST_LAUNCHER, TEST_MPIRUN, "2",       "python3", "-c",   printPeak,
                                     programPath(), "mdrun",     "-nb",     "cpu",     "-pin", "off",
                                     "-ntomp",      "1",         "-dd",     "2",       "1",    "1",
                                     "-dlb",        "no",        "-nsteps", "1"} +
                                   flags);
        EXPECT_TRUE(succeeded(result));
        double one = 0, other = 0; // KiB
        EXPECT_TRUE(std::istringstream(result.out) >> one >> other) << result.out;
        return 1024 * std::min(one, other);
    };
    const auto peaksFor = [&](int copies) {
        const std::string count = std::to_string(copies), topology = readFile(dataFile("water.top"));
        writeFile(folder / "water.itp", readFile(dataFile("water.itp")));
        writeFile(folder / "topol.top", topology.substr(0, topology.rfind("216")) +
                                            std::to_string(216 * copies * copies * copies) + "\n");
        gmx(folder, {"genconf", "-f", dataFile("water.gro"), "-nbox", count, count, count});
        gmx(folder, {"editconf", "-f", "out.gro", "-box", "50", "20", "20", "-center", "12", "10", "10", "-o",
                     "conf.gro"});
        gmx(folder, {"grompp", "-f", dataFile("base.mdp"), "-maxwarn", "1"});
        return std::array{lesserPeak({}), lesserPeak({"-cpi", "state.cpt"}),
                          lesserPeak({"-rerun", "confout.gro"})};
    };
    const std::array small = peaksFor(1), large = peaksFor(8);
    // One array of positions would take 24 bytes for each atom.
    constexpr double atomCount = 648 * 8 * 8 * 8;
    for (size_t run = 0; run < small.size(); ++run)
        EXPECT_LT(large[run] - small[run], 12 * atomCount) << "run " << run;
}

TEST_F(MdrunOnRanks, DrawTheSameNoiseAndMinimiseAsOneRank)
{
    const std::string stochastic =
        "integrator = sd\ntc-grps = Water non-Water\ntau-t = 0.1 0.2\nref-t = 300 400\n"
        "comm-grps = Water non-Water\npcoupl = c-rescale\nnstpcouple = 4\nref-p = 1\n"
        "compressibility = 1e-4\nfreezegrps = non-Water\nfreezedim = N Y N\n";
    for (const std::string& mdp : {stochastic, std::string("integrator = steep\n")}) {
        grompp(folder, "mixture", {.mdp = mdp});
        ASSERT_TRUE(succeeded(runQuadrille(folder, {"mdrun", "-nb", "cpu", "-nt", "1", "-e", "alone"})));
        ASSERT_TRUE(succeeded(run(3, {})));
        EXPECT_THAT(
            energyTerm(folder, "ener.edr", "Potential"),
            testing::Pointwise(testing::DoubleNear(0.1), energyTerm(folder, "alone.edr", "Potential")))
            << mdp;
    }
}

TEST_F(MdrunOnRanks, EndWithOneMessageWhetherAllFailOrOne)
{
    EXPECT_TRUE(refused(run(3, {"-s", "absent"}), "absent.tpr"));
    grompp(folder, "water");
    EXPECT_TRUE(refused(run(3, {"-dd", "2", "2", "1"}), "each of the 3 ranks"));
    // Only the first rank looks at the outputs, while the others go on and wait for it.
    EXPECT_TRUE(refused(run(3, {"-g", "nowhere/md"}), "nowhere"));
    EXPECT_FALSE(std::filesystem::exists(folder / "ener.edr"));
}

TEST_F(MdrunOnRanks, MayChangeAtARestartAndRerun)
{
    grompp(folder, "mixture",
           {.mdp = "nsteps = 30\nnstxout = 10\ntcoupl = v-rescale\ntc-grps = System\ntau-t = 0.1\nref-t = "
                   "300\nnsttcouple = 5\n"
                   "pcoupl = parrinello-rahman\nref-p = 1\ncompressibility = 4.5e-5\nnstpcouple = 5\n"});
    const Words alone = {"mdrun", "-nb", "cpu", "-nt", "1"};
    ASSERT_TRUE(succeeded(runQuadrille(folder, alone + Words{"-s", "topol", "-deffnm", "whole"})));
    ASSERT_TRUE(succeeded(runQuadrille(folder, alone + Words{"-nsteps", "6"})));
    ASSERT_TRUE(succeeded(run(3, {"-cpi", "-nsteps", "10"})));
    ASSERT_TRUE(succeeded(run(2, {"-cpi"})));
    ASSERT_TRUE(succeeded(run(3, {"-s", "topol", "-deffnm", "again", "-rerun", "whole.trr"})));
    for (const auto& [edr, term] :
         {std::pair{"ener.edr", "Potential"}, {"ener.edr", "Conserved En."}, {"again.edr", "Potential"}})
        EXPECT_THAT(energyTerm(folder, edr, term),
                    testing::Pointwise(testing::DoubleNear(0.05), energyTerm(folder, "whole.edr", term)))
            << edr << term;
}

TEST_F(MdrunOnRanks, AllStopWhenOneIsSignalled)
{
    grompp(folder, "argon");
    const std::string script = R"(if [ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 1 ]; then
        (until [ -s md.log ]; do kill -0 $$ || exit; sleep 0.01; done; kill -TERM $$) & fi
        exec "$0" mdrun -nb cpu -ntomp 1 -pin off -nsteps -1)";
    const CommandResult result =
        runCommand(folder, {TEST_LAUNCHER, TEST_MPIRUN, "2", "sh", "-c", script, programPath()});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, testing::HasSubstr("Stopped by SIGTERM"));
    EXPECT_TRUE(succeeded(runQuadrille(folder, {"mdrun", "-nb", "cpu", "-cpi", "-append", "-nsteps", "1"})));
}

} // namespace
} // namespace quadrille::test

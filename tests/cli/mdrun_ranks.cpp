// mdrun under the real mpirun.
#include "cli/program.h"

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

TEST_F(MdrunOnRanks, EndWithOneMessageWhetherAllFailOrOne)
{
    EXPECT_TRUE(refused(run(3, {"-s", "absent"}), "absent.tpr"));
    grompp(folder, "water");
    EXPECT_TRUE(refused(run(3, {"-dd", "2", "2", "1"}), "each of the 3 ranks"));
    // Only the first rank looks at the outputs, while the others go on and wait for it.
    EXPECT_TRUE(refused(run(3, {"-g", "nowhere/md"}), "nowhere"));
    EXPECT_FALSE(std::filesystem::exists(folder / "ener.edr"));
}

TEST_F(MdrunOnRanks, RunAnEnsemble)
{
    for (const std::string member : {"a", "b", "empty"})
        std::filesystem::create_directory(folder / member);
    grompp(folder, "water", {.output = "a/topol.tpr"});
    grompp(folder, "argon", {.output = "b/topol.tpr"});
    ASSERT_TRUE(succeeded(run(4, {"-multidir", "a", "b"})));
    for (const std::string member : {"a", "b"})
        EXPECT_NE(readFile(folder / member / "md.log").find("Domains: 2 ranks"), std::string::npos);
    EXPECT_NE(readFile(folder / "a/confout.gro").find("OW"), std::string::npos);
    EXPECT_EQ(readFile(folder / "b/confout.gro").find("OW"), std::string::npos);

    // Two ranks that are not the first fail, while the others would run for ever.
    EXPECT_TRUE(refused(run(4, {"-multidir", "a", "empty", "-nsteps", "-1"}), "In empty: "));
    EXPECT_TRUE(refused(runQuadrille(folder, {"mdrun", "-multidir", "a", "b"}), "mpirun -np 2"));
}

} // namespace
} // namespace quadrille::test

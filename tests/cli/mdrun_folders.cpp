// Simulations of -multidir that have nothing to do with each other.
#include "cli/folders.h"

#include <sstream>

namespace quadrille::test {
namespace {

class Multidir : public Folders {
protected:
    void addThree()
    {
        add("argon", "argon", "nstxout = 10\n");
        add("water", "water", "nstxout = 10\ncoulombtype = pme\n");
        add("mixture", "mixture", "nstxout = 5\nnsteps = 30\n");
    }
};

TEST_F(Multidir, GivesEachFolderTheBitsThatItHasAloneOnAnyRanks)
{
    addThree();
    for (const std::string& name : names)
        ASSERT_TRUE(succeeded(
            runCommand(folder, {"env", "-C", name, programPath(), "mdrun", "-nb", "cpu", "-reprod"})));
    const std::string alone = results();

    for (const int rankCount : oneRankAnd({2, 3, 5})) {
        removeResults();
        ASSERT_TRUE(succeeded(run({"-reprod"}, rankCount)));
        EXPECT_TRUE(results() == alone) << rankCount << " ranks";
        if (rankCount < 5) continue;
        EXPECT_THAT(logOf("water"), HasSubstr("Domains: 2 ranks"));
        EXPECT_THAT(logOf("mixture"), Not(HasSubstr("Domains:")));
    }

    // One is continued, one starts afresh, and with one thread each waits for the one before it.
    removeResults();
    ASSERT_TRUE(succeeded(run({"-reprod", "-nsteps", "10"})));
    std::filesystem::remove(folder / "water/state.cpt");
    ASSERT_TRUE(succeeded(run({"-reprod", "-cpi", "-nt", "1"})));
    EXPECT_TRUE(results() == alone);
}

TEST_F(Multidir, TakesMinimisationsAndReruns)
{
    add("dynamics", "argon");
    add("descent", "argon", "integrator = steep\n");
    EXPECT_THAT(run().err, HasSubstr("descent: Steepest Descents"));
    const CommandResult rerun = run({"-rerun", "confout.gro"});
    EXPECT_TRUE(succeeded(rerun));
    EXPECT_THAT(rerun.err, HasSubstr("dynamics: Evaluated 1 frames of confout.gro."));
}

TEST_F(Multidir, BeginsEveryLineWithItsFolder)
{
    add("a", "argon");
    add("b", "argon");
    const CommandResult result = run({"-v", "-nt", "4"});
    ASSERT_TRUE(succeeded(result));
    std::istringstream lines(result.err);
    for (std::string line; std::getline(lines, line);)
        EXPECT_TRUE(line.starts_with("a: ") || line.starts_with("b: ")) << line;
    EXPECT_THAT(result.err, AllOf(HasSubstr("b: Running on the CPU with 2 threads"),
                                  HasSubstr("a: step 20 of 20"), HasSubstr("b: Performance:")));
}

TEST_F(Multidir, FinishesTheOthersAndNamesThoseThatFail)
{
    add("good", "argon", "nsteps = 300\n");
    add("blown", "argon",
        "dt = 1\ngen-vel = yes\ngen-temp = 1e6\nverlet-buffer-tolerance = -1\nnstlist = 1\n");
    add("damaged", "argon");
    writeFile(folder / "damaged/topol.tpr", "no run input");
    add("blocked", "argon");
    std::filesystem::create_directories(folder / "blocked/ener.edr/full");

    // On 8 ranks, only the first of the last two knows of their fault.
    for (const int rankCount : oneRankAnd({2, 8})) {
        std::filesystem::remove(folder / "good/confout.gro");
        const CommandResult result = run({}, rankCount);
        EXPECT_EQ(result.status, 1);
        EXPECT_TRUE(has("good/confout.gro")) << result.err;
        const std::string verdict = "3 of 4 simulations failed: blown damaged blocked\n";
        EXPECT_THAT(result.err, AllOf(HasSubstr("blown: Error: "), HasSubstr("damaged: Error: "),
                                      HasSubstr("blocked: Error: "), HasSubstr(verdict)));
        EXPECT_EQ(result.err.find("damaged: Error: "), result.err.rfind("damaged: Error: "));
        if (rankCount == 1) {
            EXPECT_THAT(result.err, EndsWith("Error: " + verdict));
        }
    }
}

TEST_F(Multidir, PassesSignalsToAll)
{
    add("a", "argon");
    add("b", "argon");
    add("c", "argon");
    const CommandResult result = runUntil("[ -s a/md.log -a -s b/md.log ]",
                                          "kill -USR1 $pid; kill -TERM $pid", {"-nsteps", "-1", "-nt", "2"});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, AllOf(HasSubstr("a: Stopped by SIGTERM"), HasSubstr("b: Stopped by SIGTERM"),
                                  HasSubstr("c: Not started, because of SIGTERM"), HasSubstr("a: step "),
                                  HasSubstr("b: step ")));
    EXPECT_TRUE(has("a/state.cpt") && has("b/state.cpt") && !has("c/md.log"));
}

TEST_F(Multidir, CountsTheHoursFromTheStartOfTheCommand)
{
    add("a", "argon");
    add("b", "argon");
    const CommandResult result = run({"-nsteps", "-1", "-nt", "1", "-maxh", "5e-5"});
    EXPECT_TRUE(succeeded(result));
    EXPECT_THAT(result.err,
                AllOf(HasSubstr("a: Stopped by -maxh"), HasSubstr("b: Not started, because of -maxh")));
}

TEST_F(Multidir, KeepsItsSimulationsApartWhereOpenMpWouldPinThemTogether)
{
    if (std::stoi(runCommand(folder, {"env", "-u", "OMP_NUM_THREADS", "nproc"}).out) < 2)
        GTEST_SKIP() << "one core";
    add("a", "argon");
    add("b", "argon");
    variables = {"OMP_PROC_BIND=true"};
    const CommandResult result =
        runUntil("[ -s a/md.log -a -s b/md.log ]",
                 "grep -h Cpus_allowed: /proc/$pid/task/*/status | sort -u | wc -l; kill $pid",
                 {"-nsteps", "-1", "-ntomp", "1"});
    EXPECT_EQ(result.out, "2\n");
}

TEST_F(Multidir, RefusesAFolderThatIsMissingOrRepeated)
{
    add("a", "argon");
    EXPECT_TRUE(refused(run({"b"}), "'b', which is not a folder"));
    EXPECT_TRUE(refused(run({"./a"}), "the folder './a' twice"));
    EXPECT_FALSE(has("a/md.log"));
}

using MultidirOnEveryBackend = ProgramOnEveryBackend;

/// Where a GPU is shared, each simulation has other streams, memory and lists than it would have alone. It
/// must still have a CPU's bits.
TEST_P(MultidirOnEveryBackend, ChangesNoBit)
{
    for (const std::string name : {"a", "b"}) {
        std::filesystem::create_directory(folder / name);
        grompp(folder, "argon", {.mdp = "nstxout = 20\n", .output = name + "/topol.tpr"});
    }
    ASSERT_TRUE(succeeded(run({"mdrun", "-reprod", "-multidir", "a", "b"})));
    ASSERT_TRUE(succeeded(runQuadrille(folder, {"mdrun", "-reprod", "-s", "a/topol", "-nb", "cpu"})));
    for (const std::string name : {"a", "b"})
        EXPECT_TRUE(readFile(folder / name / "traj.trr") == readFile(folder / "traj.trr")) << name;
}

ON_EVERY_BACKEND(MultidirOnEveryBackend);

} // namespace
} // namespace quadrille::test

// Simulations that share a bias.
#include "awh/tetramer.h"
#include "cli/folders.h"

namespace quadrille::test {
namespace {

class AwhWalkers : public Folders {
protected:
    static std::string walker(const std::vector<std::string>& biases, int seed, int stepCount)
    {
        return awhOn(biases) + sampling(stepCount) +
               fmt::format("ld-seed = {0}\nawh-seed = {0}\nawh-share-multisim = yes\nawh1-share-group = "
                           "1\nnstxout = {1}\n",
                           seed, stepCount);
    }

    void addWalkers(int count, const std::vector<std::string>& biases, int stepCount,
                    const std::string& mdp = "")
    {
        for (int n = 0; n < count; ++n)
            add(fmt::format("w{}", n), "tetramer", walker(biases, n + 1, stepCount) + mdp);
    }

    Rows tableOf(const std::string& name, double time, const std::string& bias = "")
    {
        return awhTable(folder, name + "/ener.edr", time, bias, name + "/topol.tpr");
    }

    void expectRefusal(const Words& flags, const std::string& name, const std::string& words)
    {
        const std::string before = has("w0/md.log") ? logOf("w0") : "";
        const CommandResult result = run(flags);
        EXPECT_EQ(result.status, 1);
        EXPECT_THAT(result.err, AllOf(HasSubstr(name + ": Error: "), HasSubstr(words),
                                      HasSubstr("which stopped the other walkers: " + name + "\n")));
        EXPECT_EQ(has("w0/md.log") ? logOf("w0") : "", before);
    }
};

TEST_F(AwhWalkers, LearnOnePmfTogether)
{
    addWalkers(4, {"d"}, 50000, "awh1-dim1-force-constant = 150\nawh1-dim1-cover-diameter = 90\n");
    ASSERT_TRUE(succeeded(run()));
    const Rows rows = tableOf("w0", 200);
    EXPECT_LT(scatterAbout(rows, 1, [](const auto& row) { return pmfOfDihedral(row[0]); }), 0.25);
    EXPECT_EQ(tableOf("w3", 200), rows);
    EXPECT_NE(readFile(folder / "w0/confout.gro"), readFile(folder / "w3/confout.gro"));
    EXPECT_THAT(logOf("w2"),
                AllOf(HasSubstr("shared among 4 walkers"), HasSubstr("out of the initial stage")));
}

TEST_F(AwhWalkers, ShareOnlyWithinTheirGroups)
{
    addWalkers(3, {"b", "d"}, 1000, "awh2-share-group = 2\n");
    add("w0", "tetramer", walker({"b", "d"}, 1, 1000));
    add("w2", "tetramer", walker({"d", "b"}, 3, 1000) + "awh1-share-group = 2\n");
    ASSERT_TRUE(succeeded(run()));
    EXPECT_EQ(tableOf("w0", 4, "1"), tableOf("w1", 4, "1"));
    EXPECT_EQ(tableOf("w1", 4, "2"), tableOf("w2", 4, "1"));
    EXPECT_NE(tableOf("w0", 4, "2"), tableOf("w1", 4, "2"));
    EXPECT_NE(tableOf("w0", 4, "1"), tableOf("w2", 4, "2"));
}

TEST_F(AwhWalkers, KeepTheirBitsOnAnyRanksAndStopTogether)
{
    addWalkers(2, {"bl"}, 3000, "nstdhdl = 0\n");
    std::string expected;
    for (const int rankCount : oneRankAnd({2, 3})) {
        ASSERT_TRUE(succeeded(run({"-reprod", "-ntomp", "1"}, rankCount)));
        if (expected.empty()) expected = results();
        EXPECT_TRUE(results() == expected) << rankCount << " ranks";
        removeResults();
    }
    const CommandResult stopped = run({"-reprod", "-maxh", "1e-9"});
    for (const std::string& name : names)
        EXPECT_THAT(stopped.err, HasSubstr(name + ": Stopped by -maxh at step 1000."));
    ASSERT_TRUE(succeeded(run({"-reprod", "-cpi"})));
    EXPECT_TRUE(results() == expected);
}

TEST_F(AwhWalkers, AllRunAtOnceHoweverManyTheyAre)
{
    addWalkers(1, {"b"}, 200);
    for (int n = 1; n < 34; ++n)
        std::filesystem::copy(folder / "w0", folder / names.emplace_back(fmt::format("w{}", n)));
    ASSERT_TRUE(succeeded(run()));
    EXPECT_THAT(logOf("w33"), HasSubstr("shared among 34 walkers"));
}

TEST_F(AwhWalkers, StopWhenOneFails)
{
    addWalkers(3, {"b"}, 100000);
    add("w1", "tetramer",
        walker({"b"}, 2, 100000) + "pull-ncoords = 2\npull-coord2-groups = 1 2\npull-coord2-start = yes\n"
                                   "pull-coord2-k = 1e5\npull-coord2-rate = 0.1\n");
    for (const int rankCount : oneRankAnd({3})) {
        const CommandResult result = run({}, rankCount);
        EXPECT_NE(result.status, 0);
        EXPECT_THAT(result.err, AllOf(HasSubstr("outside AWH's range"),
                                      HasSubstr("w2: Stopped, because another walker has failed.")));
        EXPECT_FALSE(has("w0/state.cpt"));
    }
}

TEST_F(AwhWalkers, MustHaveTheSameBias)
{
    addWalkers(3, {"b"}, 1000);
    for (const auto& [mdp, words] : std::map<std::string, std::string>{
             {"awh-share-multisim = no\n",
              "the same awh-share-multisim, but this one has no, and w0 has yes"},
             {"awh-nstsample = 5\n", "the same awh-nstsample, but this one has 5, and w0 has 10"},
             {"nsteps = 2000\n", "the same last step"},
             {"ref-t = 301\n", "the same temperature in share group 1"},
             {"awh1-dim1-end = 0.5\n", "the same interval in share group 1, but this one has 0.2 to 0.5"},
             {"awh1-target = cutoff\nawh1-target-cutoff = 9\n", "the same options of the target"}}) {
        add("w1", "tetramer", walker({"b"}, 2, 1000) + mdp);
        expectRefusal({}, "w1", words);
    }
    add("w0", "tetramer", walker({"b"}, 1, 1000) + "awh-share-multisim = no\n");
    EXPECT_THAT(
        run().err,
        HasSubstr("w2: Error: With awh-share-multisim = yes, every folder of -multidir must be a walker"));
    EXPECT_THAT(run({"-replex", "10"}).err, HasSubstr("awh = yes, which can't be combined with -replex"));
}

TEST_F(AwhWalkers, MustContinueFromOneRun)
{
    const auto overwrite = [&](const char* to, const char* from) {
        writeFile(folder / to, readFile(folder / from));
    };
    addWalkers(3, {"b"}, 2000);
    ASSERT_TRUE(succeeded(run({"-nsteps", "500"})));
    overwrite("early.cpt", "w1/state.cpt");
    ASSERT_TRUE(succeeded(run({"-nsteps", "1000"})));
    overwrite("other.cpt", "w1/state.cpt");
    add("w2", "tetramer", walker({"b"}, 9, 2000));
    ASSERT_TRUE(succeeded(run({"-nsteps", "1000"})));

    const Words all = std::exchange(names, {"w0", "w2"});
    EXPECT_THAT(run({"-cpi"}).err,
                HasSubstr("has had 270 samples in 9 updates, but this run has 2 walker(s)"));
    names = all;
    overwrite("w1/state.cpt", "early.cpt");
    expectRefusal({"-cpi"}, "w1",
                  "this one has step 500 of a checkpoint, and w0 has step 1000 of a checkpoint");
    overwrite("w1/state.cpt", "other.cpt");
    expectRefusal({"-cpi"}, "w1", "Their checkpoints are from different runs");
}

} // namespace
} // namespace quadrille::test

// AWH in one simulation, as a user sees it.
#include "awh/tetramer.h"
#include "cli/folders.h"

#include <boost/algorithm/string/replace.hpp>

namespace quadrille::test {
namespace {

/// The lines that tell of coverings and stages.
std::string stagesIn(const std::filesystem::path& log)
{
    std::istringstream lines(readFile(log));
    std::string kept;
    for (std::string line; std::getline(lines, line);)
        if (line.starts_with("awh1: ") && line.find(" at t = ") != std::string::npos) kept += line + '\n';
    return kept;
}

std::string tableOfBond(const std::function<std::string(double)>& columnsAt)
{
    std::string text;
    for (int n = 0; n < 20; ++n)
        text += fmt::format("{:.4f} {}\n", 0.171 + 0.0147 * n, columnsAt(0.171 + 0.0147 * n));
    return text;
}

class AwhAgainstGromacs : public ProgramOnEveryBackend {
protected:
    /// Over 1 ps, in which the two trajectories stay together.
    void compare(const std::vector<std::string>& biases, const std::string& mdp, const Words& flags = {})
    {
        SCOPED_TRACE(mdp);
        // GROMACS puts off the updates of far points until an output, and gets them wrong if the stage ends
        // first.
        grompp(folder, "tetramer", {.mdp = awhOn(biases) + "awh-nstout = 10\nnstenergy = 10\n" + mdp});
        gmx(folder,
            Words{"mdrun", "-s", "topol", "-deffnm", "ref", "-nt", "1", "-nb", "cpu", "-nobackup"} + flags);
        ASSERT_TRUE(succeeded(run(Words{"mdrun", "-nobackup"} + flags)));
        for (size_t n = 1; n <= biases.size(); ++n) {
            const std::string number = biases.size() > 1 ? std::to_string(n) : "";
            expectSameRows(awhTable(folder, "ener.edr", 1, number), awhTable(folder, "ref.edr", 1, number),
                           0.02);
        }
        EXPECT_THAT(
            energyTerm(folder, "ener.edr", "Potential"),
            testing::Pointwise(testing::DoubleNear(0.01), energyTerm(folder, "ref.edr", "Potential")));
        EXPECT_EQ(stagesIn(folder / "md.log"), stagesIn(folder / "ref.log"));
    }
};
ON_EVERY_BACKEND(AwhAgainstGromacs);

TEST_P(AwhAgainstGromacs, GoesThroughTheSameCoverings)
{
    compare({"b"}, "awh1-equilibrate-histogram = yes\n");
    EXPECT_THAT(stagesIn(folder / "md.log"), HasSubstr("covered but histogram not equilibrated"));
    compare({"b"}, "awh-potential = umbrella\n");
    EXPECT_THAT(stagesIn(folder / "md.log"), HasSubstr("awh1: covering at t = "));
}

TEST_P(AwhAgainstGromacs, HasTheSameTargetsInSeveralDimensionsAndBiases)
{
    compare({"bd"}, "awh1-target = cutoff\nawh1-target-cutoff = 5\n");
    compare({"dba"},
            "awh-potential = umbrella\nawh1-target = local-boltzmann\nawh1-target-beta-scaling = 0.5\n"
            "awh1-growth = linear\n");
    compare({"d", "b"}, "awh1-dim1-start = 30\nawh1-dim1-end = -150\nawh1-target = boltzmann\n"
                        "awh1-target-beta-scaling = 0.3\n");
}

TEST_P(AwhAgainstGromacs, BeginsFromTheSameUserData)
{
    writeFile(folder / "guess.xvg",
              tableOfBond([](double x) { return fmt::format("{} {}", pmfOfBond(x), x > 0.39 ? 0 : x); }));
    compare({"b"}, "awh1-user-data = yes\nawh1-error-init = 2\n", {"-awh", "guess.xvg"});
}

TEST_P(AwhAgainstGromacs, JumpsThroughTheSameLambdaStates)
{
    compare({"l"}, "nstxout = 50\n");
    const Rows samples = rowsOf(folder / "dhdl.xvg");
    expectSameRows(samples, rowsOf(folder / "ref.xvg"), 0.01);
    EXPECT_THAT(readFile(folder / "dhdl.xvg"), HasSubstr("@ s0 legend \"Thermodynamic state\""));
    std::istringstream frames(gmx(folder, {"dump", "-f", "traj.trr"}).out);
    size_t frame = 0;
    for (std::string line; std::getline(frames, line);)
        if (const size_t place = line.find("lambda="); place != std::string::npos) {
            EXPECT_NEAR(std::stod(line.substr(place + 7)),
                        fepLambdas.at(static_cast<size_t>(samples.at(5 * frame++)[1])), 1e-6);
        }
    EXPECT_EQ(frame, 6);
}

TEST_P(AwhAgainstGromacs, GivesEveryForceTheNewLambdas)
{
    grompp(folder, "mixture", {.mdp = fadingChain()});
    gmx(folder, {"mdrun", "-s", "topol", "-deffnm", "ref", "-nt", "1", "-nb", "cpu"});
    ASSERT_TRUE(succeeded(run({"mdrun", "-notunepme"})));
    const Rows samples = rowsOf(folder / "dhdl.xvg");
    expectSameRows(samples, rowsOf(folder / "ref.xvg"), 0.02);
    EXPECT_GT(std::ranges::count_if(samples, [](const std::vector<double>& row) { return row[1] != 1; }), 3);
    // GROMACS 2022 and 2026 disagree on the friction here. AwhSimulation tests what it is made from.
    const auto withoutFriction = [&](const std::string& edr) {
        Rows rows = awhTable(folder, edr, 0.1);
        for (std::vector<double>& row : rows)
            row.pop_back();
        return rows;
    };
    expectSameRows(withoutFriction("ener.edr"), withoutFriction("ref.edr"), 0.01);
}

class AwhRun : public CpuProgram {
protected:
    void prepare(const std::string& mdp) { grompp(folder, "tetramer", {.mdp = mdp}); }

    CommandResult run(const Words& flags = {})
    {
        return mdrun(Words{"-nt", "1", "-pin", "off", "-nobackup"} + flags);
    }

    Rows sample(const std::string& bias, int stepCount, const std::string& mdp = "")
    {
        prepare(awhOn({bias}) + sampling(stepCount) + mdp);
        EXPECT_TRUE(succeeded(run()));
        EXPECT_THAT(stagesIn(folder / "md.log"), HasSubstr("out of the initial stage"));
        return awhTable(folder, "ener.edr", 0.004 * stepCount);
    }

    [[nodiscard]] std::string outputs() const
    {
        std::string bytes;
        for (const char* name : {"ener.edr", "confout.gro", "pullx.xvg", "pullf.xvg"})
            bytes += readFile(folder / name);
        if (exists(folder / "dhdl.xvg")) bytes += readFile(folder / "dhdl.xvg");
        return bytes + stagesIn(folder / "md.log");
    }
};

TEST_F(AwhRun, RecoversAKnownPmfWithEitherPotential)
{
    for (const std::string potential : {"convolved", "umbrella"}) {
        const Rows rows = sample("d", 200000, "awh1-dim1-force-constant = 150\nawh-potential = " + potential);
        EXPECT_LT(scatterAbout(rows, 1, [](const auto& row) { return pmfOfDihedral(row[0]); }), 0.25)
            << potential;
    }
}

TEST_F(AwhRun, RecoversKnownFreeEnergiesOfLambdaStatesWithinItsRange)
{
    const auto expected = [](const auto& row) {
        return freeEnergyOfState(fepLambdas.at(static_cast<size_t>(row[0])));
    };
    EXPECT_LT(scatterAbout(sample("l", 100000, "nstdhdl = 0\n"), 1, expected), 0.02);
    Rows rows = sample("l", 20000, "awh1-dim1-start = 1\nawh1-dim1-end = 3\n");
    for (const std::vector<double>& row : rowsOf(folder / "dhdl.xvg"))
        ASSERT_TRUE(row[1] >= 1 && row[1] <= 3);
    EXPECT_LT(scatterAbout({rows.begin() + 1, rows.begin() + 4}, 1, expected), 0.02);
}

TEST_F(AwhRun, RecoversAKnownPmfOfABondInEachLambdaState)
{
    for (const bool isLambdaFirst : {false, true}) {
        const Rows rows =
            sample(isLambdaFirst ? "lb" : "bl", 100000,
                   fmt::format("nstdhdl = 0\nawh1-dim{0}-start = 0.27\nawh1-dim{0}-force-constant = 30000\n",
                               isLambdaFirst ? 2 : 1));
        EXPECT_LT(scatterAbout(rows, 2,
                               [&](const auto& row) {
                                   return pmfOfBond(
                                       row[isLambdaFirst ? 1 : 0],
                                       fepLambdas.at(static_cast<size_t>(row[isLambdaFirst ? 0 : 1])));
                               }),
                  0.1);
    }
}

TEST_F(AwhRun, KeepsItsBitsAcrossRestartsAKillAndRanks)
{
    const Words reprod{"-reprod", "-cpi"};
    const auto forget = [&] { std::filesystem::remove(folder / "state.cpt"); };
    for (const std::string& mdp : {awhOn({"bd"}), awhOn({"d", "lb"})}) {
        prepare(mdp + "nsteps = 1500\n");
        forget();
        ASSERT_TRUE(succeeded(run(reprod)));
        const std::string expected = outputs();

        // In the middle of an update, at a sample, and at an update.
        forget();
        for (const char* count : {"133", "107", "260", "1000"})
            ASSERT_TRUE(succeeded(run(reprod + Words{"-nsteps", count})));
        EXPECT_TRUE(outputs() == expected);

        forget();
        const CommandResult killed = runCommand(
            folder,
            Words{
                "sh", "-c",
                R"("$@" & pid=$!; until [ -e state.cpt ]; do kill -0 $pid || exit 9; done; kill -9 $pid; wait $pid)",
                "sh", programPath(), "mdrun", "-nb", "cpu", "-nt", "1", "-nobackup", "-cpt", "0"} +
                reprod);
        ASSERT_EQ(killed.status, 128 + 9);
        ASSERT_TRUE(succeeded(run(reprod)));
        EXPECT_TRUE(outputs() == expected);

        if (oneRankAnd({3}).size() == 1) continue;
        forget();
        ASSERT_TRUE(succeeded(runQuadrille(
            folder, Words{"mdrun", "-nb", "cpu", "-ntomp", "1", "-pin", "off", "-nobackup"} + reprod,
            onRanks(3))));
        EXPECT_TRUE(outputs() == expected);
    }
}

TEST_F(AwhRun, HandsItsHistoryToGromacsAndTakesGromacss)
{
    const Words gromacs{"mdrun", "-nt", "1", "-nb", "cpu", "-nobackup"};
    for (const std::string bias : {"b", "l", "bd"}) {
        SCOPED_TRACE(bias);
        prepare(awhOn({bias}) + "awh1-error-init = 3\n");
        ASSERT_TRUE(succeeded(run()));
        const Rows expected = awhTable(folder, "ener.edr", 1);
        gmx(folder, gromacs + Words{"-nsteps", "134"});
        ASSERT_TRUE(succeeded(run({"-cpi"})));
        expectSameRows(awhTable(folder, "ener.edr", 1), expected, 0.02);
        if (bias.size() > 1)
            continue; // Before release 2023.1, GROMACS misreads the friction of several dimensions.
        ASSERT_TRUE(succeeded(run({"-nsteps", "134"})));
        gmx(folder, gromacs + Words{"-cpi"});
        expectSameRows(awhTable(folder, "ener.edr", 1), expected, 0.02);
    }
}

TEST_F(AwhRun, RefusesTheCheckpointOfAnotherBias)
{
    prepare(awhOn({"b"}));
    ASSERT_TRUE(succeeded(run()));
    for (const auto& [mdp, words] : std::map<std::string, std::string>{
             {awhOn({"b"}) + "awh1-dim1-start = 0.21\nawh1-dim1-end = 0.43\n", "another grid"},
             {awhOn({"b"}) + "awh-nsamples-update = 25\n", "120 samples in 24 updates"},
             {awhOn({"b", "d"}), "It has 1 AWH biases, but the run input has 2"},
             {awhOn({"bd"}), "another number of dimensions"},
             {"tcoupl = berendsen\ntc-grps = System\ntau-t = 1\nref-t = 300\n", "other methods"}}) {
        prepare(mdp + "nsteps = 500\n");
        expectRefusal({"-cpi", "-noappend"}, words);
    }
}

TEST_F(AwhRun, NamesACoordinateThatIsOutsideItsRange)
{
    // So far that the force would blow the system up.
    prepare(awhOn({"db"}) + "awh1-dim2-start = 1\nawh1-dim2-end = 1.01\nawh1-dim2-force-constant = 1e9\n");
    expectRefusal({}, "At step 0, pull coordinate 2 is 0.299548, which is outside AWH's range: awh1-dim2 "
                      "runs from 1 to 1.01");

    // Here a moving umbrella drags it away.
    prepare(awhOn({"b"}) + "pull-ncoords = 2\npull-coord2-groups = 1 2\npull-coord2-start = "
                           "yes\npull-coord2-k = 1e5\npull-coord2-rate = 0.5\n");
    EXPECT_TRUE(refused(run(), "pull coordinate 1 is 0.58"));
    EXPECT_THAT(readFile(folder / "md.log"), HasSubstr("outside AWH's range"));

    writeFile(folder / "awhinit.xvg", tableOfBond([](double x) { return x > 0.41 ? "0 1" : "0 0"; }));
    prepare(awhOn({"b"}) + "awh1-user-data = yes\n");
    expectRefusal({}, "which is outside its target");
}

TEST_F(AwhRun, EndsWhenPartOfItsRangeCannotBeReached)
{
    prepare(awhOn({"b"}) +
            "awh1-error-init = 1e4\nnsteps = 5000\npull-ncoords = 2\npull-coord2-type = constraint\n"
            "pull-coord2-groups = 1 2\npull-coord2-start = yes\n");
    EXPECT_TRUE(refused(run(), "differ by more than 700 kT"));
}

TEST_F(AwhRun, RefusesWhatABiasCannotLearnFrom)
{
    prepare(awhOn({"b"}));
    expectRefusal({"-rerun", dataFile("tetramer.gro")}, "awh = yes, which can't be combined with -rerun");
    prepare(awhOn({"b"}) + "awh1-dim1-force-constant = 1e17\n");
    expectRefusal({}, "Lower the force constants of awh1");
    prepare(awhOn({"l", "l"}));
    expectRefusal({}, "awh2-dim1 is on lambda, which another dimension of AWH already has");
    prepare(awhOn({"l"}) + "awh1-dim1-start = 2\n");
    expectRefusal({}, "init-lambda-state = 1 is outside AWH's range");
    prepare(awhOn({"b", "d"}) + "awh1-share-group = 1\nawh2-share-group = 1\n");
    expectRefusal({}, "awh2-share-group must be higher");
    prepare(awhOn({"l"}) + "constraints = all-bonds\n");
    expectRefusal({}, "AWH on a lambda that changes the lengths of constraints");
    writeFile(folder / "heavy.top", boost::replace_first_copy(readFile(dataFile("tetramer.top")), "B1  1  0",
                                                              "B1  1  0  10  B  0  20"));
    writeFile(folder / "heavy.gro", readFile(dataFile("tetramer.gro")));
    grompp(folder, folder / "heavy", {.mdp = awhOn({"l"})});
    expectRefusal({}, "AWH on a lambda that changes masses");
}

TEST_F(AwhRun, ReadsUserDataAsItIsSavedAndNamed)
{
    const std::string clean = tableOfBond([](double x) { return fmt::format("{} 1", 10 * x); });
    prepare(awhOn({"d", "b"}) + "awh2-user-data = yes\n");
    writeFile(folder / "awhinit1.xvg", clean);
    ASSERT_TRUE(succeeded(run()));
    const std::string expected = outputs();
    const Rows first = awhTable(folder, "ener.edr", 0, "2");
    EXPECT_NEAR(first.back()[1] - first.front()[1], 2.2, 0.01);

    // By the number that GROMACS's manual gives it, and with the columns of `gmx awh -more`.
    std::filesystem::remove(folder / "awhinit1.xvg");
    const std::string wide =
        tableOfBond([](double x) { return fmt::format("{}\t7 8 9 1 5 # a remark", 10 * x); });
    writeFile(folder / "awhinit2.xvg", "\xEF\xBB\xBF# made by hand\r\n@TYPE xy\r\n\r\n" +
                                           boost::replace_all_copy(wide, "\n", "\r\n") + "&");
    ASSERT_TRUE(succeeded(run()));
    EXPECT_TRUE(outputs() == expected);
}

TEST_F(AwhRun, NamesWhatIsWrongWithUserData)
{
    prepare(awhOn({"b"}) + "awh1-user-data = yes\n");
    expectRefusal({}, "awhinit.xvg, of -awh: ");
    for (const auto& [text, words] : std::map<std::string, std::string>{
             {"# nothing\n", "fewer than two rows"},
             {"0.2 0\n0.42 0\n", "Line 1 should have 1 coordinate(s), the PMF and the target"},
             {"0.2 0 1\n0.42 0\n", "Line 2 has another number of columns"},
             {"0.2 0 1\n0.42 nan 1\n", "Line 2 has no number in column 2"},
             {"0.2 0 1\n0.42 701 1\n", "Line 2 has a PMF of more than 700 kT"},
             {"0.2 0 -1\n0.42 0 1\n", "Line 1 has a negative target"},
             {"0.2 0 0\n0.42 0 0\n", "a target of zero at all of AWH's points"},
             {"0.42 0 1\n0.2 0 1\n", "not a regular grid"},
             {"0.2 0 1\n0.21 0 1\n0.42 0 1\n", "see column 1 of row 2"},
             {"0.2 0 1\n0.42 0 1\n0.2 0 1\n", "It has 3 rows, but its coordinates make a grid of 2 points"},
             {"0.2 0 1\n0.25 0 1\n0.3 0 1\n", "no data for AWH's point (0.325714)"}}) {
        writeFile(folder / "awhinit.xvg", text);
        expectRefusal({}, words);
    }
}

} // namespace
} // namespace quadrille::test

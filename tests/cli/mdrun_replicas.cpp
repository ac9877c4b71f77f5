// Replica exchange, as a user sees it.
#include "cli/folders.h"
#include "cli/results.h"
#include "core/units.h"

#include <boost/algorithm/string/replace.hpp>

namespace quadrille::test {
namespace {

class Replex : public Folders {
protected:
    /// Each has velocities and noise of its own.
    static std::string at(double temperature, int seed)
    {
        return fmt::format("tcoupl = v-rescale\ntc-grps = System\ntau-t = 0.1\nnsttcouple = 10\nref-t = {0}\n"
                           "gen-vel = yes\ngen-temp = {0}\ngen-seed = {1}\nld-seed = {1}\nnstxout = 10\n",
                           temperature, seed);
    }

    static std::string under(double pressure, const std::string& barostat = "c-rescale")
    {
        return fmt::format("pcoupl = {}\ntau-p = 1\nnstpcouple = 10\ncompressibility = 4.5e-5\nref-p = {}\n",
                           barostat, pressure);
    }

    /// A chain that is decoupled.
    static std::string inState(int state)
    {
        return fmt::format(
            "define = -DNO_ONE_ATOM_SITE\nfree-energy = yes\ncouple-moltype = chain\n"
            "couple-lambda1 = none\nsc-alpha = 0.5\nfep-lambdas = 0 0.01 0.02 0.03\nnstdhdl = 10\n"
            "calc-lambda-neighbors = -1\ninit-lambda-state = {}\n",
            state);
    }

    void addLadder(const std::string& system, int count, const std::string& mdp = "")
    {
        for (int n = 0; n < count; ++n)
            add(fmt::format("t{}", n), system, at(300 + 3 * n, n + 1) + mdp);
    }

    /// A folder whose argon has this epsilon, in kJ/mol.
    void addArgon(const std::string& name, const std::string& epsilon, const std::string& mdp,
                  const std::string& sigma = "0.3405")
    {
        if (std::filesystem::create_directory(folder / name)) names.push_back(name);
        writeFile(folder / "scaled.top", boost::replace_first_copy(readFile(dataFile("argon.top")),
                                                                   "0.3405  0.996", sigma + " " + epsilon));
        writeFile(folder / "scaled.mdp",
                  "rvdw = 0.8\nrcoulomb = 0.8\nnsteps = 20\nnstcalcenergy = 1\nnstenergy = 1\n" + mdp);
        gmx(folder, {"grompp", "-f", "scaled", "-p", "scaled", "-c", dataFile("argon.gro"), "-o",
                     name + "/topol", "-maxwarn", "3"});
    }

    [[nodiscard]] std::string exchangesOf(const std::string& name) const
    {
        std::istringstream lines(logOf(name));
        std::string kept;
        for (std::string line; std::getline(lines, line);)
            if (line.starts_with("Repl ex") || line.starts_with("Order After")) kept += line + '\n';
        return kept;
    }

    double termAt(const std::string& name, const std::string& term, size_t frame)
    {
        return energyTerm(folder, name + "/ener.edr", term).at(frame);
    }

    /// The replica in `name` gives the reason, the others stop, and no file is touched.
    void expectRefusal(const Words& flags, const std::string& name, const std::string& words,
                       int rankCount = 1)
    {
        const std::string before = has(names[0] + "/md.log") ? logOf(names[0]) : "";
        const CommandResult result = run(Words{"-replex", "10"} + flags, rankCount);
        EXPECT_EQ(result.status, 1);
        EXPECT_THAT(result.err, AllOf(HasSubstr(name + ": Error: "), HasSubstr(words),
                                      HasSubstr("which stopped the other replicas: " + name + "\n")));
        EXPECT_EQ(has(names[0] + "/md.log") ? logOf(names[0]) : "", before);
    }
};

TEST_F(Replex, WeighsTheEnergiesAndVolumesOfTheStep)
{
    add("a", "water", at(300, 1) + under(1));
    add("b", "water", at(310, 2) + under(2000));
    ASSERT_TRUE(succeeded(run({"-replex", "10"})));
    const double betaA = 1 / (boltzmann * 300), betaB = 1 / (boltzmann * 310);
    const double energy = (betaA - betaB) * (termAt("b", "Potential", 1) - termAt("a", "Potential", 1));
    const double work =
        (betaA - 2000 * betaB) * (termAt("b", "Volume", 1) - termAt("a", "Volume", 1)) / barPerPressureUnit;
    for (const std::string& name : names) {
        EXPECT_THAT(
            logOf(name),
            AllOf(HasSubstr("Replica exchange in temperature and pressure\nRepl  There are 2 replicas:"),
                  HasSubstr("Replica exchange at step 10 time 0.01000\nRepl 0 <-> 1"),
                  HasSubstr("Repl  1 attempts, 1 odd, 0 even")));
        EXPECT_NEAR(numberAfter(logOf(name), "dE_term ="), energy, 2e-3 * std::abs(energy));
        EXPECT_NEAR(numberAfter(logOf(name), "dpV ="), work, 5e-3 * std::abs(work));
    }
}

TEST_F(Replex, WeighsTheEnergiesOfOtherLambdaStates)
{
    // From the row of step 10, whose first two columns are the time and dH/dl.
    const auto differenceTo = [&](const std::string& name, int state) {
        const std::string rows = readFile(folder / name / "dhdl.xvg");
        std::istringstream row(rows.substr(rows.find("\n0.0100")));
        double value = 0;
        for (int column = 0; column <= 2 + state; ++column)
            row >> value;
        return value;
    };
    add("a", "mixture", at(300, 1) + inState(0));
    for (const double temperature : {300, 305}) {
        add("b", "mixture", at(temperature, 2) + inState(3));
        ASSERT_TRUE(succeeded(run({"-replex", "10"})));
        const double gain = termAt("b", "Potential", 1) - termAt("a", "Potential", 1);
        const double expected =
            ((gain + differenceTo("b", 0)) / 300 + (differenceTo("a", 3) - gain) / temperature) / boltzmann;
        EXPECT_NEAR(numberAfter(logOf("a"), "dE_term ="), expected, 2e-3 * std::abs(expected));
        EXPECT_THAT(logOf("a"),
                    HasSubstr(temperature == 300 ? "exchange in lambda\n" : "in temperature and lambda\n"));
    }
}

TEST_F(Replex, InLambdaHasTheSameBitsOnAnyRanksAndAfterARestart)
{
    for (int state = 0; state < 3; ++state)
        add(fmt::format("l{}", state), "mixture",
            at(300, state) + under(1) + inState(state) + "nsteps = 42\nnstdhdl = 20\n");
    const Words flags{"-reprod", "-replex", "7"};
    ASSERT_TRUE(succeeded(run(flags)));
    const std::string whole = results();
    EXPECT_THAT(exchangesOf("l0"), HasSubstr(" x "));
    for (const int rankCount : oneRankAnd({5})) {
        removeResults();
        ASSERT_TRUE(succeeded(run(flags + Words{"-nsteps", "20"}, rankCount)));
        ASSERT_TRUE(succeeded(run(flags + Words{"-cpi"}, rankCount)));
        EXPECT_TRUE(results() == whole) << rankCount << " ranks";
    }
}

TEST_F(Replex, HandsOverThePositionsTheBoxAndScaledVelocities)
{
    // Both start alike, so that the first attempt is sure to succeed.
    const std::string mdp =
        "nstxout = 1\nnstvout = 1\nnsteps = 3\nnstpcouple = 1\nnstcalcenergy = 1\nnstenergy = 1\n";
    add("a", "argon", at(100, 1) + under(1) + mdp + "nsttcouple = 100\ntau-t = 1e6\n");
    add("b", "argon",
        at(100, 1) + under(500) + mdp + "nsttcouple = 100\ntau-t = 1e6\nref-t = 400\nld-seed = 2\n");
    ASSERT_TRUE(succeeded(run()));
    const std::vector<Vec3> x = dumpedVectors(folder, "a/traj.trr", "x"),
                            v = dumpedVectors(folder, "a/traj.trr", "v");
    const double volume = termAt("a", "Volume", 2);
    ASSERT_NE(termAt("b", "Volume", 2), volume);

    ASSERT_TRUE(succeeded(run({"-replex", "1"})));
    ASSERT_THAT(exchangesOf("a"), testing::StartsWith("Repl ex  0 x  1"));
    const auto ofStep2 = [](const std::vector<Vec3>& rows, double factor = 1) {
        constexpr int atomCount = 216;
        std::vector<Vec3> frame(atomCount);
        for (int atom = 0; atom < atomCount; ++atom)
            frame[atom] = factor * rows.at(2 * atomCount + atom);
        return frame;
    };
    EXPECT_EQ(relativeError(ofStep2(dumpedVectors(folder, "b/traj.trr", "x")), ofStep2(x)), 0);
    EXPECT_LT(relativeError(ofStep2(dumpedVectors(folder, "b/traj.trr", "v")), ofStep2(v, 2)), 1e-5);
    EXPECT_EQ(termAt("b", "Volume", 2), volume);
    EXPECT_NEAR(termAt("b", "Kinetic En.", 2) / termAt("a", "Kinetic En.", 2), 16, 0.2);
}

TEST_F(Replex, HasTheSameBitsOnAnyRanksAndAfterARestart)
{
    addLadder("water", 3, under(1, "parrinello-rahman") + "nsteps = 60\ncoulombtype = pme\n");
    for (const Words& kind : {Words{}, {"-nex", "20"}, {"-hrex"}}) {
        const Words flags = Words{"-reprod", "-replex", "10"} + kind;
        ASSERT_TRUE(succeeded(run(flags)));
        const std::string whole = results(), exchanges = exchangesOf("t0");
        EXPECT_THAT(exchanges, testing::ContainsRegex("x|Exchange: [12]"));
        for (const int rankCount : oneRankAnd({kind.empty() ? 2 : 4})) {
            removeResults();
            ASSERT_TRUE(succeeded(run(flags + Words{"-nsteps", "30"}, rankCount)));
            ASSERT_TRUE(succeeded(run(flags + Words{"-cpi"}, rankCount)));
            EXPECT_TRUE(results() == whole) << rankCount << " ranks";
            EXPECT_EQ(exchangesOf("t2"), exchanges);
        }
    }
    EXPECT_THAT(logOf("t0"), HasSubstr("Repl  5 attempts"));
}

TEST_F(Replex, StopsAllAtOneStepAndGoesOnWithTheSameBits)
{
    addLadder("argon", 3, "nsteps = 3000\nnstxout = 500\nnstenergy = 100\nnstlog = 0\n");
    // Without -reprod, which this need not have on one rank.
    const Words flags{"-replex", "70", "-cpi", "-ntomp", "1"};
    ASSERT_TRUE(succeeded(run(flags)));
    const std::string whole = results();

    removeResults();
    const CommandResult stopped = run(flags + Words{"-maxh", "1e-9"});
    for (const std::string& name : names)
        EXPECT_THAT(stopped.err, HasSubstr(name + ": Stopped by -maxh at step 71."));
    const CommandResult signalled =
        runUntil("grep -q Continuing t0/md.log", "kill -TERM $pid", flags + Words{"-nsteps", "-1"});
    EXPECT_EQ(signalled.status, 1);
    const auto step = static_cast<int>(numberAfter(signalled.err, "t0: Stopped by SIGTERM at step"));
    EXPECT_EQ(numberAfter(signalled.err, "t2: Stopped by SIGTERM at step"), step);
    if (step >= 3000) GTEST_SKIP() << "the signal came too late";
    ASSERT_TRUE(succeeded(run(flags)));
    EXPECT_TRUE(results() == whole);
}

TEST_F(Replex, MeetsBetweenRareExchanges)
{
    addLadder("argon", 2, "nstxout = 0\nnstlog = 0\n");
    EXPECT_THAT(run({"-replex", "100000", "-nsteps", "-1", "-maxh", "1e-9"}).err,
                HasSubstr("t1: Stopped by -maxh at step 1001."));
}

TEST_F(Replex, FollowsItsSeed)
{
    addLadder("argon", 3, "nsteps = 50\n");
    const auto exchangesWith = [&](const char* seed) {
        EXPECT_TRUE(succeeded(run({"-replex", "10", "-nex", "10", "-reseed", seed})));
        return exchangesOf("t1");
    };
    EXPECT_EQ(exchangesWith("-1"), exchangesWith("1")); // the first ld-seed
    EXPECT_NE(exchangesWith("1"), exchangesWith("2"));
}

TEST_F(Replex, EvaluatesThePartnerInItsOwnHamiltonian)
{
    // The energy is in proportion to epsilon, so the second has 0.9 of what the first would have.
    addArgon("a", "1", at(300, 1));
    addArgon("b", "0.9", at(300, 2));
    expectRefusal(
        {}, "b",
        "different Lennard-Jones parameters. To exchange between different Hamiltonians, add -hrex.");
    ASSERT_TRUE(succeeded(run()));
    const double ofA = termAt("a", "Potential", 11), ofB = termAt("b", "Potential", 11);
    const double expected = (ofB / 0.9 + 0.9 * ofA - ofA - ofB) / (boltzmann * 300);
    ASSERT_GT(std::abs(expected), 0.01);
    for (const int rankCount : oneRankAnd({3})) {
        ASSERT_TRUE(succeeded(run({"-replex", "10", "-hrex"}, rankCount)));
        EXPECT_NEAR(numberAfter(logOf("a"), "dE_term ="), expected, 1e-3);
    }
}

TEST_F(Replex, RejectsAtomsThatOverlapInItsOwnHamiltonian)
{
    const std::string mdp = "dt = 0.02\n";
    addArgon("real", "1", at(100, 1) + mdp);
    addArgon("ghosts", "1", at(3000, 2) + mdp, "0.001");
    ASSERT_TRUE(succeeded(run({"-replex", "30", "-hrex", "-nsteps", "200"})));
    EXPECT_THAT(logOf("real"), HasSubstr("dE_term =        inf"));
    EXPECT_THAT(exchangesOf("real"), Not(HasSubstr(" x ")));
}

TEST_F(Replex, StopsTheOthersWhenOneFails)
{
    addLadder("argon", 3);
    // Its trajectory can be opened, but not written.
    std::filesystem::create_symlink("/dev/full", folder / "t1/traj.trr");
    for (const int rankCount : oneRankAnd({2, 6})) {
        const CommandResult result = run({"-replex", "10", "-nsteps", "-1"}, rankCount);
        EXPECT_EQ(result.status, 1);
        EXPECT_THAT(result.err,
                    AllOf(HasSubstr("t1: Error: Can't write"), HasSubstr("t2: Stopped, because another"),
                          HasSubstr("1 of 3 simulations failed, which stopped the other replicas: t1\n")));
    }
}

TEST_F(Replex, RefusesCheckpointsThatDoNotMatch)
{
    addLadder("argon", 2, "nsteps = 100\n");
    const auto keep = [&](const char* from, const char* to) {
        copy_file(folder / from, folder / to, std::filesystem::copy_options::overwrite_existing);
    };
    ASSERT_TRUE(succeeded(run({"-nsteps", "50"})));
    keep("t1/state.cpt", "unexchanged.cpt");
    ASSERT_TRUE(succeeded(run({"-replex", "10", "-nsteps", "30"})));
    ASSERT_TRUE(succeeded(run({"-replex", "10", "-nsteps", "20", "-cpi"})));

    keep("t1/state_prev.cpt", "t1/state.cpt");
    for (const int rankCount : oneRankAnd({3}))
        expectRefusal({"-cpi"}, "t1", "step 30, from a checkpoint: t1\nt1:   step 50, from a checkpoint: t0",
                      rankCount);
    keep("unexchanged.cpt", "t1/state.cpt");
    expectRefusal({"-cpi"}, "t1", "are from different runs");
    std::filesystem::remove(folder / "t1/state.cpt");
    expectRefusal({"-cpi"}, "t1", "step 0, from the input: t1");

    // The advice for a set that was killed between two of its checkpoints.
    keep("t0/state_prev.cpt", "t0/state.cpt");
    keep("t1/state_prev.cpt", "t1/state.cpt");
    writeFile(folder / "ener.edr", readFile(folder / "t1/ener.edr"));
    writeFile(folder / "t1/ener.edr", "");
    expectRefusal({"-cpi"}, "t1", "Can't append");
    keep("ener.edr", "t1/ener.edr");
    EXPECT_TRUE(succeeded(run({"-replex", "10", "-cpi"})));
}

TEST_F(Replex, RefusesInputsThatCannotBeExchanged)
{
    add("a", "argon", at(300, 1));
    EXPECT_TRUE(refused(run({"-replex", "10"}), "at least two folders"));
    EXPECT_TRUE(refused(run({"-hrex"}), "-hrex needs -replex"));
    const std::vector<std::pair<std::string, std::string>> faults{
        {"tcoupl = no\n", "needs a temperature"},
        {"annealing = single\nannealing-npoints = 2\nannealing-time = 0 1\nannealing-temp = 310 320\n",
         "is annealed"},
        {"nsteps = 30\n", "must end at the same step"},
        {"dt = 0.002\n", "different time steps. Their configurations can't"},
        {"rvdw = 0.7\nrcoulomb = 0.7\n", "different cut-offs"},
        {under(1), "different kinds of pressure coupling"}};
    for (const auto& [mdp, words] : faults) {
        add("b", "argon", at(310, 2) + mdp);
        expectRefusal({}, "b", words);
    }
    add("b", "water", at(310, 2));
    expectRefusal({}, "b", "this one has 648, and that in a has 216");
    add("b", "argon", at(300, 2));
    expectRefusal({}, "a", "nothing to exchange");

    add("b", "argon", at(320, 1));
    add("c", "argon", at(310, 3));
    expectRefusal({}, "a", "Give -multidir a c b");
    names = {"a", "c", "b"};
    EXPECT_THAT(run({"-replex", "10"}).err, HasSubstr("a: Warning: replicas with the same ld-seed"));
}

using ReplexOnEveryBackend = ProgramOnEveryBackend;

/// A GPU searches after an exchange without the host, while a run that is continued there can't.
TEST_P(ReplexOnEveryBackend, GoesOnFromAMeetingWithTheSameBits)
{
    for (const int n : {0, 1}) {
        std::filesystem::create_directory(folder / fmt::to_string(n));
        grompp(folder, "argon",
               {.mdp = fmt::format(
                    "integrator = sd\ntc-grps = System\ntau-t = 1\nref-t = {}\nld-seed = {}\nnstlog = 0\n"
                    "nstenergy = 0\nnsteps = 60\nnstxout = 60\n",
                    100 + n, n),
                .output = fmt::format("{}/topol.tpr", n)});
    }
    const Words flags{"mdrun", "-multidir", "0", "1", "-replex", "13"};
    ASSERT_TRUE(succeeded(run(flags + Words{"-deffnm", "whole", "-s", "topol"})));
    EXPECT_THAT(readFile(folder / "0/whole.log"), HasSubstr("Repl ex  0 x  1"));
    EXPECT_THAT(run(flags + Words{"-maxh", "1e-9"}).err, HasSubstr("Stopped by -maxh at step 14."));
    ASSERT_TRUE(succeeded(run(flags + Words{"-cpi"})));
    EXPECT_TRUE(readFile(folder / "1/whole.trr") == readFile(folder / "1/traj.trr"));
}

ON_EVERY_BACKEND(ReplexOnEveryBackend);

} // namespace
} // namespace quadrille::test

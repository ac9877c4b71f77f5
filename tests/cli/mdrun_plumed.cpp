// `mdrun -plumed`, with the kernel that PLUMED_KERNEL names. admin/test installs one.
#include "cli/folders.h"
#include "cli/results.h"
#include "core/units.h"

#include <csignal>

namespace quadrille::test {
namespace {

using testing::DoubleNear, testing::ElementsAre, testing::Pointwise;

const std::string distance = "d: DISTANCE ATOMS=1,2\n";
const std::string restraint = distance + "r: RESTRAINT ARG=d AT=0.6 KAPPA=2000\n";
const std::string warm = "tcoupl = v-rescale\ntc-grps = System\ntau-t = 0.1\nnsttcouple = 10\nref-t = 90\n";

std::string metadynamics(const std::string& more = "")
{
    return distance + "m: METAD ARG=d SIGMA=0.05 HEIGHT=1 PACE=10 " + more +
           "\nPRINT ARG=d,m.bias STRIDE=5 FILE=COLVAR\n";
}

bool lacksKernel()
{
    return std::getenv("PLUMED_KERNEL") == nullptr;
}

/// Of a file that PLUMED has written.
std::vector<double> columnOf(const std::filesystem::path& path, int column)
{
    std::istringstream lines(readFile(path));
    std::vector<double> values;
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with('#')) continue;
        std::istringstream row(line);
        double value = 0;
        for (int n = 0; n <= column; ++n)
            row >> value;
        values.push_back(value);
    }
    return values;
}

/// The steps of its rows, at 1 fs each.
std::vector<int> stepsOf(const std::filesystem::path& path)
{
    std::vector<int> steps;
    for (const double time : columnOf(path, 0))
        steps.push_back(static_cast<int>(std::lround(1000 * time)));
    return steps;
}

std::vector<int> every(int interval, int first, int last)
{
    std::vector<int> steps;
    for (int step = first; step <= last; step += interval)
        steps.push_back(step);
    return steps;
}

class PlumedForces : public ProgramOnEveryBackend {
protected:
    void SetUp() override
    {
        if (lacksKernel()) GTEST_SKIP() << "PLUMED_KERNEL is not set.";
        ProgramOnEveryBackend::SetUp();
    }

    /// The bias is `restraint` plus this fraction of the potential energy.
    void expectBias(const std::string& script, double fraction)
    {
        grompp(folder, "argon", {.mdp = "nsteps = 0\nnstxout = 1\nnstfout = 1\nDispCorr = EnerPres\n"});
        writeFile(folder / "plumed.dat", script);
        ASSERT_TRUE(succeeded(run({"mdrun", "-s", "topol", "-deffnm", "plain"})));
        ASSERT_TRUE(succeeded(run({"mdrun", "-plumed"})));

        const std::vector<Vec3> x = dumpedVectors(folder, "plain.trr", "x");
        const Vec3 apart = x.at(1) - x.at(0);
        const double stretch = norm(apart) - 0.6;
        const Vec3 pull = 2000 * stretch / norm(apart) * apart;
        std::vector<Vec3> expected = dumpedVectors(folder, "plain.trr", "f");
        for (Vec3& force : expected)
            force = (1 + fraction) * force;
        expected[0] += pull;
        expected[1] -= pull;
        EXPECT_LT(relativeError(dumpedVectors(folder, "traj.trr", "f"), expected), 2e-5);

        const auto plain = [&](const char* term) { return energyTerm(folder, "plain.edr", term).at(0); };
        const auto biased = [&](const char* term) { return energyTerm(folder, "ener.edr", term).at(0); };
        const double bias = 1000 * stretch * stretch + fraction * plain("Potential");
        EXPECT_NEAR(biased("PLUMED"), bias, 2e-3);
        EXPECT_NEAR(biased("Potential"), plain("Potential") + bias, 2e-3);
        EXPECT_NEAR(biased("Vir-XX"), (1 + fraction) * plain("Vir-XX") + apart.x * pull.x / 2, 5e-3);
        EXPECT_NEAR(biased("Vir-XY"), (1 + fraction) * plain("Vir-XY") + apart.x * pull.y / 2, 5e-3);
    }
};
ON_EVERY_BACKEND(PlumedForces);

TEST_P(PlumedForces, AreThoseOfARestraintInAnyUnits)
{
    expectBias("UNITS LENGTH=A ENERGY=kcal/mol\n" + distance +
                   fmt::format("RESTRAINT ARG=d AT=6 KAPPA={}\n", 20 / 4.184),
               0);
}

TEST_P(PlumedForces, ScaleTheOthersForABiasOnTheEnergy)
{
    expectBias(restraint + "e: ENERGY\nRESTRAINT ARG=e AT=0 SLOPE=0.25\n", 0.25);
}

class Plumed : public CpuProgram {
protected:
    void SetUp() override
    {
        if (lacksKernel()) GTEST_SKIP() << "PLUMED_KERNEL is not set.";
    }

    CommandResult run(const std::string& script, const Words& flags = {}, int rankCount = 1)
    {
        writeFile(folder / "plumed.dat", script);
        return mdrun(Words{"-plumed", "plumed.dat", "-ntomp", "1", "-pin", "off"} + flags, {}, rankCount);
    }

    CommandResult mdrun(const Words& flags, const Words& variables = {}, int rankCount = 1)
    {
        return runCommand(folder, onRanks(rankCount) + Words{"env"} + variables +
                                      Words{programPath(), "mdrun", "-nb", "cpu"} + flags);
    }
};

TEST_F(Plumed, GetsTheMassesChargesAndTemperatureAndWritesToTheLog)
{
    grompp(folder, "water", {.mdp = warm});
    ASSERT_TRUE(succeeded(run(metadynamics("BIASFACTOR=2") + "DUMPMASSCHARGE ATOMS=1,2 FILE=atoms\n")));
    EXPECT_THAT(columnOf(folder / "atoms", 1), ElementsAre(DoubleNear(16, 0.01), DoubleNear(1.008, 0.001)));
    const std::vector<double> charges = columnOf(folder / "atoms", 2);
    EXPECT_LT(charges.at(0), -0.8);
    EXPECT_NEAR(charges.at(0) + 2 * charges.at(1), 0, 1e-5);
    // A tempered hill falls with the bias, and is written times the factor 2 / (2 - 1).
    const double bias = columnOf(folder / "COLVAR", 2).at(4);
    EXPECT_NEAR(columnOf(folder / "HILLS", 3).at(1), 2 * std::exp(-bias / (boltzmann * 90)), 1e-4);
    EXPECT_THAT(readFile(folder / "md.log"),
                AllOf(HasSubstr("PLUMED: Action METAD"), HasSubstr("PLUMED: 4 Calculating")));
}

TEST_F(Plumed, SeesTheBoxAndTheEnergyOfStepsThatNeedNoAtom)
{
    const std::string mdp =
        warm + "pcoupl = berendsen\ntau-p = 1\nnstpcouple = 4\ncompressibility = 1e-3\nref-p = 500\n";
    grompp(folder, "argon", {.mdp = mdp + "nstcalcenergy = 1\nnstenergy = 1\n", .output = "each.tpr"});
    ASSERT_TRUE(succeeded(mdrun({"-deffnm", "each", "-nt", "1"})));
    grompp(folder, "argon", {.mdp = mdp});
    for (const auto& [action, term] : {std::pair{"VOLUME", "Volume"}, {"ENERGY", "Potential"}}) {
        ASSERT_TRUE(succeeded(run(fmt::format("v: {}\nPRINT ARG=v FILE=COLVAR\n", action))));
        const std::vector<double> expected = energyTerm(folder, "each.edr", term);
        EXPECT_THAT(columnOf(folder / "COLVAR", 1),
                    Pointwise(DoubleNear(1e-6 * std::abs(expected[0])), expected));
    }
}

TEST_F(Plumed, CountsNoSampleTwiceAfterARunHasGonePastItsCheckpoint)
{
    grompp(folder, "argon", {.mdp = "nsteps = 100\n"});
    ASSERT_TRUE(succeeded(run(metadynamics(), {"-nsteps", "40"})));
    std::filesystem::copy(folder / "state.cpt", folder / "early.cpt");
    ASSERT_TRUE(succeeded(run(metadynamics(), {"-cpi", "-nsteps", "35"})));
    const std::vector<double> biases = columnOf(folder / "COLVAR", 2);
    writeFile(folder / "COLVAR", readFile(folder / "COLVAR") + " 0.08");
    ASSERT_TRUE(succeeded(run(metadynamics(), {"-cpi", "early"})));
    EXPECT_EQ(stepsOf(folder / "HILLS"), every(10, 10, 100));
    EXPECT_EQ(stepsOf(folder / "COLVAR"), every(5, 0, 100));
    EXPECT_EQ(columnOf(folder / "COLVAR", 2).at(15), biases.at(15));

    const std::vector<double> continued = columnOf(folder / "COLVAR", 2);
    ASSERT_TRUE(succeeded(run(metadynamics())));
    EXPECT_THAT(continued, Pointwise(DoubleNear(1e-4), columnOf(folder / "COLVAR", 2)));
}

TEST_F(Plumed, WarnsOfAFileThatHasBeenRewrittenSinceTheCheckpoint)
{
    grompp(folder, "argon", {.mdp = "nsteps = 60\n"});
    const std::string script = metadynamics("GRID_MIN=0 GRID_MAX=1 GRID_WFILE=grid GRID_WSTRIDE=50");
    ASSERT_TRUE(succeeded(run(script, {"-nsteps", "20"})));
    EXPECT_THAT(readFile(folder / "grid"), HasSubstr("m.bias")) << "PLUMED was not told of the checkpoint";
    std::filesystem::copy(folder / "state.cpt", folder / "early.cpt");
    EXPECT_THAT(run(script, {"-cpi"}).err, Not(HasSubstr("Warning")));
    EXPECT_THAT(run(script, {"-cpi", "early"}).err, HasSubstr("back to the checkpoint: grid. "));
}

TEST_F(Plumed, GoesOnFromACheckpointOfGromacs)
{
    grompp(folder, "argon");
    gmx(folder, {"mdrun", "-nt", "1", "-nsteps", "10"});
    const CommandResult result = run(restraint, {"-cpi"});
    ASSERT_TRUE(succeeded(result));
    EXPECT_THAT(result.err, HasSubstr("was begun without the term PLUMED"));
    EXPECT_EQ(energyTerm(folder, "ener.edr", "Potential").size(), 3);
}

TEST_F(Plumed, KeepsTheBitsOnAnyRanksAndAcrossARestart)
{
    grompp(folder, "mixture", {.mdp = "nsteps = 30\nnstxout = 30\nnstfout = 30\n"});
    const std::string script =
        "c: COM ATOMS=1-20\nd: DISTANCE ATOMS=c,300\nRESTRAINT ARG=d AT=0 KAPPA=500\n"
        "e: ENERGY\nRESTRAINT ARG=e AT=0 SLOPE=0.1 STRIDE=3\nPRINT ARG=d FMT=%.15g FILE=COLVAR\n";
    ASSERT_TRUE(succeeded(run(script, {"-reprod"})));
    const std::string frames = readFile(folder / "traj.trr"), rows = readFile(folder / "COLVAR");
    for (const int rankCount : oneRankAnd({3})) {
        ASSERT_TRUE(succeeded(run(script, {"-reprod", "-nsteps", "13"}, rankCount)));
        ASSERT_TRUE(succeeded(run(script, {"-reprod", "-cpi"}, rankCount)));
        EXPECT_TRUE(readFile(folder / "traj.trr") == frames);
        EXPECT_EQ(readFile(folder / "COLVAR"), rows);
    }
}

TEST_F(Plumed, StopsTheRunWhenItHasCommitted)
{
    grompp(folder, "argon", {.mdp = "nsteps = 1000\n"});
    for (const int rankCount : oneRankAnd({2})) {
        const CommandResult result =
            run("t: TIME\nd: DISTANCE ATOMS=1,2\nCOMMITTOR ARG=t,d STRIDE=7 BASIN_LL1=0.03,0 BASIN_UL1=9,9\n",
                {}, rankCount);
        EXPECT_TRUE(succeeded(result));
        EXPECT_THAT(result.err, HasSubstr("Stopped by PLUMED at step 36."));
    }
}

TEST_F(Plumed, ActsInRerunsAndMinimisations)
{
    const std::string script = restraint + "PRINT ARG=d,r.bias STRIDE=10 FILE=COLVAR\n";
    grompp(folder, "argon", {.mdp = "nstxout = 10\n"});
    ASSERT_TRUE(succeeded(run(script)));
    const std::string rows = readFile(folder / "COLVAR");
    ASSERT_TRUE(succeeded(run(script, {"-rerun", "traj.trr", "-s", "topol", "-deffnm", "again"})));
    EXPECT_EQ(readFile(folder / "COLVAR"), rows);
    EXPECT_THAT(energyTerm(folder, "again.edr", "PLUMED"),
                Pointwise(DoubleNear(1e-4), columnOf(folder / "COLVAR", 2)));

    grompp(folder, "argon", {.mdp = "integrator = steep\nnsteps = 100\n"});
    ASSERT_TRUE(succeeded(run(script)));
    EXPECT_NEAR(columnOf(folder / "COLVAR", 1).back(), 0.6, 0.03);
}

TEST_F(Plumed, ReadsItsInputHoweverThatWasSaved)
{
    grompp(folder, "argon");
    ASSERT_TRUE(succeeded(run(restraint + "PRINT ARG=d,r.bias FILE=COLVAR\n")));
    const std::string rows = readFile(folder / "COLVAR");
    writeFile(folder / "more.dat", "\xef\xbb\xbf"
                                   "d: DISTANCE\tATOMS={1 2} # the first two\rENDPLUMED\rnotes");
    ASSERT_TRUE(
        succeeded(run("\xef\xbb\xbfINCLUDE FILE=more.dat\r\n\r\nRESTRAINT ...\r\n  LABEL=r ARG=d # {\r\n"
                      "  AT=0.6 KAPPA=2000\r\n... RESTRAINT\r\nPRINT ARG=d,r.bias FILE=COLVAR")));
    EXPECT_EQ(readFile(folder / "COLVAR"), rows);
    const CommandResult empty = run("");
    EXPECT_TRUE(succeeded(empty));
    EXPECT_THAT(empty.err, HasSubstr("has no actions"));
}

TEST_F(Plumed, NamesTheCauseOfABadInput)
{
    grompp(folder, "argon");
    EXPECT_TRUE(refused(mdrun({"-plumed", "absent"}), "absent.dat: "));
    const auto expectRefused = [&](const std::string& script, const std::string& words, int rankCount = 1) {
        const CommandResult result = run(script, {}, rankCount);
        EXPECT_TRUE(refused(result, words));
        EXPECT_THAT(result.err, Not(HasSubstr("PLMD::")));
    };
    for (const int rankCount : oneRankAnd({2}))
        expectRefused(distance + "\nRESTRANT ARG=d", "plumed.dat, line 3: PLUMED refuses this action.",
                      rankCount);
    expectRefused(distance + "RESTRAINT ARG=e AT=1", "cannot find action named e");
    expectRefused("d: DISTANCE ATOMS=1,217", "plumed.dat, line 1");
    expectRefused("d: DISTANCE ATOMS={1,2", "plumed.dat, line 1: Its braces don't match.");
    expectRefused(distance + "PRINT ...\nARG=d", "The action of line 2 goes on after three dots");
    expectRefused(metadynamics("FILE=absent/HILLS"), "plumed.dat, line 2: There is no folder absent.");
    expectRefused("INCLUDE FILE=plumed.dat", "Does a file include itself?");
    expectRefused({"\xff\xfe"
                   "d\0:\0",
                   6},
                  "plumed.dat: It is not plain text.");
    EXPECT_FALSE(std::filesystem::exists(folder / "md.log"));

    expectRefused(metadynamics("GRID_MIN=1 GRID_MAX=2"), "PLUMED failed at step 0.");
    expectRefused(distance + "f: CUSTOM ARG=d FUNC=sqrt(-x) PERIODIC=NO\nBIASVALUE ARG=f",
                  "At step 0, PLUMED gives atom 1");
}

TEST_F(Plumed, SaysWhatToInstall)
{
    grompp(folder, "argon");
    writeFile(folder / "plumed.dat", restraint);
    for (const auto& [kernel, cause] : {std::pair{"", "PLUMED_KERNEL is not set"},
                                        {"./absent.so", "./absent.so, which can't be loaded"},
                                        {"libm.so.6", "which is not PLUMED's kernel"}}) {
        const CommandResult result = mdrun({"-plumed"}, {std::string("PLUMED_KERNEL=") + kernel});
        EXPECT_TRUE(refused(result, cause));
        EXPECT_THAT(result.err, HasSubstr("conda install -c conda-forge plumed"));
    }
}

class PlumedSet : public Folders {
protected:
    void SetUp() override
    {
        if (lacksKernel()) GTEST_SKIP() << "PLUMED_KERNEL is not set.";
    }

    void addTwo(const std::string& mdp = "")
    {
        add("a", "argon", warm + "gen-vel = yes\ngen-seed = 1\n" + mdp);
        add("b", "argon", warm + "gen-vel = yes\ngen-seed = 2\nld-seed = 2\n" + mdp);
    }

    CommandResult runWith(const std::string& script, const Words& flags = {}, int rankCount = 1)
    {
        writeFile(folder / "plumed.dat", script);
        return run(Words{"-plumed", "../plumed.dat", "-ntomp", "1"} + flags, rankCount);
    }
};

TEST_F(PlumedSet, GivesEachFolderItsOwnInputValuesAndFiles)
{
    addTwo();
    const auto script = [](const std::string& at) {
        return distance + "r: RESTRAINT ARG=d SLOPE=1 AT=" + at + "\nPRINT ARG=d,r.bias FILE=COLVAR\n";
    };
    const auto expectCentres = [&](double first, double second) {
        for (const auto& [name, centre] : {std::pair{"a/COLVAR.0", first}, {"b/COLVAR.1", second}})
            EXPECT_NEAR(columnOf(folder / name, 1).at(20) - columnOf(folder / name, 2).at(20), centre, 1e-5);
    };
    ASSERT_TRUE(succeeded(runWith(script("@replicas:{0.1 0.2}"))));
    expectCentres(0.1, 0.2);

    writeFile(folder / "a/plumed.dat", script("0.3"));
    writeFile(folder / "b/plumed.1.dat", script("0.4"));
    variables = {"LD_PRELOAD=" TEST_NO_UNSHARE};
    ASSERT_TRUE(succeeded(run({"-plumed"})));
    expectCentres(0.3, 0.4);

    EXPECT_THAT(runWith(script("@replicas:0.1")).err,
                HasSubstr("b: Error: ../plumed.dat, line 2: AT=@replicas:0.1 has 1 values"));
}

TEST_F(PlumedSet, LosesAndRepeatsNoHillWhenItIsKilled)
{
    addTwo("nsteps = -1\n");
    writeFile(folder / "plumed.dat", metadynamics());
    const Words flags{"-plumed", "../plumed.dat", "-ntomp", "1", "-cpi"};
    const CommandResult killed = runUntil("[ -e a/state_prev.cpt -a -e b/state_prev.cpt ]", "kill -KILL $pid",
                                          flags + Words{"-cpt", "0.001"});
    ASSERT_EQ(killed.status, 128 + SIGKILL);
    ASSERT_TRUE(succeeded(run(flags + Words{"-nsteps", "50"})));
    for (const auto& [hills, rows] : {std::pair{"a/HILLS.0", "a/COLVAR.0"}, {"b/HILLS.1", "b/COLVAR.1"}}) {
        const int last = stepsOf(folder / rows).back();
        EXPECT_EQ(stepsOf(folder / rows), every(5, 0, last));
        EXPECT_EQ(stepsOf(folder / hills), every(10, 10, last));
    }
}

TEST_F(PlumedSet, SharesHillsThroughFilesThatItNeverCuts)
{
    addTwo();
    const std::string walkers = "WALKERS_N=2 WALKERS_ID=@replicas:0,1 WALKERS_RSTRIDE=5";
    EXPECT_THAT(runWith(metadynamics(walkers)).err,
                HasSubstr("line 2: Under -multidir, this walker would keep its hills"));

    const std::string script = metadynamics(walkers + " WALKERS_DIR=..");
    ASSERT_TRUE(succeeded(runWith(script)));
    std::filesystem::copy(folder / "b/state.cpt", folder / "b/early.cpt");
    ASSERT_TRUE(succeeded(runWith(script, {"-cpi", "-nsteps", "10"})));
    // The atoms have hardly moved, so each of the four hills adds nearly its height. The other walker may be
    // ahead, with a fifth.
    EXPECT_THAT(columnOf(folder / "a/COLVAR.0", 2).at(5), AllOf(testing::Gt(3.7), testing::Lt(5)));

    std::filesystem::copy(folder / "a/state.cpt", folder / "a/early.cpt");
    ASSERT_TRUE(succeeded(runWith(script, {"-cpi", "early", "-nsteps", "5"})));
    EXPECT_EQ(stepsOf(folder / "HILLS.1"), every(10, 10, 30));
}

TEST_F(PlumedSet, SharesHillsByMpiOrSaysWhyNot)
{
    addTwo();
    const std::string script = metadynamics("WALKERS_MPI FILE=../HILLS");
    EXPECT_THAT(runWith(script).err, AllOf(HasSubstr("line 2: WALKERS_MPI joins the simulations by MPI"),
                                           HasSubstr("mpirun -np 2"), HasSubstr("WALKERS_DIR")));
    if (std::string_view(TEST_MPIRUN).empty()) return;
    const CommandResult result = runWith(script, {}, 3);
    if (result.err.find("was not built with the MPI that Quadrille uses") != std::string::npos)
        GTEST_SKIP() << "PLUMED_KERNEL is for another MPI.";
    ASSERT_TRUE(succeeded(result));
    for (const std::string& name : names)
        std::filesystem::copy(folder / name / "state.cpt", folder / name / "early.cpt");
    ASSERT_TRUE(succeeded(runWith(script, {"-cpi", "-nsteps", "20"}, 2)));
    ASSERT_TRUE(succeeded(runWith(script, {"-cpi", "early", "-nsteps", "10"}, 2)));
    EXPECT_THAT(stepsOf(folder / "HILLS"), ElementsAre(10, 10, 20, 20, 30, 30));
    EXPECT_NEAR(columnOf(folder / "b/COLVAR.1", 2).at(5), 4, 0.3);

    // Neither a stop nor a failure leaves the other waiting.
    const std::string stop = "COMMITTOR ARG=d STRIDE=10 BASIN_LL1=@replicas:0,8 BASIN_UL1=9\n";
    EXPECT_THAT(runWith(script + stop, {"-nsteps", "5000"}, 2).err,
                HasSubstr("b: Stopped by PLUMED at step 1000."));
    const CommandResult failed = runWith(script + "PRINT ARG=@replicas:d,absent\n", {}, 2);
    EXPECT_NE(failed.status, 0);
    EXPECT_THAT(failed.err, HasSubstr("b: ../plumed.dat, line 4: PLUMED refuses"));
    add("b", "argon", "nsteps = 30\n");
    EXPECT_THAT(runWith(script, {}, 2).err, HasSubstr("and end at the same step"));
}

TEST_F(PlumedSet, WeighsEachBiasOnBothConfigurationsOfAnExchange)
{
    // The partners are evaluated once the step of the attempt has moved them, so their frames are of the
    // next.
    addTwo("nsteps = 11\n");
    const std::string script =
        distance + "RESTRAINT ARG=d AT=@replicas:0.2,0.7 KAPPA=50000\nPRINT ARG=d FMT=%.9f FILE=COLVAR\n";
    for (const int rankCount : oneRankAnd({4})) {
        ASSERT_TRUE(succeeded(runWith(script, {"-replex", "10"}, rankCount)));
        ASSERT_THAT(logOf("a"), HasSubstr("Repl ex  0    1"));
        const double a = columnOf(folder / "a/COLVAR.0", 1).at(11),
                     b = columnOf(folder / "b/COLVAR.1", 1).at(11);
        const double expected = 50000 * (0.7 - 0.2) * (b - a) / (boltzmann * 90);
        EXPECT_NEAR(numberAfter(logOf("a"), "dE_term ="), expected, 1e-3 * expected);
        EXPECT_EQ(stepsOf(folder / "a/COLVAR.0"), every(1, 0, 11));
    }
    EXPECT_THAT(
        runWith("c: COORDINATION GROUPA=1-9 R_0=0.3 NLIST NL_CUTOFF=1 NL_STRIDE=5", {"-replex", "10"}).err,
        HasSubstr("line 1: With -replex, PLUMED can't be told"));
}

} // namespace
} // namespace quadrille::test

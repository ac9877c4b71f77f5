// The files of free-energy runs, with GROMACS and its tools on the other side.
#include "cli/program.h"
#include "cli/results.h"

#include <gmock/gmock.h>

namespace quadrille::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

/// A chain is decoupled. No interval of the energy file divides a pair search's.
const std::string window = R"(
    define = -DNO_ONE_ATOM_SITE
    free-energy = yes
    couple-moltype = chain
    couple-lambda1 = none
    fep-lambdas = 0 0.125 0.5 1
    coul-lambdas = 0 0.5 1 1
    vdw-lambdas = 0 0 0.25 1
    init-lambda-state = 1
    sc-alpha = 0.5
    dhdl-print-energy = total
    nstcalcenergy = 3
    nstcomm = 3
    nstdhdl = 3
    nstenergy = 27
    nstxout = 9
    nsteps = 30
    tcoupl = berendsen
    tc-grps = System
    tau-t = 1
    ref-t = 300
    nsttcouple = 3
    pcoupl = berendsen
    ref-p = 50
    compressibility = 4e-5
    nstpcouple = 3
)";
const std::string windowInBlocks = window + "separate-dhdl-file = no\n";

/// An .xvg file without its comments.
struct Plot {
    std::string heading;
    std::vector<double> numbers;

    explicit Plot(const fs::path& path)
    {
        std::istringstream lines(readFile(path));
        for (std::string line; std::getline(lines, line);) {
            if (line.starts_with('@')) heading += line + '\n';
            std::istringstream row(line);
            for (double number = 0; row >> number;)
                numbers.push_back(number);
        }
    }
};

class FreeEnergyFiles : public CpuProgram {
protected:
    void runOurs(const Words& flags)
    {
        ASSERT_TRUE(succeeded(mdrun(Words{"-s", "topol", "-nt", "1"} + flags)));
    }
    void runTheirs(const Words& flags)
    {
        gmx(folder, Words{"mdrun", "-s", "topol", "-nt", "1", "-nb", "cpu"} + flags);
    }

    /// Of NAME.xvg, which is made from the blocks of NAME.edr if the run wrote none.
    Plot samplesOf(const std::string& name)
    {
        if (!fs::exists(folder / (name + ".xvg"))) gmx(folder, {"energy", "-f", name, "-odh", name});
        return Plot(folder / (name + ".xvg"));
    }

    static void expectSame(const Plot& ours, const Plot& theirs)
    {
        EXPECT_EQ(ours.heading, theirs.heading);
        EXPECT_FALSE(ours.numbers.empty());
        EXPECT_THAT(ours.numbers, testing::Pointwise(testing::DoubleNear(0.2), theirs.numbers));
    }

    void removeOutputs()
    {
        for (const auto& [name, bytes] : contents())
            if (name != "topol.tpr") fs::remove(folder / name);
    }
};

TEST_F(FreeEnergyFiles, AreGromacss)
{
    for (const std::string& mdp : {window, windowInBlocks, window + "delta-lambda = 0.004\n"}) {
        SCOPED_TRACE(mdp);
        grompp(folder, "mixture", {.mdp = mdp});
        runTheirs({"-deffnm", "ref"});
        runOurs({"-deffnm", "out"});
        EXPECT_EQ(fs::exists(folder / "out.xvg"), fs::exists(folder / "ref.xvg"));
        expectSame(samplesOf("out"), samplesOf("ref"));

        const auto linesWith = [](const std::string& words, const std::string& text) {
            std::vector<std::string> found;
            std::istringstream lines(text);
            for (std::string line; std::getline(lines, line);)
                if (line.find(words) != std::string::npos) found.push_back(line);
            EXPECT_FALSE(found.empty()) << words;
            return found;
        };
        const auto records = [&](const std::string& name) {
            return std::array{
                linesWith("vector of lambda", readFile(folder / (name + ".log"))),
                linesWith("lambda=", gmx(folder, {"dump", "-f", name + ".trr"}).out),
                linesWith("/dl                ", gmx(folder, {"dump", "-e", name + ".edr"}).out)};
        };
        EXPECT_EQ(records("out"), records("ref"));
        removeOutputs();
    }
}

TEST_F(FreeEnergyFiles, GiveGmxBarTheSameInEveryForm)
{
    const auto estimate = [&](const std::string& mdp, const std::string& flag, const std::string& stem) {
        Words bar{"bar", "-nbmin", "2", "-nbmax", "2", "-prec", "4", flag};
        for (const std::string state : {"0", "1"}) {
            grompp(folder, "mixture",
                   {.mdp = fmt::format("{}nstenergy = 9\ninit-lambda-state = {}", mdp, state)});
            runOurs({"-e", "ener" + state, "-dhdl", "dhdl" + state});
            bar.push_back(stem + state);
        }
        const std::string table = gmx(folder, bar).out;
        return numberAfter(table.substr(table.find("\ntotal")), "DG");
    };
    const double expected = estimate(window, "-f", "dhdl");
    EXPECT_GT(std::abs(expected), 1);
    EXPECT_NEAR(estimate(windowInBlocks, "-g", "ener"), expected, 1e-3);
    EXPECT_NEAR(estimate(windowInBlocks + "dh-hist-size = 20000\ndh-hist-spacing = 0.01\n", "-g", "ener"),
                expected, 0.01);
}

TEST_F(FreeEnergyFiles, OfAChainOfJobsAreThoseOfOneRun)
{
    for (const std::string& mdp :
         {window + "delta-lambda = 0.001\n", windowInBlocks, windowInBlocks + "dh-hist-size = 9\n"}) {
        SCOPED_TRACE(mdp);
        grompp(folder, "mixture", {.mdp = mdp + "nsteps = 100\n"});
        runOurs({"-deffnm", "whole"});
        int jobCount = 0;
        for (; !fs::exists(folder / "chain.gro") && !HasFailure(); ++jobCount)
            runOurs({"-deffnm", "chain", "-cpi", "-maxh", "1e-12"});
        EXPECT_GT(jobCount, 1);
        auto files = contents();
        for (const std::string extension : {".xvg", ".edr", ".trr"})
            EXPECT_TRUE(files["chain" + extension] == files["whole" + extension]) << extension;
        removeOutputs();
    }
}

using FreeEnergyRestarts = ProgramOnEveryBackend;
ON_EVERY_BACKEND(FreeEnergyRestarts);

/// A GPU runs past a step that has no other output, even if it is the first after a checkpoint.
TEST_P(FreeEnergyRestarts, SampleTheStepOfTheCheckpoint)
{
    grompp(folder, "mixture", {.mdp = window});
    ASSERT_TRUE(succeeded(run({"mdrun", "-nsteps", "6"})));
    ASSERT_TRUE(succeeded(run({"mdrun", "-cpi"})));
    EXPECT_EQ(Plot(folder / "dhdl.xvg").numbers.size(), 11U * 9);
    EXPECT_THAT(readFile(folder / "md.log"), HasSubstr("Statistics over 31 steps using 11 frames"));
}

TEST_F(FreeEnergyFiles, InPartsLoseNoSampleAndRepeatNoEarlierOne)
{
    grompp(folder, "mixture", {.mdp = windowInBlocks + "nsteps = 100\nnstenergy = 300\n"});
    runOurs({"-deffnm", "whole"});
    runOurs({"-deffnm", "chain", "-maxh", "1e-12"});
    runOurs({"-deffnm", "chain", "-cpi", "-noappend"});
    std::vector<double> joined = samplesOf("chain").numbers;
    const std::vector<double> second = samplesOf("chain.part0002").numbers;
    joined.insert(joined.end(), second.begin(), second.end());
    EXPECT_EQ(joined, samplesOf("whole").numbers);

    runOurs({"-deffnm", "chain", "-cpi", "-nsteps", "5"});
    EXPECT_DOUBLE_EQ(samplesOf("chain.part0003").numbers.at(0), 0.102);
}

TEST_F(FreeEnergyFiles, PassBetweenGromacsAndUs)
{
    for (const std::string& mdp : {window + "delta-lambda = 0.004\n", windowInBlocks}) {
        SCOPED_TRACE(mdp);
        grompp(folder, "mixture", {.mdp = mdp});
        runTheirs({"-deffnm", "whole"});
        runTheirs({"-deffnm", "theirs", "-nsteps", "20"});
        runOurs({"-deffnm", "theirs", "-cpi", "-append"});
        expectSame(samplesOf("theirs"), samplesOf("whole"));

        // GROMACS 2022 loses the samples that wait for a frame, from its own checkpoints too.
        runTheirs({"-deffnm", "ref", "-nsteps", "20"});
        runOurs({"-deffnm", "ours", "-nsteps", "20"});
        for (const char* name : {"ref", "ours"})
            runTheirs({"-deffnm", name, "-cpi", "-append"});
        expectSame(samplesOf("ours"), samplesOf("ref"));
        removeOutputs();
    }
}

TEST_F(FreeEnergyFiles, AreNotContinuedWithOtherLambdasOrColumns)
{
    const auto expectRefusalOf = [&](const std::string& mdp, const std::string& words) {
        grompp(folder, "mixture", {.mdp = mdp});
        expectRefusal({"-cpi"}, words);
    };
    grompp(folder, "mixture", {.mdp = window});
    runOurs({"-nsteps", "5"});
    expectRefusalOf(window + "init-lambda-state = 2", "It is for init-lambda-state = 1");
    expectRefusalOf(window + "couple-lambda1 = q", "It is for another system");
    expectRefusalOf(window + "calc-lambda-neighbors = -1", "Can't append to dhdl.xvg");
    expectRefusalOf(windowInBlocks, "Can't append to ener.edr");
}

TEST_F(FreeEnergyFiles, CannotShareANameWithTheField)
{
    grompp(folder, "mixture", {.mdp = window + "electric-field-x = 1 0 0 0"});
    expectRefusal({"-s", "topol", "-deffnm", "out", "-field"}, "out.xvg is the same file as the output");
}

TEST_F(FreeEnergyFiles, OfARerunHaveEveryFrame)
{
    grompp(folder, "mixture", {.mdp = window + "nstxout = 7\ndhdl-print-energy = potential"});
    runTheirs({"-deffnm", "source"});
    gmx(folder, {"trjconv", "-f", "source.trr", "-o", "source.xtc"});
    runTheirs({"-deffnm", "ref", "-rerun", "source.xtc"});
    // No frame has a kinetic energy, so the potential stands in for the total.
    grompp(folder, "mixture", {.mdp = window});
    runOurs({"-deffnm", "out", "-rerun", "source.xtc"});
    Plot ours = samplesOf("out");
    ASSERT_EQ(ours.numbers.size(), 5U * 9);
    EXPECT_NEAR(ours.numbers[8], samplesOf("source").numbers.at(8), 1e-4);
    // GROMACS's reruns have the legend of pV, but not its column.
    for (int row = 5; row > 0; --row)
        ours.numbers.erase(ours.numbers.begin() + (9 * row - 1));
    expectSame(ours, samplesOf("ref"));
}

TEST_F(FreeEnergyFiles, AreNotWrittenByAMinimisationOrWithoutAnInterval)
{
    for (const char* mdp : {"integrator = steep\nnsteps = 1", "nstdhdl = 0"}) {
        grompp(folder, "mixture", {.mdp = window + mdp});
        runOurs({});
        EXPECT_FALSE(fs::exists(folder / "dhdl.xvg")) << mdp;
    }
    grompp(folder, "mixture", {.mdp = window + "nstcalcenergy = 0"});
    expectRefusal({}, "nstdhdl = 3 must be a multiple of nstcalcenergy = 0");
}

TEST_F(FreeEnergyFiles, OfTheHydrationExampleCoverEveryState)
{
    const fs::path script = fs::canonical(dataFile("../../share/hydration/run.sh"));
    const Words command{"env", "MDRUN=" + programPath() + " mdrun -nb cpu -nt 2 -pin off -nsteps 100",
                        script};
    ASSERT_TRUE(succeeded(runCommand(folder, command + Words{"prepare"})));
    ASSERT_TRUE(succeeded(runCommand(folder, command + Words{"sample", "-dhdl", "samples"})));
    for (int state = 0; state < 13; ++state) {
        const Plot plot = samplesOf(fmt::format("lambda{:02}/samples", state));
        EXPECT_THAT(plot.heading, HasSubstr(fmt::format("state {}: (coul-lambda, vdw-lambda)", state)));
        ASSERT_EQ(plot.numbers.size(), 2U * (1 + 2 + 13 + 1));
        EXPECT_EQ(plot.numbers[3 + state], 0);
    }
    // Ethanol in water loses energy with its charges.
    EXPECT_GT(samplesOf("lambda00/samples").numbers.at(3 + 13 + 1 + 1), 0);
}

} // namespace
} // namespace quadrille::test

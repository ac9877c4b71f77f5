// mdrun -reprod writes the same files however a run is shared out, and wherever it is broken off.
#include "cli/program.h"
#include "cli/results.h"
#include "fileio/cpt.h"
#include "fileio/tpr.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <random>

namespace quadrille::test {
namespace {

namespace fs = std::filesystem;

constexpr bool hasMpi = sizeof(TEST_MPIRUN) > 1;

/// No interval divides another, so that restarts and searches fall at any phase of them.
const std::string outputs =
    "nstxout = 7\nnstvout = 7\nnstfout = 7\nnstxout-compressed = 11\nnstcalcenergy = 4\n"
    "nstenergy = 12\nnstlog = 0\nnstcomm = 8\ngen-vel = yes\ngen-seed = 1\n";

std::string coupled(const std::string& thermostat, const std::string& barostat)
{
    return fmt::format(
        "tcoupl = {}\ntc-grps = System\ntau-t = 0.2\nref-t = 300\nnsttcouple = 3\npcoupl = {}\n"
        "tau-p = 2\nref-p = 1\ncompressibility = 4.5e-5\nnstpcouple = 5\n",
        thermostat, barostat);
}

Words launcherFor(int rankCount)
{
    return rankCount > 1 ? Words{TEST_LAUNCHER, TEST_MPIRUN, std::to_string(rankCount)} : Words{};
}

void expectSameFiles(const ScratchFolder& folder, const std::string& name,
                     const std::string& reference = "whole",
                     const Words& extensions = {".trr", ".xtc", ".edr", ".gro"})
{
    for (const std::string& extension : extensions) {
        const std::string bytes = readFile(folder / (name + extension));
        EXPECT_TRUE(!bytes.empty() && bytes == readFile(folder / (reference + extension)))
            << name << extension;
    }
}

class Reproducible : public testing::Test {
protected:
    /// Runs topol.tpr into the files of this name.
    testing::AssertionResult run(const std::string& name, int rankCount, int threadCount,
                                 const Words& flags = {}, const Words& variables = {})
    {
        return succeeded(runCommand(
            folder, Words{"env", "GMX_DISABLE_GPU_DETECTION=1"} + variables + launcherFor(rankCount) +
                        Words{programPath(), "mdrun", "-reprod", "-s", "topol", "-deffnm", name, "-pin",
                              "off", "-ntomp", std::to_string(threadCount)} +
                        flags));
    }

    /// One rank will do for a build without MPI, as the test is then of threads and restarts.
    static int several(int rankCount) { return hasMpi ? rankCount : 1; }

    ScratchFolder folder;
};

/// It passes step 1000, at which atoms are wrapped into the box.
const std::string constantPressure = outputs + coupled("v-rescale", "c-rescale") +
                                     "coulombtype = pme\ndt = 0.002\ninit-step = 700\nnsteps = 500\n";

TEST_F(Reproducible, OnAnyThreadsAndAcrossARestart)
{
    grompp(folder, "mixture", {.mdp = constantPressure});
    ASSERT_TRUE(run("whole", 1, 1));
    for (const int threadCount : {2, 3}) {
        ASSERT_TRUE(run("threads", 1, threadCount));
        expectSameFiles(folder, "threads");
    }
    ASSERT_TRUE(run("chain", 1, 1, {"-nsteps", "137"}));
    ASSERT_TRUE(run("chain", 1, 1, {"-cpi"}));
    expectSameFiles(folder, "chain");
}

TEST_F(Reproducible, OnAnyRanks)
{
    if (!hasMpi) GTEST_SKIP() << "built without MPI";
    grompp(folder, "mixture", {.mdp = constantPressure});
    ASSERT_TRUE(run("whole", 1, 1));
    for (const int rankCount : {2, 5}) {
        ASSERT_TRUE(run("ranks", rankCount, 1, {"-dlb", rankCount == 2 ? "no" : "yes"}));
        expectSameFiles(folder, "ranks");
    }
}

TEST_F(Reproducible, WhileAtomsMigrateAndBoundariesMove)
{
    if (!hasMpi) GTEST_SKIP() << "built without MPI";
    // It is hot, so that atoms stray, and passes step 1000, from which the boundaries may move. Its networks
    // are longer than LINCS can see in a step.
    grompp(folder, "mixture",
           {.mdp = outputs + coupled("no", "no") +
                   "integrator = sd\nref-t = 800\ndt = 0.002\nnsteps = 1300\n"
                   "constraints = all-bonds\nlincs-order = 2\n"});
    ASSERT_TRUE(run("whole", 1, 1));
    ASSERT_TRUE(run("ranks", 4, 1, {"-dd", "2", "1", "2"}));
    EXPECT_GT(numberAfter(readFile(folder / "ranks.log"), "Migrations:"), 0);
    expectSameFiles(folder, "ranks");
}

TEST_F(Reproducible, WithEveryMethodThroughAChainOfUnlikeJobs)
{
    const std::string beads = "dt = 0.01\ndefine = -DSITE_ON_SITE\nrefcoord-scaling = com\n";
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"mixture",
         coupled("nose-hoover", "parrinello-rahman") +
             "coulombtype = pme\npme-order = 5\nvdwtype = pme\nconstraints = all-bonds\nlincs-order = 2\n"
             "tc-grps = Water non-Water\ntau-t = 0.2 0.3\nref-t = 300 400\ncomm-grps = Water non-Water\n"},
        {"mixture",
         coupled("no", "c-rescale") +
             "integrator = sd\npcoupltype = semiisotropic\nref-p = 1 1\ncompressibility = 4e-5 2e-5\n"
             "freezegrps = non-Water\nfreezedim = N Y N\nenergygrps = Water non-Water\nDispCorr = "
             "EnerPres\n"},
        {"beads", coupled("berendsen", "berendsen") + beads +
                      "coulombtype = pme\nvdwtype = pme\nlj-pme-comb-rule = Lorentz-Berthelot\nenergygrps = "
                      "CHN RNG\n"},
        {"beads", coupled("no", "no") + beads +
                      "integrator = sd\nconstraints = all-bonds\nfreezegrps = RNG\nfreezedim = Y Y Y\n"}};
    // glibc then takes the maths functions that it has for processors without fused multiply-adds.
    const Words oldProcessor{"GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2_Usable,-FMA_Usable,-AVX2,-FMA"};
    for (const auto& [system, mdp] : cases) {
        SCOPED_TRACE(mdp);
        grompp(folder, system, {.mdp = outputs + mdp + "nsteps = 36\n"});
        ASSERT_TRUE(run("whole", 1, 1));
        // The restarts are just after a step that samples the pressure, and after one that measures nothing.
        ASSERT_TRUE(run("chain", several(3), 1, {"-nsteps", "11"}));
        ASSERT_TRUE(run("chain", 1, 2, {"-cpi", "-nsteps", "12"}, oldProcessor));
        ASSERT_TRUE(run("chain", several(2), 1, {"-cpi"}));
        expectSameFiles(folder, "chain");
    }
}

TEST_F(Reproducible, WhateverIsWrittenOnTheWay)
{
    const std::string mdp =
        outputs + coupled("nose-hoover", "c-rescale") + "coulombtype = pme\nnsteps = 36\n";
    grompp(folder, "mixture", {.mdp = mdp + "nstxout = 36\nnstvout = 36\nnstfout = 36\nnstenergy = 36\n"});
    ASSERT_TRUE(run("whole", 1, 1, {"-cpt", "-1"}));
    grompp(folder, "mixture",
           {.mdp = mdp +
                   "nstxout = 36\nnstvout = 36\nnstfout = 36\nnstcalcenergy = 1\nnstxout-compressed = 1\n"});
    ASSERT_TRUE(run("busy", 1, 1, {"-cpt", "0"}));
    expectSameFiles(folder, "busy", "whole", {".trr"});
}

TEST_F(Reproducible, InRerunsAndMinimisations)
{
    if (!hasMpi) GTEST_SKIP() << "built without MPI";
    grompp(folder, "mixture", {.mdp = outputs + coupled("v-rescale", "c-rescale") + "coulombtype = pme\n"});
    ASSERT_TRUE(run("source", 1, 1));
    ASSERT_TRUE(run("whole", 1, 1, {"-rerun", "source.trr"}));
    ASSERT_TRUE(run("ranks", 3, 1, {"-rerun", "source.trr"}));
    expectSameFiles(folder, "ranks", "whole", {".trr", ".edr"});

    grompp(folder, "mixture",
           {.mdp = outputs + "integrator = steep\ncoulombtype = pme\nconstraints = all-bonds\n"
                             "gen-vel = no\nfreezegrps = CAT\nfreezedim = Y N Y\n"});
    ASSERT_TRUE(run("whole", 1, 1));
    ASSERT_TRUE(run("ranks", 3, 1));
    expectSameFiles(folder, "ranks", "whole", {".trr", ".edr", ".gro"});
}

class Killed : public Reproducible, public testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(, Killed, testing::Values(1, 2), testing::PrintToStringParamName());

TEST_P(Killed, ThirtyTimesARunLosesNoBit)
{
    const int rankCount = GetParam();
    if (rankCount > 1 && !hasMpi) GTEST_SKIP() << "built without MPI";
    grompp(folder, "water",
           {.mdp = outputs + coupled("v-rescale", "c-rescale") +
                   "coulombtype = pme\ndt = 0.002\nnsteps = -1\n"});

    // The run has no end, so every kill hits it: once the trajectory has outgrown the last by a seeded
    // amount.
    const std::string script = R"((until [ -f killed.trr ] && [ $(wc -c < killed.trr) -gt "$1" ]; do
            kill -0 $$ || exit; sleep 0.002; done; kill -KILL $$) &
        exec "$0" mdrun -reprod -nb cpu -ntomp 1 -pin off -s topol -deffnm killed -cpi -cpt 0)";
    constexpr std::uintmax_t threeFrames = 70'000; // bytes
    std::mt19937 random(rankCount);
    std::uintmax_t size = 0;
    for (int kill = 0; kill < 30; ++kill) {
        const std::uintmax_t limit = size + random() % threeFrames;
        const CommandResult result = runCommand(
            folder, Words{"env", "GMX_DISABLE_GPU_DETECTION=1", "OMPI_MCA_odls_base_sigkill_timeout=0"} +
                        launcherFor(rankCount) +
                        Words{"sh", "-c", script, programPath(), std::to_string(limit)});
        ASSERT_EQ(result.status % 128, SIGKILL) << result.err; // a shell adds 128, and Hydra does not
        size = fs::file_size(folder / "killed.trr");
    }
    ASSERT_TRUE(run("killed", rankCount, 1, {"-cpi", "-append", "-nsteps", "20"}));

    const std::string log = readFile(folder / "killed.log");
    const auto resumed = static_cast<int>(numberAfter(log.substr(log.rfind("Continuing from")), "at step"));
    EXPECT_GT(resumed, 100);
    ASSERT_TRUE(run("whole", 1, 1, {"-nsteps", std::to_string(resumed + 20), "-cpt", "-1"}));
    expectSameFiles(folder, "killed");
}

using ReproducibleGpus = ProgramOnEveryBackend;
INSTANTIATE_TEST_SUITE_P(, ReproducibleGpus, testing::Values(Backend::OpenCL, Backend::Cuda),
                         OnEveryBackend::nameOf);

/// A GPU reports averages late, and neither the rows of the field nor the frames of NMR samples may show
/// that.
TEST_P(ReproducibleGpus, TakeARunFromACpuAndHandItBackWithEitherClusterSize)
{
    grompp(folder, "mixture",
           {.mdp = constantPressure + "init-step = 960\nnsteps = 80\nelectric-field-x = 0.5 0 0 0\n" +
                   "disre = simple\nnstdisreout = 9\ndefine = -DDISRE\n"});
    const auto job = [](const std::string& name) {
        return Words{"mdrun", "-reprod", "-s", "topol", "-deffnm", name, "-field", name + ".xvg", "-cpi"};
    };
    const Words onCpu{"-nb", "cpu", "-nt", "1", "-pin", "off"};
    ASSERT_TRUE(succeeded(runQuadrille(folder, job("whole") + onCpu)));
    ASSERT_TRUE(succeeded(runQuadrille(folder, job("chain") + onCpu + Words{"-nsteps", "13"})));
    // It is as if a list had gone stale, which only a GPU notes.
    const RunInput input = readTpr(folder / "topol.tpr");
    Checkpoint handed = readCheckpoint(folder / "chain.cpt", input);
    handed.state.motion.staleStep = 970;
    writeFile(folder / "chain.cpt", encodeCheckpoint(handed, input, "0.2.0"));
    ASSERT_TRUE(succeeded(run(job("chain") + Words{"-cluster-size", "4", "-nsteps", "31"})));
    ASSERT_TRUE(succeeded(run(job("chain") + Words{"-cluster-size", "8", "-nsteps", "25"})));

    const auto stateOf = [&](const std::string& name) {
        const Checkpoint saved = readCheckpoint(folder / (name + ".cpt"), input);
        return encodeCheckpoint({.state = saved.state, .energies = saved.energies}, input, "");
    };
    ASSERT_TRUE(succeeded(runQuadrille(folder, job("part") + onCpu + Words{"-nsteps", "69"})));
    EXPECT_TRUE(stateOf("chain") == stateOf("part"));
    ASSERT_TRUE(succeeded(runQuadrille(folder, job("chain") + onCpu)));
    expectSameFiles(folder, "chain", "whole", {".trr", ".xtc", ".edr", ".gro", ".xvg"});
}

} // namespace
} // namespace quadrille::test

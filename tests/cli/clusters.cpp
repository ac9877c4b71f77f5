// What other people's clusters do to a job: ranks that differ, Slurm's shells, and an MPI that fails on GPU
// memory.
#include "cli/program.h"

#include <gmock/gmock.h>

namespace quadrille::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf, testing::HasSubstr, testing::Not;

class MixedRanks : public CpuProgram {
protected:
    void SetUp() override
    {
        if (std::string_view(TEST_MPIRUN).empty()) GTEST_SKIP() << "built without MPI";
    }

    /// One rank for each list of arguments.
    CommandResult launch(const std::vector<Words>& ranks)
    {
        Words words{"env",
                    "GMX_DISABLE_GPU_DETECTION=1",
                    "OMP_NUM_THREADS=1",
                    "OMP_PROC_BIND=false",
                    "OMPI_MCA_odls_base_sigkill_timeout=0",
                    TEST_LAUNCHER,
                    TEST_MPIRUN};
        for (const Words& arguments : ranks)
            words = words + (&arguments == ranks.data() ? Words{} : Words{":", "-np"}) +
                    Words{"1", programPath()} + arguments;
        return runCommand(folder, words);
    }

    void expectRefusal(const std::vector<Words>& ranks, const Words& phrases)
    {
        const auto before = contents();
        const CommandResult result = launch(ranks);
        for (const std::string& phrase : phrases)
            EXPECT_TRUE(refused(result, phrase));
        EXPECT_TRUE(contents() == before) << "files changed after: " << result.err;
    }

    /// They differ only in their velocities, and so are of one length.
    void makeInputs(const std::string& one, const std::string& other)
    {
        for (const std::string& name : {one, other})
            grompp(folder, "argon",
                   {.mdp = fmt::format("nstxout = 5\ngen-vel = yes\ngen-seed = {}\n", name == one ? 1 : 2),
                    .output = name});
    }
};

TEST_F(MixedRanks, AreRefusedForFilesThatDiffer)
{
    makeInputs("a.tpr", "b.tpr");
    for (const char* name : {"a", "b"})
        ASSERT_TRUE(succeeded(mdrun({"-nt", "1", "-deffnm", name, "-nsteps", "5"})));
    const Words a{"mdrun", "-s", "a"};

    expectRefusal({a, a, {"mdrun", "-s", "b"}},
                  {"but rank 2 on ", "The run input: b.tpr (checksum", "a.tpr"});
    expectRefusal({{"mdrun", "-s", "absent"}, a, a}, {", and 1 more,", "but absent.tpr (missing) on rank 0"});
    expectRefusal({a + Words{"-cpi", "a"}, a + Words{"-cpi", "b"}},
                  {"The checkpoint of -cpi: b.cpt (checksum"});
    expectRefusal({a + Words{"-cpi", "a"}, a + Words{"-cpi"}}, {"state.cpt (missing) on rank 1"});
    expectRefusal({a + Words{"-rerun", "a.trr"}, a + Words{"-rerun", "b.trr"}}, {"-rerun: b.trr (checksum"});
    expectRefusal({a + Words{"-cpi", "a"}, a + Words{"-rerun", "a.trr"}},
                  {"-cpi: not given on rank 1", "-rerun: a.trr"});
}

TEST_F(MixedRanks, AreRefusedForFlagsThatMatter)
{
    grompp(folder, "argon");
    expectRefusal(
        {{"mdrun"}, {"mdrun",      "-nsteps",     "3",          "-maxh", "2",          "-cpt",  "-1",
                     "-reprod",    "-dd",         "1",          "2",     "1",          "-dlb",  "no",
                     "-noconfout", "-rerunvsite", "-resetstep", "2",     "-resethway", "-trace"}},
        {"-nsteps: 3 on rank 1, but the input's on rank 0", "-maxh: 2 on",
         "-cpt: no checkpoints on rank 1, but 15", "-reprod: yes", "-dd: 1 2 1", "-dlb: no", "-confout: no",
         "-rerunvsite: yes", "-resetstep: 2", "-resethway: yes", "-trace: yes"});
    expectRefusal({{"mdrun"}, {"acceptance"}}, {"The command: acceptance on rank 1, but mdrun on rank 0"});
    expectRefusal({{"acceptance", "-only", "exchange"}, {"acceptance", "-only", "ranks", "-backend", "cpu"}},
                  {"-only: detection ranks on rank 1", "-backend: cpu on"});
    expectRefusal({{"mdrnu"}, {"mdrun"}}, {"On rank 0 (", "Unknown command 'mdrnu'"});
    expectRefusal({{"mdrun"}, {"mdrun", "-nsteps", "x"}}, {"On rank 1 (", "-nsteps must be a whole number"});
}

TEST_F(MixedRanks, AreRefusedForBackEndsThatDiffer)
{
    if (findOpenCLGpus(/*cpusInstead=*/true).gpus.empty()) GTEST_SKIP() << "no PoCL";
    grompp(folder, "argon");
    const CommandResult result =
        runCommand(folder, {"env", "GMX_OCL_FORCE_CPU=1", "GMX_GPU_DISABLE_COMPATIBILITY_CHECK=1",
                            TEST_LAUNCHER, TEST_MPIRUN, "1", programPath(), "mdrun", "-nb", "cpu", ":", "-np",
                            "1", programPath(), "mdrun", "-backend", "opencl"});
    EXPECT_TRUE(refused(result, "OpenCL on rank 1, but CPU on rank 0"));
    EXPECT_FALSE(fs::exists(folder / "md.log"));
}

TEST_F(MixedRanks, MayDifferInThreadsPathsAndSpelling)
{
    grompp(folder, "argon", {.mdp = "nsteps = 100\n"});
    grompp(folder, "argon", {.mdp = "nsteps = 100\n", .output = "copy.tpr"}); // whose bytes may differ
    ASSERT_TRUE(succeeded(mdrun({"-nt", "1", "-reprod", "-c", "alone", "-e", "alone", "-g", "alone"})));
    ASSERT_TRUE(succeeded(
        launch({{"mdrun", "-reprod", "-trace"},
                {"mdrun", "-s",   "copy", "-ntomp", "2", "-nb",  "cpu", "-reprod", "yes",    "-nsteps",
                 "-2",    "-cpt", "15.0", "-maxh",  "0", "-dlb", "yes", "-v",      "-trace", "t"}})));
    EXPECT_EQ(readFile(folder / "confout.gro"), readFile(folder / "alone.gro"));
}

TEST_F(MixedRanks, MustAgreeWithinEachSimulationOfAnEnsemble)
{
    for (const char* member : {"a", "b"})
        fs::create_directory(folder / member);
    makeInputs("a/topol.tpr", "b/topol.tpr");
    fs::copy_file(folder / "a/topol.tpr", folder / "b/other.tpr");
    const Words both{"mdrun", "-multidir", "a", "b"};

    const CommandResult result = launch({both, both, both, both + Words{"-s", "other"}});
    EXPECT_EQ(result.status, 1);
    for (const char* phrase :
         {"b: Error: ", "on rank 3, but topol.tpr", "on rank 2", "simulations failed: b"})
        EXPECT_NE(result.err.find(phrase), std::string::npos) << result.err;
    EXPECT_TRUE(fs::exists(folder / "a/confout.gro") && !fs::exists(folder / "b/md.log"));
    expectRefusal({both, {"mdrun", "-multidir", "b", "a"}}, {"-multidir: b a on rank 1, but a b on rank 0"});
    EXPECT_TRUE(succeeded(launch({both, {"mdrun", "-multidir", "./a", "b/", "-nsteps", "2"}})));
}

TEST_F(MixedRanks, FindEachOtherThroughHydrasPort)
{
    if (!runCommand(folder, {TEST_MPIRUN, "--version"}).out.starts_with("HYDRA")) GTEST_SKIP() << "not MPICH";
    grompp(folder, "argon");
    for (const std::string count : {"1", "2"}) {
        ASSERT_TRUE(succeeded(runCommand(folder, {TEST_LAUNCHER, TEST_MPIRUN, count, "-pmi-port",
                                                  programPath(), "mdrun", "-nb", "cpu", "-ntomp", "1"})));
        EXPECT_EQ(readFile(folder / "md.log").find("Domains: 2 ranks") != std::string::npos, count == "2");
    }
}

const Words slurmTerminal{"SLURM_JOB_ID=1",         "SLURM_STEP_ID=0", "SLURM_NTASKS=4",
                          "SLURM_STEP_NUM_TASKS=4", "SLURM_PROCID=0",  "SLURM_LOCALID=0",
                          "SLURM_PTY_PORT=1",       "PMI_SIZE=4",      "PMIX_RANK=0"};

class SlurmShell : public CpuProgram {
protected:
    /// Runs `quadrille dump`, which tells without MPI whether it takes itself for one of several, from a
    /// script that is started as Slurm starts a task. One that gets a terminal leads a session.
    bool isOneOfSeveral(const std::string& name, const std::string& script, bool getsTerminal)
    {
        writeFile(folder / name, script + "\nexit\n");
        const CommandResult result = runCommand(
            folder,
            (getsTerminal ? Words{"setsid", "--wait"} : Words{}) + Words{"env"} + slurmTerminal +
                Words{"sh", "-c", R"(SLURM_TASK_PID=$$ exec bash "$@")", "sh", folder / name, programPath()});
        EXPECT_TRUE(refused(result, "")); // if not for its company, then for want of an input
        return result.err.find("dump runs on one rank") != std::string::npos;
    }
};

TEST_F(SlurmShell, RunsAPlainCommandAlone)
{
    grompp(folder, "argon");
    EXPECT_TRUE(succeeded(mdrun({"-nt", "1"}, slurmTerminal)));
    EXPECT_TRUE(fs::exists(folder / "confout.gro"));
}

TEST_F(SlurmShell, IsToldFromTheTasksOfAStep)
{
    const std::string dump = R"("$1" dump -s absent)";
    EXPECT_FALSE(isOneOfSeveral("interactive", "set -m; " + dump, /*getsTerminal=*/true));
    EXPECT_FALSE(isOneOfSeveral("slurm_script", dump, /*getsTerminal=*/false));
    for (const bool getsTerminal : {false, true}) {
        EXPECT_TRUE(isOneOfSeveral("direct", "exec " + dump, getsTerminal));
        EXPECT_TRUE(isOneOfSeveral("wrapper", dump, getsTerminal));
    }
    EXPECT_TRUE(isOneOfSeveral("wrapper", "timeout 60 " + dump, /*getsTerminal=*/false));
}

TEST_F(SlurmShell, LeavesMpirunItsRanks)
{
    if (std::string_view(TEST_MPIRUN).empty()) GTEST_SKIP() << "built without MPI";
    grompp(folder, "argon");
    // The launcher itself must not see the job, as it would ask Slurm for its nodes.
    ASSERT_TRUE(
        succeeded(runCommand(folder, Words{TEST_LAUNCHER, TEST_MPIRUN, "2", "env"} +
                                         Words(slurmTerminal.begin(), slurmTerminal.end() - 2) +
                                         Words{programPath(), "mdrun", "-nb", "cpu", "-ntomp", "1"})));
    EXPECT_THAT(readFile(folder / "md.log"), HasSubstr("Domains: 2 ranks"));
}

using Copies = CpuProgram;

TEST_F(Copies, ThatCannotFindEachOtherAreRefused)
{
    grompp(folder, "argon");
    // MPI starts here without a launcher, and needs the slow unwinder as ranks do: see admin/sanitize.
    const char* leakOptions = std::getenv("LSAN_OPTIONS");
    const std::string unwinder =
        fmt::format("LSAN_OPTIONS={}:fast_unwind_on_malloc=0", leakOptions != nullptr ? leakOptions : "");
    expectRefusal({}, "The launcher started 4 processes",
                  {unwinder, "SLURM_STEP_NUM_TASKS=4", "SLURM_PROCID=0"});
    expectRefusal({}, " 3 processes", {unwinder, "MPI_LOCALNRANKS=3", "MPI_LOCALRANKID=0"});
}

using SlurmScript = CpuProgram;

TEST_F(SlurmScript, KeepsEveryCardInSightOfEveryRank)
{
    writeFile(folder / "srun", "#!/bin/sh\necho \"$@\"\n");
    fs::permissions(folder / "srun", fs::perms::owner_all);
    const CommandResult result = runCommand(
        folder, {"sh", "-c", R"(PATH=$PWD:$PATH SLURM_MPI_TYPE=pmi2 exec bash "$0" md.tpr -maxh 2)",
                 dataFile("../../share/slurm-mdrun.sh")});
    EXPECT_THAT(result.out, AllOf(HasSubstr("--mpi=pmi2 --gpu-bind=none"), HasSubstr("-deffnm md -maxh 2")));
}

/// On a fake driver, whose memory the host can't touch, and an MPI that says that it is CUDA-aware.
class GpuMessages : public CpuProgram {
protected:
    void SetUp() override
    {
        if (std::string_view(TEST_MPIRUN).empty()) GTEST_SKIP() << "built without MPI";
        if (std::string_view(TEST_FAKE_CUDA).empty()) GTEST_SKIP() << "built without CUDA";
    }

    /// The report of an exchange that must succeed. `ofLast` are further variables for the last of two ranks.
    std::string exchange(const Words& variables, const Words& ofLast = {})
    {
        const Words all = Words{"1", "env", "LD_PRELOAD=" TEST_FAULTY_LIBRARIES " " TEST_FAKE_CUDA,
                                "CUDA_VISIBLE_DEVICES=0"} +
                          variables;
        const Words program{programPath(), "acceptance", "-ntomp", "1",
                            "-backend",    "cuda",       "-only",  "exchange"};
        const CommandResult result = runCommand(folder, Words{TEST_LAUNCHER, TEST_MPIRUN} + all + program +
                                                            Words{":", "-np"} + all + ofLast + program);
        EXPECT_TRUE(succeeded(result)) << result.out;
        EXPECT_THAT(result.out, HasSubstr("PASS  exchange"));
        return result.out;
    }

    static auto isStaged(const std::string& why)
    {
        return AllOf(HasSubstr("through pinned host memory"), HasSubstr(why), Not(HasSubstr("GPU to GPU")));
    }
};

TEST_F(GpuMessages, GoDirectOnceATrialHasShownThatTheyCan)
{
    EXPECT_THAT(exchange({"FAULT=cuda-aware"}),
                HasSubstr("from GPU to GPU, because the MPI library is CUDA-aware"));
    EXPECT_THAT(exchange({"FAULT=cuda-aware-in-secret", "GMX_FORCE_GPU_AWARE_MPI=1"}),
                HasSubstr("from GPU to GPU, because GMX_FORCE_GPU_AWARE_MPI"));
}

TEST_F(GpuMessages, GoThroughTheHostIfMpiCannotKeepItsWord)
{
    EXPECT_THAT(exchange({"FAULT=cuda-aware-in-word"}), isStaged("did not reach the GPU"));
    EXPECT_THAT(exchange({"FAULT=cuda-aware", "GMX_FORCE_GPU_AWARE_MPI=1"}, {"FAULT=cuda-aware-in-word"}),
                isStaged("did not reach the GPU"));
    EXPECT_THAT(exchange({"FAULT=cuda-refused"}), isStaged("MPI reported"));
    EXPECT_THAT(exchange({"FAULT=cuda-lost"}), isStaged("had not passed after 10 s"));
}

TEST_F(GpuMessages, GoThroughTheHostIfOneRankCannotTakeThem)
{
    EXPECT_THAT(exchange({"FAULT=cuda-aware"}, {"FAKE_CUDA_HIDES_OTHERS=1"}),
                isStaged("rank 1 can't open the GPU memory of rank 0"));
    EXPECT_THAT(exchange({"FAULT=cuda-aware"}, {"GMX_DISABLE_DIRECT_GPU_COMM=1"}),
                isStaged("GMX_DISABLE_DIRECT_GPU_COMM is set, on rank 1"));
}

} // namespace
} // namespace quadrille::test

// Flags, file names, refusals and backups.
#include "cli/program.h"

#include <algorithm>
#include <set>
#include <sstream>

namespace quadrille::test {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

const std::string everyOutput = "nsteps = 10\nnstxout = 5\nnstvout = 0\nnstfout = 0\nnstxout-compressed = 5\n"
                                "nstcalcenergy = 5\nnstenergy = 5\nnstlog = 0\n";

class Mdrun : public CpuProgram {
protected:
    void SetUp() override { prepare(everyOutput); }

    /// Leaves nothing in the folder but the run input.
    void prepare(const std::string& mdp, const std::string& name = "topol.tpr")
    {
        const ScratchFolder elsewhere;
        fs::remove(folder / "topol.tpr");
        fs::copy_file(grompp(elsewhere, "argon", {.mdp = mdp}), folder / name);
    }

    [[nodiscard]] Names files() const
    {
        Names names;
        for (const auto& [name, bytes] : contents())
            names.insert(name);
        return names;
    }

    [[nodiscard]] bool logHas(const std::string& words) const
    {
        return readFile(folder / "md.log").find(words) != std::string::npos;
    }
};

TEST(Program, PrintsItsVersionAndHelp)
{
    const ScratchFolder folder;
    EXPECT_EQ(runQuadrille(folder, {"-version"}).out, "Quadrille " QUADRILLE_VERSION "\n");
    EXPECT_NE(runQuadrille(folder, {"-h"}).out.find("mdrun"), std::string::npos);
    EXPECT_TRUE(refused(runQuadrille(folder, {"grompp"}), "Unknown command 'grompp'"));

    const CommandResult help = runQuadrille(folder, {"mdrun", "-h"});
    EXPECT_TRUE(succeeded(help));
    for (const std::string flag :
         {"s", "deffnm", "o", "x", "e", "g", "c", "[no]v", "nsteps", "nb", "nt", "ntomp", "pin", "resetstep",
          "[no]resethway", "[no]confout", "backend", "gpu_id", "cluster-size"})
        EXPECT_NE(help.out.find("  -" + flag + " "), std::string::npos) << flag;
}

TEST_F(Mdrun, UsesTheDefaultNames)
{
    ASSERT_TRUE(succeeded(mdrun({"-s", "-o", "-v"})));
    EXPECT_EQ(files(), (Names{"topol.tpr", "md.log", "ener.edr", "traj.trr", "traj_comp.xtc", "confout.gro",
                              "state.cpt"}));
}

TEST_F(Mdrun, DeffnmNamesEveryFileThatHasNoNameOfItsOwn)
{
    prepare(everyOutput, "md.1.tpr");
    ASSERT_TRUE(succeeded(mdrun({"-deffnm", "md.1", "-c", "end"})));
    EXPECT_EQ(files(),
              (Names{"md.1.tpr", "md.1.log", "md.1.edr", "md.1.trr", "md.1.xtc", "md.1.cpt", "end.gro"}));
}

TEST_F(Mdrun, AddsExtensions)
{
    fs::create_directory(folder / "out");
    ASSERT_TRUE(succeeded(
        mdrun({"-s", "topol", "-o", "a", "-x", "b.xtc", "-e", "c.2", "-c", "out/d", "-g", "it's {e}"})));
    EXPECT_EQ(files(),
              (Names{"topol.tpr", "a.trr", "b.xtc", "c.2.edr", "out/d.gro", "it's {e}.log", "state.cpt"}));
    EXPECT_NE(readFile(folder / "it's {e}.log").find(R"( -c out/d -g 'it'\''s {e}')"), std::string::npos);
}

TEST_F(Mdrun, MakesOnlyTheFilesThatAreAskedFor)
{
    prepare("nsteps = 2\nnstxout = 0\nnstvout = 0\nnstfout = 0\nnstxout-compressed = 0\n");
    writeFile(folder / "traj.trr", "earlier");
    ASSERT_TRUE(succeeded(mdrun({"-noconfout", "-nov", "-x", "unused"})));
    EXPECT_EQ(files(), (Names{"topol.tpr", "md.log", "ener.edr", "traj.trr"}));
    EXPECT_EQ(readFile(folder / "traj.trr"), "earlier");
}

TEST_F(Mdrun, NstepsReplacesTheLengthOfTheRun)
{
    for (const auto& [steps, frames] : {std::pair{"0", 1U}, {"17", 5U}, {"-2", 3U}}) {
        ASSERT_TRUE(succeeded(mdrun({"-nsteps", steps})));
        EXPECT_EQ(energyTerm(folder, "ener.edr", "Potential").size(), frames) << steps;
    }
}

TEST_F(Mdrun, NstepsOfMinusOneRunsPastTheEnd)
{
    // The run ends when the reader of its trajectory has had far more than the input's ten steps.
    ASSERT_TRUE(succeeded(runCommand(folder, {"mkfifo", "traj.trr"})));
    const CommandResult result = runCommand(
        folder, {"sh", "-c", R"("$0" mdrun -nb cpu -nsteps -1 & timeout 100 head -c 1000000 traj.trr; wait)",
                 programPath()});
    EXPECT_EQ(result.out.size(), 1000000U) << result.err;
    EXPECT_FALSE(fs::exists(folder / "confout.gro"));
}

TEST_F(Mdrun, TimersRestartWhereAsked)
{
    prepare(everyOutput + "init-step = 100\n");
    const std::vector<std::pair<Words, std::string>> cases = {
        {{}, "100 to 110"},
        {{"-resetstep", "3"}, "103 to 110"},
        {{"-resetstep", "10"}, "110 to 110"},
        {{"-resetstep", "11"}, "100 to 110"},
        {{"-resethway", "-nsteps", "14"}, "107 to 114"}};
    for (const auto& [flags, steps] : cases) {
        ASSERT_TRUE(succeeded(mdrun(flags)));
        EXPECT_TRUE(logHas("Time in steps " + steps)) << steps;
    }
}

TEST_F(Mdrun, ProgressAndTimersChangeNoBit)
{
    const CommandResult quiet = mdrun({"-nsteps", "60", "-o", "quiet"});
    const CommandResult verbose = mdrun({"-nsteps", "60", "-o", "verbose", "-v", "-resetstep", "13"});
    ASSERT_TRUE(succeeded(quiet));
    ASSERT_TRUE(succeeded(verbose));
    EXPECT_EQ(quiet.err.find("step 60"), std::string::npos);
    EXPECT_NE(verbose.err.find("step 60 of 60"), std::string::npos);
    EXPECT_TRUE(readFile(folder / "quiet.trr") == readFile(folder / "verbose.trr"));
}

TEST_F(Mdrun, BacksUpEarlierOutputs)
{
    const Words outputs = {"md.log", "ener.edr", "traj.trr", "traj_comp.xtc", "confout.gro", "state.cpt"};
    for (const std::string& name : outputs)
        writeFile(folder / name, "earlier " + name);
    ASSERT_TRUE(succeeded(mdrun()));
    ASSERT_TRUE(succeeded(mdrun()));
    for (const std::string& name : outputs)
        EXPECT_EQ(readFile(folder / ("#" + name + ".1#")), "earlier " + name);
    EXPECT_EQ(files().size(), 1 + 3 * outputs.size());

    expectRefusal({}, "GMX_MAXBACKUP", {"GMX_MAXBACKUP=2"});
    ASSERT_TRUE(succeeded(mdrun({"-nobackup", "-cpt", "-1"})));
    ASSERT_TRUE(succeeded(mdrun({"-nsteps", "3", "-cpt", "-1"}, {"GMX_MAXBACKUP=-1"})));
    EXPECT_EQ(files().size(), 1 + 3 * outputs.size());
    EXPECT_TRUE(logHas("-nsteps 3"));
}

TEST_F(Mdrun, KnowsEveryFlagOfGromacs)
{
    std::istringstream help(gmx(folder, {"mdrun", "-h", "-hidden"}).out);
    int count = 0;
    for (std::string line, flag; std::getline(help, line);) {
        if (!line.starts_with(" -")) continue;
        std::istringstream(line) >> flag;
        if (flag.starts_with("-[no]")) flag.erase(1, 4);
        EXPECT_EQ(mdrun({"-s", "absent", flag}).err.find("Unknown"), std::string::npos) << flag;
        count += 1;
    }
    EXPECT_GT(count, 70);
}

TEST_F(Mdrun, NotesFlagsThatOnlyTuneGromacs)
{
    ASSERT_TRUE(succeeded(mdrun({"-o", "plain"})));
    const CommandResult result =
        mdrun({"-ntmpi", "2",        "-ntomp", "1",        "-dd", "2",          "1",   "1",   "-npme",
               "-1",     "-pme",     "gpu",    "-nstlist", "80",  "-replex",    "0",   "-ro", "-rdd",
               "1.4",    "-confout", "no",     "-c",       "end", "-pinoffset", "4000"});
    ASSERT_TRUE(succeeded(result));
    for (const char* words : {"Note: -ntmpi", "Note: -dd", "Note: -npme", "Note: -pme", "Note: -nstlist",
                              "Note: -ro", "Note: -rdd", "CPU with 2 threads", "No thread is pinned"})
        EXPECT_TRUE(result.err.find(words) != std::string::npos && logHas(words)) << words;
    EXPECT_FALSE(fs::exists(folder / "end.gro"));
    EXPECT_TRUE(readFile(folder / "plain.trr") == readFile(folder / "traj.trr"));
}

TEST_F(Mdrun, SaysHowToUseSeveralGpus)
{
    const auto run = [&](const Words& flags) {
        return runQuadrille(
            folder, Words{"mdrun", "-nb", "gpu", "-backend", "opencl", "-nsteps", "0"} + flags,
            {"POCL_DEVICES=pthread pthread", "GMX_OCL_FORCE_CPU=1", "GMX_GPU_DISABLE_COMPATIBILITY_CHECK=1"});
    };
    if (!findCudaGpus().gpus.empty() || !findOpenCLGpus().gpus.empty() || !openTestDevice(Backend::OpenCL))
        GTEST_SKIP() << "needs PoCL to be the only device";
    const std::string several = run({"-ntmpi", "4", "-npme", "1", "-gputasks", "0011", "-g", "my log"}).err;
    EXPECT_NE(several.find("WARNING: -ntmpi asks for 2 GPUs"), std::string::npos) << several;
    EXPECT_NE(several.find("  mpirun -np 2 " + programPath() +
                           " mdrun -nb gpu -backend opencl -nsteps 0 -g 'my log' -gpu_id 0,1\n"),
              std::string::npos);
    const CommandResult one = run({"-ntmpi", "4", "-gpu_id", "1"});
    EXPECT_TRUE(succeeded(one));
    EXPECT_EQ(one.err.find("WARNING"), std::string::npos);
}

TEST_F(Mdrun, RefusesBadFlagsAndTouchesNothing)
{
    ASSERT_TRUE(succeeded(mdrun()));
    expectRefusal({"-nstep", "5"}, "Unknown flag '-nstep'");
    expectRefusal({"-verbose"}, "Unknown flag '-verbose'");
    expectRefusal({"-s", "-cpx"}, "Unknown flag '-cpx'");
    expectRefusal({"-v", "maybe"}, "Unknown argument 'maybe'");
    for (const char* hours : {"1,5", "nan", "2h"})
        expectRefusal({"-maxh", hours}, "-maxh must be a number");
    for (const Words& flags : {Words{"-ei", "sam.edi"}, {"-membed"}, {"-imdpull"}})
        expectRefusal(flags, flags[0] + " asks for");
    expectRefusal({"-nos"}, "Unknown flag '-nos'");
    expectRefusal({"topol.tpr"}, "Unknown argument 'topol.tpr'");
    expectRefusal({"-nsteps"}, "-nsteps needs a value");
    expectRefusal({"-deffnm", "-v"}, "-deffnm needs a value");
    expectRefusal({"-deffnm", ""}, "-deffnm needs a value");
    expectRefusal({"-v", "-nov"}, "-v is given more than once");
    for (const char* steps : {"-3", "1.5", "10x", "many", "99999999999999999999"})
        expectRefusal({"-nsteps", steps}, "-nsteps must be a whole number");
    expectRefusal({"-nt", "-1"}, "-nt must be a whole number");
    expectRefusal({"-nt", "1", "-ntomp", "2"}, "-ntomp");
    expectRefusal({"-nb", "tpu"}, "-nb must be one of auto, cpu, gpu");
    expectRefusal({"-nsteps", "-1", "-resethway"}, "-resethway");
    expectRefusal({"-c", "out.esp"}, "-c takes only a .gro, .g96, .pdb, .ent or .brk file");
    expectRefusal({"-o", "out.xtc"}, "-o takes only a .trr file");
    expectRefusal({"-g", "topol.tpr"}, "-g takes only a .log file");
}

TEST_F(Mdrun, RefusesBadInputsAndDevicesAndTouchesNothing)
{
    ASSERT_TRUE(succeeded(mdrun()));
    const std::string tpr = readFile(folder / "topol.tpr");
    writeFile(folder / "cut.tpr", tpr.substr(0, tpr.size() / 2));
    writeFile(folder / "empty.tpr", "");
    fs::copy_file(folder / "traj.trr", folder / "foreign.tpr");
    for (const char* name : {"missing.tpr", "cut.tpr", "empty.tpr", "foreign.tpr"})
        expectRefusal({"-s", name}, name, {"GMX_MAXBACKUP=-1"});
    expectRefusal({"-nb", "gpu"}, "GPU", {"GMX_MAXBACKUP=-1"});

    prepare("IMD-group = System\n");
    expectRefusal({}, "IMD-group", {"GMX_MAXBACKUP=-1"});
}

TEST_F(Mdrun, RefusesOutputsThatItCannotWriteSafely)
{
    ASSERT_TRUE(succeeded(mdrun()));
    fs::create_symlink("topol.tpr", folder / "input.trr");
    fs::create_hard_link(folder / "md.log", folder / "log.edr");
    fs::create_directory(folder / "folder.gro");
    expectRefusal({"-o", "input.trr"}, "same file as the input", {"GMX_MAXBACKUP=-1"});
    expectRefusal({"-e", "log.edr"}, "same file as the output", {"GMX_MAXBACKUP=-1"});
    expectRefusal({"-c", "absent/end.gro"}, "absent/end.gro");
    expectRefusal({"-c", "folder.gro"}, "folder.gro");
}

TEST_F(Mdrun, ReportsAFullDisk)
{
    fs::create_symlink("/dev/full", folder / "traj.trr");
    EXPECT_TRUE(refused(mdrun(), "traj.trr"));
    EXPECT_TRUE(logHas("Error: "));
    EXPECT_FALSE(logHas("Performance:"));
}

} // namespace
} // namespace quadrille::test

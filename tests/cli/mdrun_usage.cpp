// Flags, file names, refusals and backups.
#include "cli/program.h"

#include <algorithm>
#include <set>

namespace quadrille::test {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

const std::string everyOutput = "nsteps = 10\nnstxout = 5\nnstvout = 0\nnstfout = 0\nnstxout-compressed = 5\n"
                                "nstcalcenergy = 5\nnstenergy = 5\nnstlog = 0\n";

class Mdrun : public testing::Test {
protected:
    void SetUp() override { prepare(everyOutput); }

    /// Leaves nothing in the folder but the run input.
    void prepare(const std::string& mdp, const std::string& name = "topol.tpr")
    {
        const ScratchFolder elsewhere;
        fs::remove(folder / "topol.tpr");
        fs::copy_file(grompp(elsewhere, "argon", {.mdp = mdp}), folder / name);
    }

    CommandResult mdrun(const Words& flags = {}, Words variables = {})
    {
        variables.emplace_back("GMX_DISABLE_GPU_DETECTION=1");
        return runQuadrille(folder, Words{"mdrun"} + flags, variables);
    }

    [[nodiscard]] std::map<std::string, std::string> contents() const
    {
        std::map<std::string, std::string> contents;
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder.path()))
            if (entry.is_regular_file())
                contents[entry.path().lexically_relative(folder.path())] = readFile(entry.path());
        return contents;
    }

    [[nodiscard]] Names files() const
    {
        Names names;
        for (const auto& [name, bytes] : contents())
            names.insert(name);
        return names;
    }

    void expectRefusal(const Words& flags, const std::string& words, const Words& variables = {})
    {
        const auto before = contents();
        EXPECT_TRUE(refused(mdrun(flags, variables), words));
        EXPECT_TRUE(contents() == before) << "files changed after: " << words;
    }

    [[nodiscard]] bool logHas(const std::string& words) const
    {
        return readFile(folder / "md.log").find(words) != std::string::npos;
    }

    ScratchFolder folder;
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
    EXPECT_EQ(files(),
              (Names{"topol.tpr", "md.log", "ener.edr", "traj.trr", "traj_comp.xtc", "confout.gro"}));
}

TEST_F(Mdrun, DeffnmNamesEveryFileThatHasNoNameOfItsOwn)
{
    prepare(everyOutput, "md.1.tpr");
    ASSERT_TRUE(succeeded(mdrun({"-deffnm", "md.1", "-c", "end"})));
    EXPECT_EQ(files(), (Names{"md.1.tpr", "md.1.log", "md.1.edr", "md.1.trr", "md.1.xtc", "end.gro"}));
}

TEST_F(Mdrun, AddsExtensions)
{
    fs::create_directory(folder / "out");
    ASSERT_TRUE(succeeded(
        mdrun({"-s", "topol", "-o", "a", "-x", "b.xtc", "-e", "c.2", "-c", "out/d", "-g", "it's {e}"})));
    EXPECT_EQ(files(), (Names{"topol.tpr", "a.trr", "b.xtc", "c.2.edr", "out/d.gro", "it's {e}.log"}));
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
    const Words outputs = {"md.log", "ener.edr", "traj.trr", "traj_comp.xtc", "confout.gro"};
    for (const std::string& name : outputs)
        writeFile(folder / name, "earlier " + name);
    ASSERT_TRUE(succeeded(mdrun()));
    ASSERT_TRUE(succeeded(mdrun()));
    for (const std::string& name : outputs)
        EXPECT_EQ(readFile(folder / ("#" + name + ".1#")), "earlier " + name);
    EXPECT_EQ(files().size(), 1 + 3 * outputs.size());

    expectRefusal({}, "GMX_MAXBACKUP", {"GMX_MAXBACKUP=2"});
    ASSERT_TRUE(succeeded(mdrun({"-nsteps", "3"}, {"GMX_MAXBACKUP=-1"})));
    EXPECT_EQ(files().size(), 1 + 3 * outputs.size());
    EXPECT_TRUE(logHas("-nsteps 3"));
}

TEST_F(Mdrun, RefusesBadFlagsAndTouchesNothing)
{
    ASSERT_TRUE(succeeded(mdrun()));
    expectRefusal({"-rerun", "traj.trr"}, "Unknown flag '-rerun'");
    expectRefusal({"-nstep", "5"}, "Unknown flag '-nstep'");
    expectRefusal({"-verbose"}, "Unknown flag '-verbose'");
    expectRefusal({"-cpi"}, "Unknown flag '-cpi'");
    expectRefusal({"-s", "-cpi"}, "Unknown flag '-cpi'");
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
    expectRefusal({"-c", "out.pdb"}, "-c takes only a .gro file");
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

    prepare("electric-field-x = 1 0 0 0\n");
    expectRefusal({}, "electric-field", {"GMX_MAXBACKUP=-1"});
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

// What job scripts that were written for GROMACS ask of mdrun: command lines, formats, the log and signals.
#include "cli/results.h"

#include <gmock/gmock.h>

namespace quadrille::test {
namespace {

using testing::ContainsRegex, testing::HasSubstr, testing::Not;

const std::string date = "[A-Z][a-z]{2} [A-Z][a-z]{2} [ 1-3][0-9] [0-9:]{8} 2[0-9]{3}\n";

class JobScript : public CpuProgram {
protected:
    CommandResult run(const Words& flags = {}) { return mdrun(Words{"-nt", "1", "-nobackup"} + flags); }

    [[nodiscard]] std::string log() const { return readFile(folder / "md.log"); }

    [[nodiscard]] int countInLog(const std::string& words) const
    {
        const std::string text = log();
        int count = 0;
        for (size_t place = text.find(words); place != std::string::npos; place = text.find(words, place + 1))
            ++count;
        return count;
    }
};

TEST_F(JobScript, RerunsEveryFormatAsGromacsDoes)
{
    grompp(folder, "water",
           {.mdp = "nsteps = 10\nnstxout = 5\ntcoupl = v-rescale\ntc-grps = System\ntau-t = 1\nref-t = 300"});
    ASSERT_TRUE(succeeded(run({"-cpo", "ours"})));
    gmx(folder, {"mdrun", "-nt", "1", "-s", "topol", "-deffnm", "theirs"});
    for (const char* name : {"frames.gro", "frames.pdb", "frames.g96"})
        gmx(folder, {"trjconv", "-f", "traj.trr", "-o", name}, "0\n");

    grompp(folder, "water",
           {.mdp = "epsilon-r = 2"}); // neither the coupling nor the potential need be the same
    for (const std::string name : {"frames.gro", "frames.pdb", "frames.g96", "ours.cpt", "theirs.cpt"}) {
        SCOPED_TRACE(name);
        ASSERT_TRUE(succeeded(run({"-rerun", name})));
        gmx(folder, {"mdrun", "-nt", "1", "-s", "topol", "-deffnm", "ref", "-rerun", name});
        const std::vector<double> energies = energyTerm(folder, "ener.edr", "Potential");
        EXPECT_EQ(energies.size(), name.ends_with(".cpt") ? 1U : 3U);
        EXPECT_THAT(energies,
                    testing::Pointwise(testing::DoubleNear(0.2), energyTerm(folder, "ref.edr", "Potential")));
        EXPECT_THAT(log(), ContainsRegex("Step +Time\n +10 +0.0[12]000\n"));
        EXPECT_THAT(log(), ContainsRegex("Time: .*\nPerformance: .*\nFinished mdrun"));
    }
    EXPECT_THAT(run({"-rerun", "frames"}).err, HasSubstr("3 frames of frames.gro"));

    const std::string frames = readFile(folder / "frames.gro");
    writeFile(folder / "cut.gro", frames.substr(0, frames.size() - 100));
    expectRefusal({"-rerun", "cut.gro"}, "cut.gro: Line");
    expectRefusal({"-rerun", "frames.tng"}, "-rerun takes only a .xtc, .trr, .cpt, .gro");
}

TEST_F(JobScript, StartsItsNextStageFromAnyFormat)
{
    for (const std::string integrator : {"md", "steep"}) {
        SCOPED_TRACE(integrator);
        grompp(folder, "water", {.mdp = "nsteps = 2\nintegrator = " + integrator});
        for (const char* name : {"end.g96", "end.pdb"}) {
            ASSERT_TRUE(succeeded(run({"-c", name})));
            gmx(folder, {"grompp", "-c", name, "-p", dataFile("water.top"), "-o", "next", "-maxwarn", "5"});
        }
        ASSERT_TRUE(succeeded(run({"-rerun", "end.g96", "-e", "again"})));
        EXPECT_NEAR(energyTerm(folder, "again.edr", "Potential").at(0),
                    energyTerm(folder, "ener.edr", "Potential").back(), 0.2);
        EXPECT_EQ(readFile(folder / "end.g96").find("VELOCITY") != std::string::npos, integrator == "md");
        EXPECT_THAT(readFile(folder / "end.pdb"), HasSubstr("\nCRYST1"));
    }
}

TEST_F(JobScript, FindsARecordOfTheRunInTheLog)
{
    grompp(folder, "water",
           {.mdp = "nsteps = 10\ndt = 0.002\nnstlog = 5\ncoulombtype = PME\nfourier-nx = 20\nld-seed = "
                   "77\ntcoupl = v-rescale\n"
                   "tc-grps = System\ntau-t = 1\nref-t = 300\nannealing = single\nannealing-npoints = 2\n"
                   "annealing-time = 0 0.1\nannealing-temp = 300 350\n"});
    ASSERT_TRUE(succeeded(run()));
    for (const std::string& lines :
         Words{"\nRunning on 1 node with total [1-9][0-9]* cores", "\nHardware detected on host [^ ]+:\n",
               "\nInput Parameters:\n   integrator  += md\n", " ld-seed += 77\n", " fourier-nx += 20\n",
               "\nStarted mdrun on rank 0 " + date, "\nWriting checkpoint, step 10 at " + date,
               " 5 +0.01000\n\nCurrent ref_t for group System:    305.0\n\n   Energies",
               "\n +Time: +[0-9.]+ +[0-9.]+ +[0-9.]+\n[^\n]*\nPerformance: [ 0-9.]+\nFinished mdrun on rank "
               "0 " +
                   date + "\n$"})
        EXPECT_THAT(log(), ContainsRegex(lines));
}

TEST_F(JobScript, FindsFinishedOnlyAfterAJobThatEndedInOrder)
{
    grompp(folder, "argon", {.mdp = "nsteps = 1000\nnstxout = 1"});
    ASSERT_TRUE(succeeded(run({"-maxh", "1e-9"})));
    EXPECT_EQ(countInLog("Finished mdrun"), 1);
    ASSERT_TRUE(succeeded(run({"-cpi", "-nsteps", "1", "-maxh", "1e99", "-cpt", "1e99"})));
    EXPECT_EQ(countInLog("Started mdrun"), 2);
    EXPECT_EQ(countInLog("Input Parameters:"), 1);
    EXPECT_EQ(countInLog("Finished mdrun"), 1);

    // The next job has a longer input, and can't write its structure.
    grompp(folder, "argon", {.mdp = "nsteps = 2000\nnstxout = 1"});
    std::filesystem::create_symlink("/dev/full", folder / "full.gro");
    EXPECT_TRUE(refused(run({"-cpi", "-nsteps", "1", "-c", "full.gro"}), "full.gro"));
    EXPECT_EQ(countInLog("Input Parameters:"), 2);
    EXPECT_EQ(countInLog("Finished mdrun"), 0);

    grompp(folder, "argon", {.mdp = "nsteps = 2\nintegrator = steep"});
    ASSERT_TRUE(succeeded(run()));
    EXPECT_THAT(log(),
                ContainsRegex("\nStarted Steepest Descents on rank 0 .*\nFinished mdrun on rank 0 " + date));
}

TEST_F(JobScript, KeepsItsCommandLines)
{
    grompp(folder, "argon", {.mdp = "nsteps = 0"});
    for (const Words& flags : {Words{"-dd", "0", "-dlb", "n", "-pin", "of", "-nb", "c"},
                               {"-dd", "1", "-v", "Yes", "-confout", "FALSE", "-noh", "-version", "no"},
                               {"-dd", "1.0", "1", "1", "-nsteps", "+1", "-maxh", "+1", "-cpt", "-.5"},
                               {"-gpu_id", "", "-gputasks", "", "-cpi", "", "-debug", "-c", "END.PDB"}})
        EXPECT_TRUE(succeeded(run(flags))) << flags[1];
    EXPECT_THAT(readFile(folder / "END.PDB"), HasSubstr("\nCRYST1"));
    expectRefusal({"-dd", "1", "1"}, "-dd takes three whole numbers");
    expectRefusal({"-dd", "1.5"}, "-dd takes three whole numbers");
    expectRefusal({"-dd", "2"}, "-dd 2 2 2 does not make");
    expectRefusal({"-dlb", "never"}, "-dlb must be one of");

    const auto before = contents();
    const CommandResult first =
        runQuadrille(folder, {"-quiet", "-nobackup", "-nice", "0", "-nocopyright", "mdrun", "-nb", "cpu",
                              "-nt", "1", "-quiet", "-nice", "0"});
    EXPECT_TRUE(succeeded(first));
    EXPECT_THAT(first.err, Not(HasSubstr("quiet")));
    EXPECT_EQ(contents().size(), before.size());
    for (const Words& words :
         {Words{"mdrun", "-version"}, {"mdrun", "--version"}, {"-quiet", "--version"}, {"-version", "mdrun"}})
        EXPECT_EQ(runQuadrille(folder, words).out, "Quadrille " QUADRILLE_VERSION "\n");
    for (const Words& words : {Words{"help", "mdrun"}, {"-h", "mdrun"}, {"-quiet", "mdrun", "-hidden", "-h"}})
        EXPECT_THAT(runQuadrille(folder, words).out, testing::StartsWith("Usage: quadrille mdrun"));
    EXPECT_TRUE(refused(runQuadrille(folder, {"-quiet", "grompp"}), "Unknown command 'grompp'"));
}

/// A shell that becomes mdrun, and is sent SIGUSR1 from when `main` has begun until its progress shows in
/// `err`, and then SIGTERM. Bit 9 of the mask of caught signals is SIGUSR1's.
const std::string pestered = R"sh(
    (until [ "/proc/$$/exe" -ef "$0" ] && grep -Eq '^SigCgt:.*[2367abef]..$' /proc/$$/status; do kill -0 $$ || exit; done
     for n in $(seq 3000); do grep -Eqs '^(step|Step=)' err && break; kill -USR1 $$ || exit; sleep 0.02; done
     kill -TERM $$) &
    exec "$0" "$@" 2>>err)sh";

TEST_F(JobScript, GetsTheProgressForSigusr1)
{
    grompp(folder, "argon", {.mdp = "nsteps = -1"});
    std::vector<Words> devices = {{"-nb", "cpu", "-nt", "1"}};
    if (openTestDevice(Backend::OpenCL)) devices.push_back({"-nb", "gpu", "-backend", "opencl"});
    for (const Words& device : devices) {
        writeFile(folder / "err", "");
        Words command{"env", "GMX_GPU_DISABLE_COMPATIBILITY_CHECK=1"};
        if (findOpenCLGpus().gpus.empty()) command.emplace_back("GMX_OCL_FORCE_CPU=1");
        EXPECT_EQ(
            runCommand(folder, command + Words{"sh", "-c", pestered, programPath(), "mdrun"} + device).status,
            1);
        EXPECT_THAT(readFile(folder / "err"),
                    ContainsRegex("\nstep [0-9]+, [0-9.]+ ns/day so far\n.*Stopped by SIGTERM"));
        EXPECT_EQ(countInLog("Finished mdrun"), 1);
    }
}

TEST_F(JobScript, GetsTheProgressForSigusr1OnAnyRank)
{
    if (std::string_view(TEST_MPIRUN).empty()) GTEST_SKIP() << "built without MPI";
    grompp(folder, "argon", {.mdp = "nsteps = -1"});
    const Words command{programPath(), "mdrun", "-nb", "cpu", "-ntomp", "1", "-pin", "off"};
    const std::string script =
        R"(if [ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ]; then exec "$0" "$@" 2>>err; fi)" + pestered;
    runCommand(folder, Words{TEST_LAUNCHER, TEST_MPIRUN, "2", "sh", "-c", script} + command);
    EXPECT_THAT(readFile(folder / "err"), ContainsRegex("\nstep [0-9]+, .*Stopped by SIGTERM"));
    EXPECT_THAT(log(), HasSubstr("\nRunning on 1 node with"));
}

} // namespace
} // namespace quadrille::test

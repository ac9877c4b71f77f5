// Checkpoints, interruptions and reruns, with GROMACS on the other side wherever it has one.
#include "cli/program.h"
#include "cli/results.h"
#include "fileio/tpr.h"

#include <gmock/gmock.h>

#include <csignal>
#include <random>

namespace quadrille::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

/// No interval divides another or a pair search's, so that checkpoints fall at any phase of them.
const std::string oddOutputs = "nstxout = 7\nnstvout = 7\nnstxout-compressed = 11\nnstcalcenergy = 3\n"
                               "nstenergy = 27\nnstlog = 0\nnstcomm = 3\ngen-vel = yes\ngen-seed = 1\n";

std::string couplingBy(const std::string& thermostat, const std::string& barostat)
{
    return "tcoupl = " + thermostat + "\ntc-grps = System\ntau-t = 0.2\nref-t = 300\nnsttcouple = 3\n" +
           "pcoupl = " + barostat + "\ntau-p = 1\nref-p = 1\ncompressibility = 4.5e-5\nnstpcouple = 3\n";
}

const std::vector<std::string> couplings = {couplingBy("v-rescale", "c-rescale"),
                                            couplingBy("nose-hoover", "parrinello-rahman"),
                                            couplingBy("no", "no") + "integrator = sd\n", "",
                                            couplingBy("berendsen", "berendsen") + "coulombtype = pme\n"};

void expectSameOutputs(const ScratchFolder& folder, const std::string& one, const std::string& other)
{
    for (const char* extension : {".trr", ".xtc", ".edr", ".gro"}) {
        const std::string bytes = readFile(folder / (one + extension));
        EXPECT_TRUE(!bytes.empty() && bytes == readFile(folder / (other + extension))) << extension;
    }
    const auto averages = [&](const std::string& name) {
        const std::string log = readFile(folder / (name + ".log"));
        const size_t start = log.rfind("A V E R A G E S");
        return log.substr(start, log.rfind("Time in steps") - start);
    };
    EXPECT_EQ(averages(one), averages(other));
}

void expectNear(const std::vector<double>& ours, const std::vector<double>& theirs, double tolerance)
{
    EXPECT_FALSE(ours.empty());
    EXPECT_THAT(ours, testing::Pointwise(testing::DoubleNear(tolerance), theirs));
}

using Chains = ProgramOnEveryBackend;
ON_EVERY_BACKEND(Chains);

TEST_P(Chains, OfJobsGiveTheBitsOfOneRun)
{
    for (const std::string& coupling :
         std::span(couplings).first(GetParam() == Backend::Host ? couplings.size() : 1)) {
        SCOPED_TRACE(coupling);
        grompp(folder, "mixture", {.mdp = oddOutputs + coupling + "nsteps = 0\n"});
        ASSERT_TRUE(succeeded(run({"mdrun"})));
        const auto period = static_cast<int>(numberAfter(readFile(folder / "md.log"), "searched every"));
        gmx(folder, {"convert-tpr", "-nsteps", std::to_string(2 * period + 5), "-o", "long.tpr"});
        ASSERT_TRUE(succeeded(run({"mdrun", "-s", "long", "-deffnm", "whole"})));

        fs::remove(folder / "chain.cpt");
        for (int job = 1; job <= 3; ++job) {
            const CommandResult result =
                run({"mdrun", "-s", "long", "-deffnm", "chain", "-cpi", "-maxh", "1e-12"});
            ASSERT_TRUE(succeeded(result));
            EXPECT_EQ(result.err.find("Stopped by -maxh") != std::string::npos, job < 3);
            EXPECT_EQ(fs::exists(folder / "chain.gro"), job == 3);
        }
        expectSameOutputs(folder, "chain", "whole");
    }
}

TEST_P(Chains, GoOnFromTheCpu)
{
    grompp(folder, "mixture", {.mdp = oddOutputs + couplings[0] + "nsteps = 30\n"});
    ASSERT_TRUE(
        succeeded(runQuadrille(folder, {"mdrun", "-nb", "cpu", "-nt", "1", "-e", "whole", "-noconfout"})));
    ASSERT_TRUE(succeeded(runQuadrille(folder, {"mdrun", "-nb", "cpu", "-nt", "1", "-nsteps", "13"})));
    ASSERT_TRUE(succeeded(run({"mdrun", "-cpi"})));
    for (const char* term : {"Potential", "Kinetic En.", "Conserved En."})
        expectNear(energyTerm(folder, "ener.edr", term), energyTerm(folder, "whole.edr", term), 0.1);
}

using Reruns = ProgramOnEveryBackend;
ON_EVERY_BACKEND(Reruns);

TEST_P(Reruns, MatchGromacs)
{
    grompp(folder, "mixture",
           {.mdp = oddOutputs + couplings[0] +
                   "nstfout = 1\nDispCorr = Ener\nrvdw = 0.75\nrcoulomb = 0.75\n"
                   "define = -DNO_ONE_ATOM_SITE\nnsteps = 22\ncompressed-x-precision = 100\n"});
    gmx(folder, {"mdrun", "-nt", "1", "-nb", "cpu", "-s", "topol", "-deffnm", "source"});
    for (const Words& source : {Words{"source.trr"}, {"source.xtc"}, {"source.xtc", "-rerunvsite"}}) {
        SCOPED_TRACE(source.back());
        const Words flags = Words{"-s", "topol", "-rerun"} + source;
        gmx(folder, Words{"mdrun", "-nt", "1", "-nb", "cpu", "-deffnm", "ref"} + flags);
        ASSERT_TRUE(succeeded(run(Words{"mdrun"} + flags)));
        for (const char* term : {"Potential", "Bond", "LJ (SR)", "Disper. corr."})
            expectNear(energyTerm(folder, "ener.edr", term), energyTerm(folder, "ref.edr", term), 0.2);
        EXPECT_LT(
            relativeError(dumpedVectors(folder, "traj.trr", "f"), dumpedVectors(folder, "ref.trr", "f")),
            1e-4);
        EXPECT_THAT(readFile(folder / "ener.edr"), Not(HasSubstr("Kinetic")));
        for (const char* name : {"state.cpt", "confout.gro", "traj_comp.xtc"})
            EXPECT_FALSE(fs::exists(folder / name));
    }
}

class Restarts : public CpuProgram {
protected:
    void SetUp() override { grompp(folder, "water", {.mdp = oddOutputs + "nsteps = 30\n"}); }

    /// Runs `script` in a shell, where the function `mdrun` becomes the program.
    CommandResult shell(const std::string& script)
    {
        return runCommand(folder, {"sh", "-c", R"(mdrun() { exec "$0" mdrun -nb cpu -nt 1 "$@"; };)" + script,
                                   programPath()});
    }

    std::string dumpedCheckpoint(const std::string& name) { return gmx(folder, {"dump", "-cp", name}).out; }
};

TEST_F(Restarts, PassBetweenGromacsAndUs)
{
    const Words gromacs = {"mdrun", "-nt", "1", "-nb", "cpu", "-s", "topol"};
    for (const std::string& coupling : {couplingBy("berendsen", "berendsen"), couplings[1]}) {
        SCOPED_TRACE(coupling);
        grompp(folder, "water", {.mdp = oddOutputs + coupling + "nsteps = 54\n"});
        gmx(folder, gromacs + Words{"-deffnm", "whole"});

        gmx(folder, gromacs + Words{"-deffnm", "theirs", "-nsteps", "19"});
        const CommandResult result = mdrun({"-s", "topol", "-deffnm", "theirs", "-cpi", "-append"});
        ASSERT_TRUE(succeeded(result));
        EXPECT_THAT(result.err, Not(HasSubstr("terms")));
        EXPECT_EQ(dumpedVectors(folder, "theirs.xtc", "x").size(), 648U * 5);
        EXPECT_THAT(readFile(folder / "theirs.log"), HasSubstr("Statistics over 55 steps using 19 frames"));
        const auto average = [&](const std::string& edr) {
            return numberAfter(gmx(folder, {"energy", "-f", edr}, "Potential\n").out, "\nPotential");
        };
        EXPECT_NEAR(average("theirs.edr"), average("whole.edr"), 0.2);

        ASSERT_TRUE(succeeded(mdrun({"-s", "topol", "-deffnm", "ours", "-nsteps", "19"})));
        gmx(folder, gromacs + Words{"-deffnm", "ours", "-cpi", "-noappend"});
        for (const auto& [term, tolerance] :
             {std::pair{"Potential", 0.5}, {"Conserved En.", 0.2}, {"Volume", 1e-4}}) {
            SCOPED_TRACE(term);
            const std::vector<double> whole = energyTerm(folder, "whole.edr", term);
            expectNear(energyTerm(folder, "theirs.edr", term), whole, tolerance);
            expectNear(energyTerm(folder, "ours.part0002.edr", term), {whole[1], whole[2]}, tolerance);
        }
    }
}

TEST_F(Restarts, GoOnFromANewerGromacs)
{
    fs::copy_file(dataFile("argon-2026.cpt"), folder / "state.cpt");
    grompp(folder, "argon", {.mdp = "nstxout = 10\nnstvout = 10\n"});
    ASSERT_TRUE(succeeded(mdrun({"-deffnm", "whole", "-s", "topol"})));
    ASSERT_TRUE(succeeded(mdrun({"-cpi", "-noappend"})));
    const std::vector<double> whole = energyTerm(folder, "whole.edr", "Potential");
    expectNear(energyTerm(folder, "ener.part0002.edr", "Potential"), {whole[1], whole[2]}, 0.01);
}

TEST_F(Restarts, StartTheNextStageThroughGrompp)
{
    grompp(folder, "mixture", {.mdp = oddOutputs + couplings[0] + "nsteps = 14\n"});
    ASSERT_TRUE(succeeded(mdrun()));
    grompp(
        folder, "mixture",
        {.mdp = "continuation = yes\nnsteps = 0\n", .output = "next.tpr", .arguments = {"-t", "state.cpt"}});
    ASSERT_TRUE(succeeded(mdrun({"-deffnm", "next"})));
    EXPECT_EQ(readFile(folder / "next.gro").size(), readFile(folder / "confout.gro").size());
    EXPECT_NEAR(energyTerm(folder, "next.edr", "Potential")[0],
                energyTerm(folder, "ener.edr", "Potential").back(), 0.02);
    gmx(folder, {"trjconv", "-f", "state.cpt", "-o", "state.trr"});
    const std::vector<Atom> atoms = readTpr(folder / "topol.tpr").topology.atoms;
    for (const std::string name : {"x", "v"}) {
        const std::vector<Vec3> written = dumpedVectors(folder, "traj.trr", name);
        ASSERT_EQ(written.size(), 3 * atoms.size());
        std::vector<Vec3> last(written.end() - std::ssize(atoms), written.end());
        for (size_t atom = 0; atom < atoms.size(); ++atom)
            if (name == "v" && atoms[atom].mass == 0) last[atom] = {}; // a site's is no part of the state
        EXPECT_TRUE(dumpedVectors(folder, "state.trr", name) == last) << name;
    }
}

TEST_F(Restarts, ExtendARun)
{
    ASSERT_TRUE(succeeded(mdrun({"-cpi"})));
    const std::string finished = readFile(folder / "traj.trr");
    ASSERT_TRUE(succeeded(mdrun({"-cpi"})));
    EXPECT_TRUE(readFile(folder / "traj.trr") == finished);

    gmx(folder, {"convert-tpr", "-extend", "0.024", "-o", "longer.tpr"});
    ASSERT_TRUE(succeeded(mdrun({"-s", "longer", "-cpi", "state"})));
    ASSERT_TRUE(succeeded(mdrun({"-s", "longer", "-deffnm", "whole"})));
    expectNear(energyTerm(folder, "ener.edr", "Potential"), energyTerm(folder, "whole.edr", "Potential"),
               0.05);
    EXPECT_EQ(fs::file_size(folder / "traj.trr"), fs::file_size(folder / "whole.trr"));
    EXPECT_THAT(dumpedCheckpoint("state_prev.cpt"), HasSubstr("step = 30\n"));

    expectRefusal({"-cpi"}, "at step 54, past the run input's last, 30");
    ASSERT_TRUE(succeeded(mdrun({"-cpi", "-nsteps", "6", "-cpnum"})));
    EXPECT_THAT(dumpedCheckpoint("state_step60.cpt"), HasSubstr("step = 60\n"));
}

TEST_F(Restarts, WriteNumberedParts)
{
    ASSERT_TRUE(succeeded(mdrun({"-nsteps", "7"})));
    const std::string first = readFile(folder / "traj.trr");
    ASSERT_TRUE(succeeded(mdrun({"-cpi", "-noappend", "-nsteps", "7"})));
    expectRefusal({"-cpi", "-append"}, "numbered parts");
    ASSERT_TRUE(succeeded(mdrun({"-cpi"})));
    EXPECT_TRUE(readFile(folder / "traj.trr") == first);
    EXPECT_THAT(readFile(folder / "md.part0003.log"), HasSubstr("Statistics over 17 steps using 6 frames"));
    EXPECT_TRUE(fs::exists(folder / "confout.part0003.gro"));
    gmx(folder, {"trjcat", "-f", "traj.trr", "traj.part0002.trr", "traj.part0003.trr", "-o", "all.trr"});
    EXPECT_EQ(dumpedVectors(folder, "all.trr", "x").size(), 648U * 5);
}

TEST_F(Restarts, RefuseWhatDoesNotFitAndTouchNothing)
{
    expectRefusal({"-cpi", "-append"}, "state.cpt, which is missing");
    ASSERT_TRUE(succeeded(mdrun({"-nsteps", "10"})));
    ASSERT_TRUE(succeeded(mdrun({"-cpi", "-nsteps", "10"})));
    for (const char* name : {"state.cpt", "md.log", "ener.edr", "traj.trr", "traj_comp.xtc"}) {
        const std::string good = readFile(folder / name);
        std::string changed = good;
        changed[200] ^= 1;
        for (const std::string& bad : {changed, good.substr(0, 200), std::string()}) {
            writeFile(folder / name, bad);
            expectRefusal({"-cpi"}, name);
            expectRefusal({"-cpi"}, name == std::string("state.cpt") ? "state_prev.cpt" : "-noappend");
        }
        writeFile(folder / name, good);
    }
    expectRefusal({"-cpi", "-o", "elsewhere"}, "elsewhere.trr is missing");
    expectRefusal({"-cpi", "-cpo", "absent/state"}, "absent/state.cpt");

    grompp(folder, "argon", {.output = "argon.tpr"});
    expectRefusal({"-cpi", "-s", "argon"}, "another system");
    grompp(folder, "water", {.mdp = couplings[0], .output = "coupled.tpr"});
    expectRefusal({"-cpi", "-s", "coupled"}, "gmx grompp -t");

    ASSERT_TRUE(succeeded(mdrun({"-cpi", "state_prev"})));
    EXPECT_EQ(dumpedVectors(folder, "traj.trr", "x").size(), 648U * 5);
}

TEST_F(Restarts, KeepTheLastCheckpointWhenTheDiskIsFull)
{
    ASSERT_TRUE(succeeded(mdrun({"-nsteps", "10"})));
    const std::string saved = readFile(folder / "state.cpt");
    fs::create_symlink("/dev/full", folder / "state.cpt.tmp");
    EXPECT_TRUE(refused(mdrun({"-cpi"}), "state.cpt.tmp: No space left"));
    EXPECT_TRUE(readFile(folder / "state.cpt") == saved);
    EXPECT_TRUE(succeeded(mdrun({"-cpi"})));
}

TEST_F(Restarts, FollowASignalAndExcludeASecondRun)
{
    for (const std::string signal : {"TERM", "INT"}) {
        const CommandResult result = shell(
            "rm -f md.log; mdrun -nsteps -1 & until [ -s md.log ]; do kill -0 $! || exit; sleep 0.01; done;"
            "(mdrun 2>&1); kill -" +
            signal + " $!; wait $!");
        EXPECT_THAT(result.out, HasSubstr("Another run is writing"));
        EXPECT_EQ(result.status, 1);
        const auto step = static_cast<int>(numberAfter(result.err, "Stopped by SIG" + signal + " at step"));
        EXPECT_THAT(dumpedCheckpoint("state.cpt"), HasSubstr("step = " + std::to_string(step) + "\n"));
        EXPECT_TRUE(succeeded(mdrun({"-cpi", "-nsteps", "1"})));
    }
}

TEST_F(Restarts, LoseNothingToKills)
{
    grompp(folder, "water", {.mdp = oddOutputs + couplings[0] + "nsteps = 1500\ndt = 0.002\n"});
    ASSERT_TRUE(succeeded(mdrun({"-s", "topol", "-deffnm", "whole", "-nt", "1", "-cpt", "-1"})));
    EXPECT_FALSE(fs::exists(folder / "whole.cpt"));

    // Each run is killed once its trajectory has outgrown the last one's by a seeded amount.
    std::mt19937 random(1);
    const std::uintmax_t fullSize = fs::file_size(folder / "whole.trr");
    int killCount = 0;
    for (std::uintmax_t size = 0; (size += random() % (fullSize / 15)) < fullSize;) {
        const CommandResult result =
            shell("mdrun -s topol -deffnm killed -cpi -cpt 0 & until [ -f killed.trr ] && [ $(wc -c < "
                  "killed.trr) -gt " +
                  std::to_string(size) + " ]; do kill -0 $! || break; done; kill -KILL $!; wait $!");
        ASSERT_THAT(result.status, testing::AnyOf(0, 128 + SIGKILL)) << result.err;
        killCount += result.status != 0 && fs::exists(folder / "killed.cpt") ? 1 : 0;
    }
    EXPECT_GT(killCount, 0);
    ASSERT_TRUE(succeeded(mdrun({"-s", "topol", "-deffnm", "killed", "-cpi", "-nt", "1"})));
    expectSameOutputs(folder, "killed", "whole");
}

TEST_F(Restarts, RefuseBadReruns)
{
    ASSERT_TRUE(succeeded(mdrun()));
    grompp(folder, "argon", {.output = "argon.tpr"});
    writeFile(folder / "empty.xtc", "");
    fs::copy_file(folder / "md.log", folder / "text.trr");
    expectRefusal({"-rerun"}, "rerun.xtc");
    expectRefusal({"-rerun", "empty"}, "is empty");
    expectRefusal({"-rerun", "text"}, "not a .trr or .xtc");
    expectRefusal({"-rerun", "ener.edr"}, "only a .xtc, .trr, .cpt, .gro");
    expectRefusal({"-rerun", "traj.trr"}, "same file as the input");
    expectRefusal({"-rerun", "traj_comp", "-cpi"}, "can't be combined");
    expectRefusal({"-rerun", "traj_comp", "-s", "argon"}, "648 atoms");

    fs::resize_file(folder / "traj_comp.xtc", fs::file_size(folder / "traj_comp.xtc") - 4);
    expectRefusal({"-rerun", "traj_comp"}, "cut off");
}

TEST_F(Restarts, CompressOnlyTheGroupsAskedFor)
{
    grompp(folder, "mixture",
           {.mdp = "nsteps = 0\nnstxout-compressed = 1\ncompressed-x-grps = Water\ncontinuation = yes\n"});
    gmx(folder, {"mdrun", "-nt", "1", "-nb", "cpu", "-s", "topol", "-deffnm", "ref"});
    ASSERT_TRUE(succeeded(mdrun()));
    const std::vector<Vec3> ours = dumpedVectors(folder, "traj_comp.xtc", "x");
    EXPECT_EQ(ours.size(), 600U);
    EXPECT_LT(relativeError(ours, dumpedVectors(folder, "ref.xtc", "x")), 1e-3);
}

} // namespace
} // namespace quadrille::test

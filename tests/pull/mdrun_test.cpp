// Pulled runs, beside those of GROMACS and with its tools.
#include "cli/folders.h"
#include "cli/results.h"

#include <csignal>

namespace quadrille::test {
namespace {

using Table = std::vector<std::vector<double>>;

Table tableIn(const std::filesystem::path& path)
{
    std::istringstream lines(readFile(path));
    Table rows;
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words(line);
        if (std::vector<double> row{std::istream_iterator<double>(words), {}}; !row.empty())
            rows.push_back(row);
    }
    return rows;
}

std::string headingOf(const std::filesystem::path& path)
{
    const std::string text = readFile(path);
    const size_t first = text.find("@    title");
    return text.substr(first, text.find('\n', text.rfind('@')) - first);
}

void expectSameTable(const ScratchFolder& folder, const std::string& ours, const std::string& theirs,
                     double tolerance)
{
    EXPECT_EQ(headingOf(folder / ours), headingOf(folder / theirs));
    const Table rows = tableIn(folder / ours), expected = tableIn(folder / theirs);
    ASSERT_EQ(rows.size(), expected.size());
    ASSERT_GT(rows.size(), 1);
    for (size_t n = 0; n < rows.size(); ++n)
        EXPECT_THAT(rows[n], testing::Pointwise(testing::DoubleNear(tolerance), expected[n]))
            << ours << ", row " << n;
}

/// Of the mixture. Group 3 has virtual sites, and group 4 is one.
void gromppPulled(const ScratchFolder& folder, const std::string& mdp)
{
    std::string groups = "[ System ]\n";
    for (int atom = 1; atom <= 670; ++atom)
        groups += fmt::format("{}\n", atom);
    writeFile(
        folder / "pull.ndx",
        groups + "[ Head ]\n1 2 3 4\n[ Tail ]\n13 14 15 16\n[ Frame ]\n45 46 47 48 49 50 51\n[ Site ]\n51\n");
    const std::string common =
        "define = -DNO_ONE_ATOM_SITE\ngen-vel = yes\ngen-seed = 1\npull = yes\npull-ngroups = "
        "4\npull-ncoords = 2\n"
        "pull-group1-name = Head\npull-group2-name = Tail\npull-group3-name = Frame\npull-group4-name = "
        "Site\n"
        "pull-coord1-groups = 1 2\npull-coord1-start = yes\npull-coord1-k = 2000\n"
        "pull-coord2-groups = 2 4\npull-coord2-start = yes\npull-coord2-k = 1000\npull-coord2-init = 0.1\n"
        "pull-coord2-dim = Y N Y\npull-nstxout = 5\npull-nstfout = 2\n";
    grompp(folder, "mixture", {.mdp = common + mdp, .arguments = {"-n", "pull.ndx"}});
}

const std::string constraints =
    "pull-coord1-type = constraint\npull-coord1-rate = 0.3\npull-coord1-init = 0.002\n"
    "pull-group1-weights = 1 2 1 0.5\npull-coord2-type = constraint\npull-coord2-groups = 2 3\n"
    "pull-coord2-init = 0\n";

using PulledRun = ProgramOnEveryBackend;
ON_EVERY_BACKEND(PulledRun);

TEST_P(PulledRun, ConstrainsItsStartAsGromacsDoes)
{
    for (const char* frozen : {"", "freezegrps = Tail\nfreezedim = Y Y Y\ncomm-mode = none\n"}) {
        gromppPulled(folder,
                     constraints + frozen + "pull-print-components = yes\npull-print-ref-value = yes\n");
        runGromacs(folder);
        ASSERT_TRUE(succeeded(run({"mdrun"})));
        expectSameTable(folder, "pullx.xvg", "ref_pullx.xvg", 3e-5);
        // A force is a displacement times a mass over dt^2: 5 kJ/mol/nm are 1e-7 nm.
        expectSameTable(folder, "pullf.xvg", "ref_pullf.xvg", 15);
        for (const char* term : {"Kinetic En.", "Vir-XZ"})
            EXPECT_THAT(energyTerm(folder, "ener.edr", term),
                        testing::Pointwise(testing::DoubleNear(term[0] == 'K' ? 0.1 : 5),
                                           energyTerm(folder, "ref.edr", term)));
    }
}

TEST_P(PulledRun, FollowsGromacsInRerunsAndMinimisations)
{
    const std::string moving = "pull-coord1-rate = 2\nnstxout = 5\ntinit = 0.05\n";
    gromppPulled(folder, moving);
    runGromacs(folder);
    ASSERT_TRUE(succeeded(run({"mdrun", "-rerun", "ref.trr"})));
    expectSameTable(folder, "pullx.xvg", "ref_pullx.xvg", 1e-5);
    EXPECT_NEAR(energyTerm(folder, "ener.edr", "COM Pull En.").back(),
                energyTerm(folder, "ref.edr", "COM Pull En.").back(), 1e-3);

    gromppPulled(folder, moving + "integrator = steep\nnsteps = 4\nnstenergy = 1\npull-coord1-init = "
                                  "0.5\npull-coord2-groups = 2 3\n");
    runGromacs(folder);
    ASSERT_TRUE(succeeded(run({"mdrun", "-deffnm", "steep", "-s", "topol"})));
    EXPECT_THAT(energyTerm(folder, "steep.edr", "COM Pull En."),
                testing::Pointwise(testing::DoubleNear(0.01), energyTerm(folder, "ref.edr", "COM Pull En.")));
    EXPECT_FALSE(exists(folder / "steep_pullx.xvg"));
}

using PullFiles = CpuProgram;

TEST_F(PullFiles, AreNamedAsGromacsNamesThem)
{
    gromppPulled(folder, "nsteps = 0\n");
    ASSERT_TRUE(succeeded(mdrun({"-s", "topol", "-deffnm", "both"})));
    ASSERT_TRUE(succeeded(mdrun({"-s", "topol", "-deffnm", "one", "-pf", "forces"})));
    EXPECT_THAT(headingOf(folder / "both_pullx.xvg"), HasSubstr("Pull COM"));
    EXPECT_THAT(headingOf(folder / "both_pullf.xvg"), HasSubstr("Pull force"));
    EXPECT_THAT(headingOf(folder / "one.xvg"), HasSubstr("Pull COM"));
    EXPECT_THAT(headingOf(folder / "forces.xvg"), HasSubstr("Pull force"));
    expectRefusal({"-px", "same", "-pf", "same"}, "same.xvg is the same file");
}

TEST_F(PullFiles, AreNotAppendedToWithOtherColumns)
{
    gromppPulled(folder, "");
    ASSERT_TRUE(succeeded(mdrun({"-nsteps", "10"})));
    gromppPulled(folder, "pull-print-com = yes\n");
    expectRefusal({"-cpi"}, "Can't append to pullx.xvg, because the run input asks for other columns");
}

TEST_F(PullFiles, GoOnFromTheCheckpointsOfEitherProgram)
{
    gromppPulled(folder, "pull-pbc-ref-prev-step-com = yes\npull-fout-average = yes\npull-nstfout = 4\n");
    const Words theirs{"mdrun", "-s", "topol", "-nt", "1", "-nb", "cpu", "-deffnm"};
    gmx(folder, theirs + Words{"whole"});
    gmx(folder, theirs + Words{"first", "-nsteps", "10"});
    ASSERT_TRUE(succeeded(mdrun({"-s", "topol", "-deffnm", "first", "-cpi"})));
    expectSameTable(folder, "first_pullx.xvg", "whole_pullx.xvg", 2e-5);

    ASSERT_TRUE(succeeded(mdrun({"-s", "topol", "-deffnm", "last", "-nsteps", "10"})));
    gmx(folder, theirs + Words{"last", "-cpi", "last.cpt", "-noappend"});
    EXPECT_THAT(tableIn(folder / "last.part0002_pullx.xvg").back(),
                testing::Pointwise(testing::DoubleNear(2e-5), tableIn(folder / "whole_pullx.xvg").back()));
}

TEST_F(PullFiles, EndBeforeTheGroupsAreHalfABoxApart)
{
    gromppPulled(folder, "pull-coord1-rate = 2\npull-coord1-k = 50000\nnsteps = 1000\nnstenergy = 20\n");
    EXPECT_TRUE(refused(mdrun(), "the distance between pull groups 1 and 2"));
    EXPECT_THAT(tableIn(folder / "pullx.xvg").back().at(1),
                testing::AllOf(testing::Gt(0.95), testing::Lt(0.49 * 2.1)));

    gromppPulled(folder, constraints + "integrator = steep\n");
    expectRefusal({}, "A minimisation can't keep a pull coordinate of the type constraint");
}

/// It passes step 1000, at which atoms are wrapped into the box.
TEST_F(PullFiles, KeepTheirBitsAcrossRanksKillsAndRestarts)
{
    const std::string coupled =
        "init-step = 900\nnsteps = 200\nnstxout = 10\ntcoupl = v-rescale\ntc-grps = System\ntau-t = 0.2\n"
        "ref-t = 300\npcoupl = c-rescale\ntau-p = 2\nref-p = 1\ncompressibility = 4.5e-5\n"
        "pull-print-com = yes\npull-xout-average = yes\npull-nstxout = 7\n";
    const std::string cylinder =
        "pull-pbc-ref-prev-step-com = yes\npull-group3-name = System\npull-group3-pbcatom = 1\n"
        "pull-coord2-geometry = cylinder\npull-coord2-groups = 3 2\npull-coord2-vec = 0 0 1\n"
        "pull-coord2-dim = N N Y\npull-cylinder-r = 0.6\npull-coord2-start = no\npull-fout-average = yes\n";
    const std::string killed = R"((until [ -f chain.cpt ] && [ $(wc -l < chain_pullf.xvg) -gt 60 ]; do
            kill -0 $$ || exit; sleep 0.002; done; kill -KILL $$) &
        exec "$0" mdrun -reprod -nb cpu -ntomp 1 -pin off -s topol -deffnm chain -cpi -cpt 0 -nsteps -1)";
    for (const std::string& method : {cylinder, constraints}) {
        gromppPulled(folder, coupled + method);
        const auto run = [&](const char* name, int rankCount, const Words& flags) {
            return succeeded(
                runCommand(folder, onRanks(oneRankAnd({rankCount}).back()) +
                                       Words{programPath(), "mdrun", "-reprod", "-nb", "cpu", "-ntomp", "1",
                                             "-pin", "off", "-s", "topol", "-deffnm", name} +
                                       flags));
        };
        ASSERT_TRUE(run("chain", 3, {"-nsteps", "31"}));
        ASSERT_EQ(runCommand(folder, {"sh", "-c", killed, programPath()}).status % 128, SIGKILL);
        ASSERT_TRUE(run("chain", 2, {"-cpi", "-nsteps", "120"}));
        const auto lastStep =
            std::lround(numberAfter(gmx(folder, {"dump", "-cp", "chain.cpt"}).out, "\nstep ="));
        ASSERT_TRUE(run("whole", 1, {"-nsteps", std::to_string(lastStep - 900)}));
        for (const std::string ending : {".trr", ".edr", ".gro", "_pullx.xvg", "_pullf.xvg"})
            EXPECT_TRUE(readFile(folder / ("chain" + ending)) == readFile(folder / ("whole" + ending)))
                << ending;
    }
}

using UmbrellaWindows = Folders;

/// Two atoms have only a spring of 50 kJ/mol/nm^2 between them, whose part along z is the potential of mean
/// force.
TEST_F(UmbrellaWindows, RunTogetherAndGiveGmxWhamTheirPotentialOfMeanForce)
{
    writeFile(
        folder / "pair.top",
        "[ defaults ]\n1 1\n[ atomtypes ]\nA 10 0 A 0 0\n[ moleculetype ]\npair 1\n[ atoms ]\n"
        "1 A 1 ONE A 1\n2 A 2 TWO B 2\n[ bonds ]\n1 2 6 0 50\n[ system ]\npair\n[ molecules ]\npair 1\n");
    writeFile(folder / "pair.gro", "pair\n2\n    1ONE      A    1   1.000   1.000   1.000\n"
                                   "    2TWO      B    2   1.000   1.000   1.200\n4 4 4\n");
    std::string inputs, forces;
    for (const std::string start : {"0.0", "0.2", "0.4", "0.6"}) {
        const std::string name = names.emplace_back("at" + start);
        std::filesystem::create_directory(folder / name);
        writeFile(folder / "pair.mdp",
                  "integrator = sd\ndt = 0.02\nnsteps = 30000\nld-seed = " + std::to_string(names.size()) +
                      "\ntc-grps = System\ntau-t = 0.3\nref-t = 300\nverlet-buffer-tolerance = -1\nrlist = "
                      "1.2\npull = yes\n"
                      "pull-ngroups = 2\npull-ncoords = 1\npull-group1-name = ONE\npull-group2-name = "
                      "TWO\npull-nstfout = 5\n"
                      "pull-coord1-groups = 1 2\npull-coord1-geometry = direction\npull-coord1-vec = 0 0 1\n"
                      "pull-coord1-dim = N N Y\npull-coord1-k = 200\npull-coord1-init = " +
                      start + "\n");
        gmx(folder,
            {"grompp", "-f", "pair.mdp", "-c", "pair.gro", "-p", "pair.top", "-o", name + "/topol.tpr"});
        inputs += name + "/topol.tpr\n";
        forces += name + "/pullf.xvg\n";
    }
    ASSERT_TRUE(succeeded(run({"-nt", "2"})));
    writeFile(folder / "inputs.dat", inputs);
    writeFile(folder / "forces.dat", forces);
    gmx(folder, {"wham", "-it", "inputs.dat", "-if", "forces.dat", "-b", "1", "-temp", "300", "-min", "0",
                 "-max", "0.5", "-bins", "10"});
    const Table profile = tableIn(folder / "profile.xvg");
    ASSERT_EQ(profile.size(), 10);
    for (const std::vector<double>& row : profile)
        EXPECT_NEAR(row[1] - profile[0][1], 25 * (row[0] * row[0] - profile[0][0] * profile[0][0]), 0.5)
            << row[0];

    EXPECT_THAT(run({"-nt", "2", "-replex", "100"}).err, HasSubstr("have different pull coordinates"));
    ASSERT_TRUE(succeeded(run({"-nt", "2", "-replex", "100", "-hrex", "-nsteps", "3000"})));
    EXPECT_THAT(logOf("at0.0"), testing::ContainsRegex("Repl ex +0 x +1"));
}

} // namespace
} // namespace quadrille::test

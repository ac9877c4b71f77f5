// Which Ewald split a run has, and that it keeps it.
#include "cli/program.h"
#include "cli/results.h"

#include <gmock/gmock.h>

namespace quadrille::test {
namespace {

using testing::HasSubstr;

const std::string pme = "coulombtype = pme\nfourierspacing = 0.1\nnstxout = 10\nnstfout = 10\n";

class Tuning : public CpuProgram {
protected:
    /// The log's last line on the Ewald sum, for a run of topol.tpr into the files of this name.
    std::string splitOf(const std::string& name, const Words& flags = {})
    {
        EXPECT_TRUE(succeeded(mdrun(Words{"-s", "topol", "-deffnm", name} + flags)));
        const std::string log = readFile(folder / (name + ".log"));
        const size_t start = log.find('\n', log.rfind("  input:  Gaussian")) + 1;
        return log.substr(start, log.find('\n', start) - start);
    }

    const std::string untuned = "  The input's settings are used.";
};

TEST_F(Tuning, IsTheDefaultExceptInARerun)
{
    grompp(folder, "water", {.mdp = pme});
    const std::string chosen = splitOf("tuned");
    EXPECT_THAT(chosen, HasSubstr("chosen: polynomial"));
    EXPECT_LT(numberAfter(chosen, "error"),
              numberAfter(readFile(folder / "tuned.log"), "20 x 20 x 20, error"));
    EXPECT_EQ(splitOf("asked", {"-tunepme"}), chosen);
    EXPECT_EQ(splitOf("plain", {"-notunepme"}), untuned);
    EXPECT_EQ(splitOf("rerun", {"-rerun", "plain.trr"}), untuned);

    const auto first = [&](const char* edr, const char* term) { return energyTerm(folder, edr, term).at(0); };
    EXPECT_NEAR(first("tuned.edr", "Coulomb (SR)"), first("plain.edr", "Coulomb (SR)"), 0.02);
    EXPECT_NEAR(first("rerun.edr", "Coul. recip."), first("plain.edr", "Coul. recip."), 0.002);
    EXPECT_NEAR(first("tuned.edr", "Potential") / first("plain.edr", "Potential"), 1, 2e-4);
}

/// A checkpoint of a run without tuning holds what one of release 0.1.0 does.
TEST_F(Tuning, IsNotBegunHalfwayThroughOurOwnRun)
{
    grompp(folder, "water", {.mdp = pme});
    EXPECT_EQ(splitOf("md", {"-notunepme", "-nsteps", "10"}), untuned);
    EXPECT_EQ(splitOf("md", {"-cpi"}), untuned);

    gmx(folder, {"mdrun", "-s", "topol", "-deffnm", "theirs", "-nt", "1", "-nb", "cpu", "-nsteps", "10"});
    ASSERT_TRUE(succeeded(mdrun({"-s", "topol", "-deffnm", "ours", "-cpi", "theirs", "-noappend"})));
    EXPECT_THAT(readFile(folder / "ours.part0002.log"), HasSubstr("chosen: polynomial"));
}

/// The box swells by a tenth, and the input's own error hardly depends on that.
TEST_F(Tuning, RefinesTheMeshOfAGrowingBoxAndKeepsItAcrossARestart)
{
    grompp(folder, "water",
           {.mdp =
                "coulombtype = pme\nfourierspacing = 0.06\npme-order = 6\newald-rtol = 1e-6\nnstxout = 100\n"
                "tcoupl = v-rescale\ntc-grps = System\ntau-t = 0.1\nref-t = 300\npcoupl = berendsen\ntau-p = "
                "0.5\n"
                "ref-p = -5000\ncompressibility = 4.5e-5\ninit-step = 200\nnsteps = 900\n"});
    const auto meshOf = [](const std::string& line) { return numberAfter(line, "mesh"); };
    const double first = meshOf(splitOf("whole", {"-reprod"}));
    splitOf("parts", {"-reprod", "-nsteps", "850"});
    EXPECT_GT(meshOf(splitOf("parts", {"-reprod", "-cpi"})), first);
    EXPECT_TRUE(readFile(folder / "parts.trr") == readFile(folder / "whole.trr"));
}

} // namespace
} // namespace quadrille::test

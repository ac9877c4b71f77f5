// The energy file's terms: their order, their values, and what becomes of them when a run is continued.
#include "cli/program.h"
#include "cli/results.h"
#include "fileio/cpt.h"
#include "fileio/edr.h"
#include "fileio/tpr.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace quadrille::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// What `gmx dump` shows of an energy file.
struct EnergyFile {
    std::string heading; ///< as in "Bond (kJ/mol), Temperature (K), "
    Words names;
    std::map<std::string, std::vector<double>> values; ///< by name, and then by frame

    EnergyFile(const ScratchFolder& folder, const std::string& edr)
    {
        constexpr size_t numberWidth = 7, nameWidth = 24;
        std::istringstream lines(gmx(folder, {"dump", "-e", edr}).out);
        std::string line;
        while (std::getline(lines, line) && !line.starts_with("energy components")) {
        }
        while (std::getline(lines, line) && !line.empty()) {
            const size_t unit = line.rfind(" (");
            names.push_back(line.substr(numberWidth, line.find_last_not_of(' ', unit) + 1 - numberWidth));
            heading += names.back() + line.substr(unit) + ", ";
        }
        while (std::getline(lines, line))
            for (size_t n = 0; line.find("Component") != std::string::npos && n < names.size(); ++n) {
                std::string row;
                std::getline(lines, row);
                values[names[n]].push_back(std::stod(row.substr(std::max(nameWidth, names[n].size()))));
            }
    }
};

/// A part of EnergyFile::heading.
std::string inUnit(const std::string& unit, const Words& names)
{
    std::string text;
    for (const std::string& name : names)
        text.append(name).append(" (").append(unit).append("), ");
    return text;
}

/// Every term of `ours`, in every frame, within what rounding does to terms of its kind.
void expectValues(const EnergyFile& ours, const EnergyFile& theirs)
{
    ASSERT_GT(ours.names.size(), 2U);
    for (const std::string& name : ours.names) {
        const std::vector<double>& expected = theirs.values.at(name);
        double tolerance = name.starts_with("Pres") || name.starts_with("#") ? 5
                           : name.starts_with("Vir")                         ? 1
                                                                             : 0.2;
        if (name.starts_with("Lamb") || name.starts_with("Box") || name.find("Xi-") != std::string::npos)
            tolerance = 1e-4 * std::max(1.0, std::abs(expected.back()));
        if (name == "Constr. rmsd") tolerance = 2e-6 + 0.01 * std::ranges::max(expected);
        EXPECT_THAT(ours.values.at(name), testing::Pointwise(testing::DoubleNear(tolerance), expected))
            << name;
    }
}

const std::string twoBaths = "tc-grps = Water non-Water\ntau-t = 0.2 0.1\nref-t = 300 400\n";
const std::string oneBath = "tc-grps = System\ntau-t = 0.5\nref-t = 100\n";
const std::string piston = "tau-p = 1\nref-p = 1\ncompressibility = 4.5e-5\n";
const std::string noseHoover = "tcoupl = nose-hoover\nprint-nose-hoover-chain-variables = yes\n";
const Words gmxMdrun = {"mdrun", "-nt", "1", "-nb", "cpu", "-s", "topol"};

using EnergyTerms = CpuProgram;

// The lists are those of GROMACS 2026.3.
TEST_F(EnergyTerms, ComeInTheOrderOfGromacs)
{
    const auto energies = [](const Words& names) { return inUnit("kJ/mol", names); };
    const auto elements = [](const std::string& prefix) {
        Words names;
        for (const char* axes : {"XX", "XY", "XZ", "YX", "YY", "YZ", "ZX", "ZY", "ZZ"})
            names.push_back(prefix + axes);
        return names;
    };
    const std::string pairs = energies({"LJ (SR)", "Coulomb (SR)", "Potential"});
    const std::string chains = energies({"Bond", "G96Bond", "Connect Bonds", "Harmonic Pot.", "Angle",
                                         "G96Angle", "U-B", "Proper Dih.", "Ryckaert-Bell.", "Fourier Dih.",
                                         "Improper Dih.", "Per. Imp. Dih.", "LJ-14", "Coulomb-14"});
    const std::string motion = energies({"Kinetic En.", "Total Energy"}) + "Temperature (K), ";
    const std::string coupled =
        energies({"Kinetic En.", "Total Energy", "Conserved En."}) + "Temperature (K), ";
    const std::string size = inUnit("nm", {"Box-X", "Box-Y", "Box-Z"}) + "Volume (nm^3), Density (kg/m^3), ";
    const std::string box = size + energies({"pV", "Enthalpy"});
    const std::string pressure = "Pressure (bar), ", rmsd = "Constr. rmsd (), ";
    const std::string stress =
        energies(elements("Vir-")) + inUnit("bar", elements("Pres-")) + "#Surf*SurfTen (bar nm), ";
    std::string groups;
    for (const std::string pair : {"Water-Water", "Water-rest", "rest-rest"})
        groups += energies({"Coul-SR:" + pair, "LJ-SR:" + pair, "Coul-14:" + pair, "LJ-14:" + pair});

    const auto expectTerms = [&](const std::string& system, const std::string& mdp,
                                 const std::string& terms) {
        grompp(folder, system, {.mdp = "nsteps = 0\nnstxout = 1\n" + mdp});
        ASSERT_TRUE(succeeded(mdrun({"-nt", "1"})));
        EXPECT_EQ(EnergyFile(folder, "ener.edr").heading, terms) << mdp;
    };
    expectTerms("water", "", pairs + motion + pressure + stress + "T-rest (K), ");
    expectTerms("argon", oneBath + "integrator = sd\n",
                pairs + motion + pressure + stress + "T-System (K), ");
    expectTerms("argon", oneBath + "tcoupl = nose-hoover\n",
                pairs + coupled + pressure + stress + "T-System (K), ");
    expectTerms("argon", oneBath + piston + "tcoupl = v-rescale\npcoupl = c-rescale\nDispCorr = Ener\n",
                energies({"LJ (SR)", "Disper. corr.", "Coulomb (SR)", "Potential"}) + coupled +
                    "Pres. DC (bar), " + pressure + box + stress + "T-System (K), Lamb-System (), ");
    expectTerms("mixture", "integrator = steep\n",
                chains + pairs + pressure + rmsd + stress + "T-rest (K), ");
    expectTerms("mixture",
                twoBaths + piston + noseHoover + "pcoupl = parrinello-rahman\nenergygrps = Water\n",
                chains + pairs + coupled + pressure + rmsd + box + stress +
                    inUnit("nm/ps", {"Box-Vel-XX", "Box-Vel-YY", "Box-Vel-ZZ"}) + groups +
                    "T-Water (K), T-non-Water (K), " +
                    inUnit("1/ps", {"Xi-Water", "vXi-Water", "Xi-non-Water", "vXi-non-Water"}));
    ASSERT_TRUE(succeeded(mdrun({"-nt", "1", "-s", "topol", "-deffnm", "again", "-rerun", "traj.trr"})));
    const EnergyFile rerun(folder, "again.edr"), run(folder, "ener.edr");
    EXPECT_EQ(rerun.heading, chains + pairs + size + groups);
    expectValues(rerun, run);
}

TEST_F(EnergyTerms, HaveNoDeviationForConstraintsThatAreNotBonds)
{
    std::string topology = readFile(dataFile("mixture.top"));
    topology.replace(topology.find("4 5 1 0.152"), 5, "4 5 2");
    writeFile(folder / "topol.top", topology);
    std::filesystem::copy(dataFile("water.itp"), folder.path());
    gmx(folder, {"grompp", "-f", dataFile("base.mdp"), "-c", dataFile("mixture.gro"), "-maxwarn", "10"});
    ASSERT_TRUE(succeeded(mdrun({"-nt", "1", "-nsteps", "0"})));
    EXPECT_THAT(EnergyFile(folder, "ener.edr").heading, HasSubstr("Pressure (bar), Vir-XX"));
}

TEST_F(EnergyTerms, KeepTheirMeaningUnderTheNamesOfEarly2022)
{
    EdrWriter(folder / "old.edr", {}, {})
        .write(
            {.terms = {{"Restricted Angles"}, {"Periodic Improper Dih."}, {"Flat-bottom posres"}, {"Bond"}}});
    EXPECT_EQ(readEnergyNames(folder / "old.edr"),
              (Words{"Restr. Angles", "Per. Imp. Dih.", "Flat-b. P-R.", "Bond"}));
}

using EnergyValues = ProgramOnEveryBackend;
ON_EVERY_BACKEND(EnergyValues);

// LINCS is made coarse, so that its deviation is far above rounding. The barostat strains the atoms by more
// than that, after they have been constrained. Some frames are at steps where the thermostat rests.
TEST_P(EnergyValues, AreThoseOfGromacs)
{
    const std::string common =
        "nsteps = 12\ndt = 0.01\ncontinuation = yes\nnstcalcenergy = 1\nnstenergy = 1\n"
        "verlet-buffer-tolerance = -1\nrlist = 1.1\nlincs-order = 1\nrefcoord-scaling = all\n"
        "tc-grps = CHN RNG W\ntau-t = 1 2 3\nref-t = 200 300 400\nnsttcouple = 2\n"
        "nstpcouple = 2\npcoupltype = semiisotropic\nref-p = 1 100\ntau-p = 2\n"
        "compressibility = 1e-4 2e-4\n";
    gmx(folder,
        {"editconf", "-f", dataFile("beads.gro"), "-translate", "0.1", "-0.05", "0.07", "-o", "far.gro"});
    const Words couplings = {"tcoupl = berendsen\npcoupl = berendsen\n",
                             noseHoover + "pcoupl = parrinello-rahman\n"};
    for (const std::string& coupling : std::span(couplings).first(GetParam() == Backend::Host ? 2 : 1)) {
        SCOPED_TRACE(coupling);
        grompp(folder, "beads", {.mdp = common + coupling, .reference = "far.gro"});
        ASSERT_NO_FATAL_FAILURE(runGromacs(folder));
        ASSERT_TRUE(succeeded(run({"mdrun"})));
        const EnergyFile ours(folder, "ener.edr"), theirs(folder, "ref.edr");
        ASSERT_EQ(ours.heading, theirs.heading);
        EXPECT_GT(theirs.values.at("Constr. rmsd").back(), 2e-5);
        expectValues(ours, theirs);
    }
}

class ContinuedEnergies : public CpuProgram {
protected:
    CommandResult ours(const Words& flags) { return mdrun(Words{"-nt", "1", "-s", "topol"} + flags); }

    void expectAsInOneRun(const std::string& edr)
    {
        const EnergyFile continued(folder, edr), whole(folder, "whole.edr");
        EXPECT_EQ(continued.heading, whole.heading);
        expectValues(continued, whole);
    }
};

TEST_F(ContinuedEnergies, PassToGromacsAndBack)
{
    const std::string common =
        twoBaths + piston +
        "nsteps = 30\nnstxout = 10\nnstxout-compressed = 5\nnstcalcenergy = 5\nnsttcouple = 5\n"
        "nstpcouple = 5\ngen-vel = yes\ngen-seed = 1\ndefine = -DNO_ONE_ATOM_SITE\n";
    // GROMACS 2022.5 misplaces the 1-4 pairs of any energy group but the first.
    for (const std::string& coupling :
         Words{"tcoupl = berendsen\npcoupl = berendsen\nenergygrps = non-Water\n",
               noseHoover + "pcoupl = parrinello-rahman\n"}) {
        SCOPED_TRACE(coupling);
        grompp(folder, "mixture", {.mdp = common + coupling});
        ASSERT_TRUE(succeeded(ours({"-deffnm", "whole"})));

        ASSERT_TRUE(succeeded(ours({"-deffnm", "md", "-nsteps", "10"})));
        gmx(folder, gmxMdrun + Words{"-deffnm", "md", "-cpi", "-append", "-nsteps", "10"});
        ASSERT_TRUE(succeeded(ours({"-deffnm", "md", "-cpi", "-append"})));
        expectAsInOneRun("md.edr");
        EXPECT_THAT(readFile(folder / "md.log"), HasSubstr("Statistics over 31 steps using 7 frames"));
        for (const std::string extension : {".trr", ".xtc"})
            EXPECT_EQ(dumpedVectors(folder, "md" + extension, "x").size(),
                      dumpedVectors(folder, "whole" + extension, "x").size());
    }

    ASSERT_TRUE(succeeded(ours({"-deffnm", "md", "-nsteps", "10"})));
    gmx(folder, gmxMdrun + Words{"-deffnm", "md", "-cpi", "-noappend", "-nsteps", "10"});
    EXPECT_THAT(ours({"-deffnm", "md", "-cpi"}).err, Not(HasSubstr("terms")));
    gmx(folder, {"eneconv", "-f", "md.edr", "md.part0002.edr", "md.part0003.edr", "-o", "joined.edr"});
    expectAsInOneRun("joined.edr");
}

TEST_F(ContinuedEnergies, PassToGromacsBeforeTheirFirstFrame)
{
    grompp(folder, "argon", {.mdp = "nstenergy = 0\n"});
    ASSERT_TRUE(succeeded(ours({"-nsteps", "10"})));
    gmx(folder, gmxMdrun + Words{"-cpi", "-append"});
    EXPECT_EQ(energyTerm(folder, "ener.edr", "Potential").size(), 1U);
}

TEST_F(ContinuedEnergies, AreRefusedIfTermsAreGainedOrLost)
{
    const std::string plain = oneBath + "tcoupl = nose-hoover\ncoulombtype = pme\n";
    grompp(folder, "water", {.mdp = plain});
    grompp(folder, "water", {.mdp = plain + "DispCorr = Ener\n" + noseHoover, .output = "more.tpr"});
    grompp(folder, "water", {.mdp = plain + "coulombtype = cut-off\n", .output = "fewer.tpr"});
    grompp(folder, "water", {.mdp = plain + "tc-grps = Water\n", .output = "as-many.tpr"});
    for (const bool byGromacs : {true, false}) {
        if (byGromacs)
            gmx(folder, gmxMdrun + Words{"-nsteps", "10"});
        else
            ASSERT_TRUE(succeeded(ours({"-nsteps", "10"})));
        expectRefusal({"-cpi", "-s", "more"},
                      "Only in the run input: Disper. corr., Pres. DC, Xi-System, vXi-System\nUse -noappend");
        expectRefusal({"-cpi", "-s", "fewer"}, "Only in the file: Coul. recip.\nUse -noappend");
        expectRefusal({"-cpi", "-s", "as-many"}, "T-Water\n  Only in the file: T-System\n");
    }
    const CommandResult result = mdrun({"-nt", "1", "-cpi", "-s", "more", "-noappend"});
    ASSERT_TRUE(succeeded(result));
    EXPECT_THAT(result.err, HasSubstr("`gmx eneconv` can't join them"));
    EXPECT_THAT(EnergyFile(folder, "ener.part0002.edr").heading, HasSubstr("Disper. corr."));
}

// GROMACS's conserved energy is then NaN, and so are its sums in the checkpoint.
TEST_F(ContinuedEnergies, AreTakenOverWithAnUncoupledGroup)
{
    grompp(folder, "mixture",
           {.mdp = twoBaths + noseHoover + "tau-t = 0.2 -1\nnsttcouple = 5\ndefine = -DNO_ONE_ATOM_SITE\n"});
    ASSERT_TRUE(succeeded(ours({"-deffnm", "whole"})));
    gmx(folder, gmxMdrun + Words{"-nsteps", "10"});
    ASSERT_TRUE(succeeded(ours({"-cpi", "-nsteps", "5"})));
    ASSERT_TRUE(succeeded(ours({"-cpi"})));
    const EnergyFile continued(folder, "ener.edr"), whole(folder, "whole.edr");
    EXPECT_NEAR(continued.values.at("Conserved En.").back(), whole.values.at("Conserved En.").back(), 0.2);
    EXPECT_EQ(continued.values.at("vXi-non-Water"), std::vector<double>(3, 0));
}

class FirstRelease : public CpuProgram {
protected:
    void SetUp() override { std::filesystem::copy(dataFile("releases/0.1.0"), folder.path()); }
};

TEST_F(FirstRelease, KeepsItsTermsWithTheirValues)
{
    const EnergyFile before(folder, "md.edr");
    const CommandResult result = mdrun({"-nt", "1", "-deffnm", "md", "-cpi", "-nsteps", "10"});
    ASSERT_TRUE(succeeded(result));
    EXPECT_THAT(result.err, HasSubstr("It lacks: #Surf*SurfTen."));
    ASSERT_TRUE(succeeded(mdrun({"-nt", "1", "-deffnm", "md", "-cpi"})));
    ASSERT_TRUE(succeeded(mdrun({"-nt", "1", "-s", "md", "-deffnm", "whole"})));
    const EnergyFile after(folder, "md.edr");
    EXPECT_EQ(after.heading, before.heading);
    expectValues(after, EnergyFile(folder, "whole.edr"));
}

TEST_F(FirstRelease, IsRefusedOtherTermsAndGetsGromacsOnesInANewPart)
{
    grompp(folder, "argon",
           {.mdp = oneBath + piston + "tcoupl = nose-hoover\npcoupl = parrinello-rahman\nDispCorr = Ener\n"});
    expectRefusal({"-s", "topol", "-deffnm", "md", "-cpi"},
                  "Only in the run input: Disper. corr., Pres. DC\nUse");
    ASSERT_TRUE(succeeded(mdrun({"-nt", "1", "-deffnm", "md", "-cpi", "-noappend"})));
    EXPECT_THAT(EnergyFile(folder, "md.part0002.edr").heading,
                HasSubstr("#Surf*SurfTen (bar nm), Box-Vel-XX"));
}

TEST_F(FirstRelease, KeepsItsTermsThroughAChainOfParts)
{
    // The stored run, as if it had been begun with -noappend.
    const RunInput input = readTpr(folder / "md.tpr");
    Checkpoint checkpoint = readCheckpoint(folder / "md.cpt", input);
    for (OutputMark& mark : checkpoint.outputs) {
        const std::string name = "md.part0001" + mark.name.extension().string();
        std::filesystem::rename(folder / mark.name, folder / name);
        mark.name = name;
    }
    writeFile(folder / "md.cpt", encodeCheckpoint(checkpoint, input, "0.1.0"));

    ASSERT_TRUE(succeeded(mdrun({"-nt", "1", "-deffnm", "md", "-cpi", "-noappend", "-nsteps", "10"})));
    ASSERT_TRUE(succeeded(mdrun({"-nt", "1", "-deffnm", "md", "-cpi", "-noappend"})));
    EXPECT_EQ(EnergyFile(folder, "md.part0003.edr").heading, EnergyFile(folder, "md.part0001.edr").heading);
}

} // namespace
} // namespace quadrille::test

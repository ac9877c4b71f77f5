// What mdrun writes, as GROMACS's tools read it and against what GROMACS itself computes.
#include "cli/program.h"
#include "cli/results.h"

#include <algorithm>
#include <sstream>

namespace quadrille::test {
namespace {

using MdrunResults = ProgramOnEveryBackend;
ON_EVERY_BACKEND(MdrunResults);

using Terms = std::vector<std::pair<std::string, double>>;

/// The first energy block after `heading`.
Terms energyBlock(const std::string& log, const std::string& heading)
{
    constexpr size_t width = 15;
    std::istringstream lines(log.substr(log.find("Energies (kJ/mol)", log.find(heading))));
    Terms terms;
    std::string names, values;
    std::getline(lines, names);
    while (std::getline(lines, names) && !names.empty() && std::getline(lines, values))
        for (size_t at = 0; at < names.size(); at += width)
            terms.emplace_back(names.substr(at, width), std::stod(values.substr(at, width)));
    return terms;
}

void expectSameBlock(const Terms& ours, const Terms& theirs)
{
    double scale = 0;
    for (const auto& [name, value] : theirs)
        scale = std::max(scale, std::abs(value));
    ASSERT_EQ(ours.size(), theirs.size());
    for (size_t n = 0; n < ours.size(); ++n) {
        const auto& [name, value] = theirs[n];
        ASSERT_EQ(ours[n].first, name);
        const double tolerance = name.ends_with("(bar)")         ? 5
                                 : name.ends_with("Temperature") ? 0.05
                                 : name.ends_with("rmsd")        ? 1e-5
                                                                 : 1e-4 * scale;
        EXPECT_NEAR(ours[n].second, value, tolerance) << name;
    }
}

TEST_P(MdrunResults, EnergiesAndForcesMatchGromacs)
{
    for (const char* system : {"argon", "water", "mixture"}) {
        SCOPED_TRACE(system);
        // The cut-off is exact in binary: gmx_d rounds any other up in its dispersion correction.
        grompp(
            folder, system,
            {.mdp =
                 "nsteps = 12\ntcoupl = no\nnstfout = 100\nnstcalcenergy = 5\nnstenergy = 10\nnstlog = 10\n"
                 "DispCorr = EnerPres\nrvdw = 0.75\nrcoulomb = 0.75\ndefine = -DNO_ONE_ATOM_SITE\n"});
        ASSERT_NO_FATAL_FAILURE(runGromacs(folder));
        ASSERT_TRUE(succeeded(run({"mdrun"})));

        const std::string ours = readFile(folder / "md.log"), theirs = readFile(folder / "ref.log");
        for (const char* heading : {"    0        0.00000", "           12        0.0", "A V E R A G E S"}) {
            SCOPED_TRACE(heading);
            expectSameBlock(energyBlock(ours, heading), energyBlock(theirs, heading));
        }

        const std::vector<Vec3> forces = dumpedVectors(folder, "traj.trr", "f"),
                                expected = dumpedVectors(folder, "ref.trr", "f");
        EXPECT_LT(relativeError(forces, expected), 1e-4);
    }
}

/// Every term of every frame, in order.
Terms dumpedEnergies(const ScratchFolder& folder, const std::string& edr)
{
    constexpr size_t nameWidth = 24;
    std::istringstream lines(gmx(folder, {"dump", "-e", edr}).out);
    Terms terms;
    bool inFrame = false;
    for (std::string line; std::getline(lines, line);) {
        if (inFrame && !line.empty())
            terms.emplace_back(line.substr(0, nameWidth), std::stod(line.substr(nameWidth)));
        inFrame = !line.empty() && (inFrame || line.find("Component") != std::string::npos);
    }
    return terms;
}

/// Runs the beads, restrained to a stretched and shifted copy of themselves, here and in GROMACS.
class BeadResults : public ProgramOnEveryBackend {
protected:
    void expectAsInGromacs(const std::string& mdp)
    {
        gmx(folder, {"editconf", "-f", dataFile("beads.gro"), "-scale", "1.08", "0.93", "1.05", "-translate",
                     "0.1", "-0.05", "0.07", "-o", "far.gro"});
        grompp(folder, "beads",
               {.mdp = "dt = 0.01\ngen-vel = yes\ngen-seed = 1\nnstxout = 20\nnstfout = 20\n"
                       "verlet-buffer-tolerance = -1\nrlist = 1.1\nenergygrps = CHN RNG\n" +
                       mdp,
                .reference = "far.gro"});
        ASSERT_NO_FATAL_FAILURE(runGromacs(folder));
        ASSERT_TRUE(succeeded(run({"mdrun"})));

        const Terms ours = dumpedEnergies(folder, "ener.edr"), theirs = dumpedEnergies(folder, "ref.edr");
        ASSERT_EQ(ours.size(), theirs.size());
        ASSERT_GT(ours.size(), 150);
        for (size_t n = 0; n < ours.size(); ++n) {
            const auto& [name, value] = theirs[n];
            ASSERT_EQ(ours[n].first, name);
            const bool hasVirial = name.find("Vir-") != std::string::npos ||
                                   name.find("Pres") != std::string::npos || name.ends_with("SurfTen");
            EXPECT_NEAR(ours[n].second, value, hasVirial ? 0.2 : 0.02) << name;
        }

        const std::vector<Vec3> forces = dumpedVectors(folder, "traj.trr", "f"),
                                expected = dumpedVectors(folder, "ref.trr", "f");
        ASSERT_EQ(forces.size(), expected.size());
        for (size_t n = 0; n < forces.size(); ++n)
            EXPECT_LT(norm(forces[n] - expected[n]), 0.05) << "row " << n;
    }
};
ON_EVERY_BACKEND(BeadResults);

TEST_P(BeadResults, MatchGromacsWithEachScalingOfReferences)
{
    for (const std::string scaling : {"no", "com", "all"}) {
        SCOPED_TRACE(scaling);
        expectAsInGromacs("refcoord-scaling = " + scaling + "\n");
    }
    const std::string log = readFile(folder / "md.log"), theirs = readFile(folder / "ref.log");
    EXPECT_NE(log.find("Epot (kJ/mol)        Coul-SR          LJ-SR        Coul-14          LJ-14\n"),
              std::string::npos);
    for (const char* row : {" CHN-CHN ", " CHN-RNG ", " RNG-RNG "})
        EXPECT_NEAR(numberAfter(log, row), numberAfter(theirs, row), 0.02) << row;
}

TEST_P(MdrunResults, TheThermostatDrawsTheNoiseOfGromacs2026)
{
    // With tau-t = 0 each temperature is the noise alone. These are what GROMACS 2026.3 gives.
    const std::vector expected{103.658821, 113.380913, 113.166306, 120.809387, 118.535378};
    grompp(folder, "argon",
           {.mdp = "nsteps = 4\ndt = 0.002\nnstcalcenergy = 1\nnstenergy = 1\nnstcomm = 100\nnsttcouple = 1\n"
                   "tcoupl = v-rescale\ntc-grps = System\ntau-t = 0\nref-t = 120\nld-seed = 7\n"});
    ASSERT_TRUE(succeeded(run({"mdrun"})));
    const std::vector<double> temperatures = energyTerm(folder, "ener.edr", "Temperature");
    ASSERT_EQ(temperatures.size(), expected.size());
    for (size_t step = 0; step < expected.size(); ++step)
        EXPECT_NEAR(temperatures[step], expected[step], 1e-3) << "step " << step;
}

TEST_P(BeadResults, MatchGromacsWithMeshesAndAChangingBox)
{
    expectAsInGromacs("coulombtype = PME\nvdwtype = PME\nrcoulomb = 0.95\nrvdw = 0.95\n"
                      "refcoord-scaling = com\npcoupl = berendsen\n"
                      "nstpcouple = 5\ntau-p = 1\nref-p = 300\ncompressibility = 1e-3\n");
}

TEST_P(MdrunResults, TheSameCommandWritesTheSameBits)
{
    grompp(folder, "mixture",
           {.mdp = "nsteps = 300\nnstxout = 100\nnstvout = 100\nnstfout = 100\n"
                   "tcoupl = v-rescale\ntc-grps = System\ntau-t = 0.5\nref-t = 300\nnsttcouple = 10\n"});
    ASSERT_TRUE(succeeded(run({"mdrun"})));
    ASSERT_TRUE(succeeded(run({"mdrun"})));
    EXPECT_EQ(numberAfter(gmx(folder, {"check", "-f", "traj.trr"}).err, "\nForces"), 4);
    for (const std::string name : {"traj.trr", "ener.edr", "confout.gro"})
        EXPECT_TRUE(readFile(folder / name) == readFile(folder / ("#" + name + ".1#"))) << name;
}

class MdrunFiles : public testing::Test {
protected:
    void run(const std::string& mdp)
    {
        grompp(folder, "mixture", {.mdp = mdp + "define = -DNO_ONE_ATOM_SITE\n"});
        ASSERT_TRUE(succeeded(runQuadrille(folder, {"mdrun", "-nb", "cpu"})));
        log = readFile(folder / "md.log");
    }

    ScratchFolder folder;
    std::string log;
};

TEST_F(MdrunFiles, GromacsReadsThemAndFindsEachFrame)
{
    ASSERT_NO_FATAL_FAILURE(
        run("nsteps = 30\nnstxout = 10\nnstvout = 20\nnstfout = 3\nnstxout-compressed = 5\n"
            "nstcalcenergy = 2\nnstenergy = 4\n"));
    const std::string trr = gmx(folder, {"check", "-f", "traj.trr"}).err;
    EXPECT_EQ(numberAfter(trr, "\nCoords"), 4);
    EXPECT_EQ(numberAfter(trr, "\nVelocities"), 2);
    EXPECT_EQ(numberAfter(trr, "\nForces"), 11);
    EXPECT_EQ(numberAfter(gmx(folder, {"check", "-f", "traj_comp.xtc"}).err, "\nCoords"), 7);
    EXPECT_EQ(numberAfter(gmx(folder, {"check", "-e", "ener.edr"}).err, "\nFound"), 9);

    gmx(folder, {"trjconv", "-f", "traj_comp.xtc", "-s", "topol", "-skip", "2", "-o", "unpacked.trr"}, "0\n");
    const std::vector<Vec3> exact = dumpedVectors(folder, "traj.trr", "x"),
                            rounded = dumpedVectors(folder, "unpacked.trr", "x");
    ASSERT_FALSE(exact.empty());
    ASSERT_EQ(rounded.size(), exact.size());
    for (size_t n = 0; n < exact.size(); ++n)
        ASSERT_LT(norm(rounded[n] - exact[n]), 1e-3);

    // The final configuration starts the next stage.
    gmx(folder, {"grompp", "-f", "grompp.mdp", "-c", "confout.gro", "-p", dataFile("mixture.top"), "-o",
                 "next", "-maxwarn", "10"});

    ASSERT_NO_FATAL_FAILURE(runGromacs(folder));
    const auto meanPotential = [&](const std::string& edr) {
        return numberAfter(gmx(folder, {"energy", "-f", edr}, "Potential\n").out, "\nPotential");
    };
    EXPECT_NEAR(meanPotential("ener.edr") / meanPotential("ref.edr"), 1, 2e-5);
}

TEST_F(MdrunFiles, TheDriftIsThatOfTheConservedEnergyPerAtom)
{
    ASSERT_NO_FATAL_FAILURE(
        run("nsteps = 25\ndt = 0.001\nnstcalcenergy = 10\nnstenergy = 10\n"
            "tcoupl = v-rescale\ntc-grps = System\ntau-t = 0.2\nref-t = 600\nnsttcouple = 5\n"));
    const std::vector<double> conserved = energyTerm(folder, "ener.edr", "Conserved En.");
    const double atomCount = numberAfter(readFile(folder / "confout.gro"), "\n");
    const double drift = (conserved.back() - conserved.front()) / (0.025 * atomCount);
    EXPECT_NEAR(numberAfter(log, "Conserved energy drift:") / drift, 1, 0.01);
}

TEST_F(MdrunFiles, TheTimesAddUpAndGiveThePerformance)
{
    ASSERT_NO_FATAL_FAILURE(run("nsteps = 199\ndt = 0.001\n"));
    EXPECT_TRUE(log.starts_with("Quadrille " QUADRILLE_VERSION "\nCommand line:\n"));

    constexpr size_t microsecondsColumn = 55;
    std::istringstream lines(log.substr(log.find("%\n", log.find("Time in steps 0 to 199")) + 2));
    double parts = 0;
    std::string line;
    while (std::getline(lines, line) && !line.starts_with("  Total")) {
        const double part = std::stod(line.substr(microsecondsColumn));
        EXPECT_GE(part, 0) << line;
        parts += part;
    }
    const double total = std::stod(line.substr(microsecondsColumn));
    EXPECT_NEAR(parts, total, 0.2);
    EXPECT_NEAR(numberAfter(log, "Performance:") * total / 86400, 1, 0.01);
}

} // namespace
} // namespace quadrille::test

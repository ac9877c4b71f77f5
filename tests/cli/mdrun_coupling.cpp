// Thermostats, barostats, groups and minimisation, against GROMACS; and the example that uses them all.
#include "cli/program.h"
#include "cli/results.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace quadrille::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

class MdrunCoupling : public ProgramOnEveryBackend {
protected:
    void runBoth(const std::string& system, const std::string& mdp, const Words& gromppFlags = {})
    {
        std::filesystem::remove(folder / "traj.trr");
        grompp(folder, system,
               {.mdp = "nstxout = 20\nnstvout = 20\nnsttcouple = 5\nnstpcouple = 5\nlincs-order = "
                       "8\nlincs-iter = 4\n"
                       "rvdw = 0.75\nrcoulomb = 0.75\nverlet-buffer-tolerance = 1e-6\n" +
                       mdp,
                .arguments = gromppFlags});
        ASSERT_NO_FATAL_FAILURE(runGromacs(folder));
        result = run({"mdrun", "-notunepme"});
        ASSERT_TRUE(succeeded(result));
    }

    void expectTerm(const std::string& name, double tolerance)
    {
        EXPECT_THAT(energyTerm(folder, "ener.edr", name),
                    Pointwise(DoubleNear(tolerance), energyTerm(folder, "ref.edr", name)))
            << name;
    }

    void expectVelocities()
    {
        const std::vector<Vec3> ours = dumpedVectors(folder, "traj.trr", "v"),
                                theirs = dumpedVectors(folder, "ref.trr", "v");
        ASSERT_FALSE(ours.empty());
        ASSERT_EQ(ours.size(), theirs.size());
        for (size_t n = 0; n < ours.size(); ++n)
            ASSERT_LT(norm(ours[n] - theirs[n]), 2e-3) << n;
    }

    /// Groups of whole waters: a third of them each.
    Words waterGroups()
    {
        std::string text = "[ System ]\n";
        const auto add = [&](int first, int last, int stride) {
            for (int atom = first; atom <= last; atom += stride)
                text += std::to_string(atom) + "\n";
        };
        add(1, 648, 1);
        for (int third = 0; third < 3; ++third) {
            text += std::string("[ ") + "ABC"[third] + " ]\n";
            add(216 * third + 1, 216 * third + 216, 1);
        }
        writeFile(folder / "index.ndx", text);
        return {"-n", "index.ndx"};
    }

    /// Argon, with its second atom this far from its first.
    void prepareOverlap(double distance)
    {
        std::string structure = readFile(dataFile("argon.gro"));
        const size_t first = structure.find('\n', structure.find('\n') + 1) + 1,
                     second = structure.find('\n', first) + 1;
        structure.replace(first + 20, 24, "   1.000   1.000   1.000");
        structure.replace(second + 20, 24, fmt::format("{:8.3f}   1.000   1.000", 1 + distance));
        writeFile(folder / "close.gro", structure);
        writeFile(folder / "close.top", readFile(dataFile("argon.top")));
    }

    CommandResult result;
};
ON_EVERY_BACKEND(MdrunCoupling);

TEST_P(MdrunCoupling, AnnealedThermostatsAndBarostatsFollowGromacs)
{
    const std::string annealed =
        "tc-grps = A B C\ntau-t = 0.2 0.1 0.3\nref-t = 300 300 400\nannealing = single periodic no\n"
        "annealing-npoints = 2 3 0\nannealing-time = 0 0.012 0 0.004 0.009\n"
        "annealing-temp = 250 500 300 100 350\ntau-p = 0.5\nDispCorr = EnerPres\n";
    const std::string semi = "pcoupltype = semiisotropic\nref-p = 900 -900\ncompressibility = 4e-5 ";
    for (const std::string& mdp :
         {"tcoupl = berendsen\npcoupl = berendsen\n" + semi + "0\n",
          "tcoupl = nose-hoover\npcoupl = parrinello-rahman\nnstpcouple = 1\n" + semi + "6e-5\n"}) {
        SCOPED_TRACE(mdp);
        ASSERT_NO_FATAL_FAILURE(runBoth("water", annealed + mdp, waterGroups()));
        expectVelocities();
        expectTerm("Conserved En.", 0.5);
        expectTerm("Enthalpy", 0.5);
        expectTerm("Density", 0.01);
    }
}

TEST_P(MdrunCoupling, ALeaningBoxWithEveryInteractionFollowsGromacs)
{
    ASSERT_NO_FATAL_FAILURE(
        runBoth("mixture", "define = -DNO_ONE_ATOM_SITE\npcoupl = parrinello-rahman\ntau-p = 0.3\nref-p = 1\n"
                           "compressibility = 4e-5\ncoulombtype = PME\n"));
    expectTerm("Box-Z", 5e-6);
    expectTerm("Box-Vel-YY", 2e-4);
    expectTerm("Conserved En.", 1);
}

TEST_P(MdrunCoupling, AShearedBoxAndDrivenFlowsFollowGromacs)
{
    const std::string heated =
        "tcoupl = berendsen\ntc-grps = System\ntau-t = 0.02\nref-t = 600\ntau-p = 0.3\n";
    const std::string sheared = "pcoupltype = anisotropic\nref-p = 1 1 1 900 -900 500\n"
                                "compressibility = 4e-5 3e-5 5e-5 2e-5 4e-5 3e-5\n";
    for (const auto& [mdp, term, tolerance] : std::vector<std::tuple<std::string, std::string, double>>{
             {"pcoupl = parrinello-rahman\ncos-acceleration = 40\n" + sheared, "1/Viscosity", 0.05},
             {"pcoupl = berendsen\nacc-grps = A C\naccelerate = 9 0 0 0 -9 5\n" + sheared, "Box-ZX", 5e-6},
             {"pcoupl = berendsen\npcoupltype = surface-tension\nref-p = 900 1\ncompressibility = 4e-5 0\n",
              "Box-X", 5e-6}}) {
        SCOPED_TRACE(mdp);
        ASSERT_NO_FATAL_FAILURE(runBoth("water", heated + mdp, waterGroups()));
        expectVelocities();
        expectTerm(term, tolerance);
    }
}

TEST_P(MdrunCoupling, GroupsLoseTheirOwnMotionOrStayFrozen)
{
    Words flags = waterGroups();
    for (const char* mdp : {"comm-grps = A B C\n", "freezegrps = B\nfreezedim = Y Y Y\ncomm-mode = none\n",
                            "freezegrps = A C\nfreezedim = N N Y Y Y N\n"}) {
        SCOPED_TRACE(mdp);
        ASSERT_NO_FATAL_FAILURE(runBoth("water", mdp, flags));
        expectVelocities();
        expectTerm("Temperature", 0.05);
        // GROMACS moves frozen atoms onto their constraints, so the others start where those already hold.
        if (std::filesystem::copy_file(folder / "ref.trr", folder / "start.trr",
                                       std::filesystem::copy_options::skip_existing))
            flags = flags + Words{"-t", "start.trr"};
    }
}

TEST_P(MdrunCoupling, ConstraintsPullAgainstFrozenAtoms)
{
    writeFile(folder / "index.ndx", "[ Held ]\n1 4 13 22 31\n");
    ASSERT_NO_FATAL_FAILURE(runBoth("mixture",
                                    "freezegrps = Held\nfreezedim = Y Y Y\nconstraints = "
                                    "all-bonds\ncomm-mode = none\ndefine = -DNO_ONE_ATOM_SITE\n",
                                    {"-n", "index.ndx"}));
    expectTerm("Potential", 0.5);
    expectTerm("Pressure", 5);
}

TEST_P(MdrunCoupling, FrictionWithoutNoiseFollowsGromacs)
{
    ASSERT_NO_FATAL_FAILURE(runBoth("water",
                                    "integrator = sd\ntc-grps = A B C\ntau-t = 0.01 0.1 -1\nref-t = 0 0 "
                                    "0\nverlet-buffer-tolerance = -1\nrlist = 0.9\n",
                                    waterGroups()));
    expectVelocities();
    expectTerm("Pressure", 5);
}

TEST_P(MdrunCoupling, MinimisationTakesGromacsSteps)
{
    for (const char* system : {"water", "mixture"}) {
        SCOPED_TRACE(system);
        ASSERT_NO_FATAL_FAILURE(runBoth(
            system,
            "integrator = steep\nnsteps = 12\nnstxout = 4\nnstvout = 0\ndefine = -DNO_ONE_ATOM_SITE\n"));
        expectTerm("Potential", 1);
        expectTerm("Pressure", 10);
        EXPECT_EQ(dumpedVectors(folder, "traj.trr", "x").size(),
                  dumpedVectors(folder, "ref.trr", "x").size());
        const std::string theirs = readFile(folder / "ref.log");
        for (const std::string& ours : {result.err, readFile(folder / "md.log")}) {
            EXPECT_THAT(ours, HasSubstr("Steepest Descents did not converge to Fmax < 10 in 13 steps."));
            for (const char* words : {"Maximum force     =", "Norm of force     =", " on atom "})
                EXPECT_NEAR(numberAfter(ours, words) / numberAfter(theirs, words), 1, 2e-3) << words;
        }
    }
}

TEST_P(MdrunCoupling, MinimisationPartsAtomsThatOverlap)
{
    prepareOverlap(0.01);
    ASSERT_NO_FATAL_FAILURE(runBoth(folder / "close", "integrator = steep\nnsteps = 200\nemtol = 300\n"));
    const std::string theirs = readFile(folder / "ref.log");
    for (const char* words : {"Steepest Descents converged to Fmax < 300 in", "Potential Energy  ="})
        EXPECT_NEAR(numberAfter(result.err, words) / numberAfter(theirs, words), 1, 1e-3) << words;
    EXPECT_NEAR(numberAfter(readFile(folder / "md.log"), "repel each other by") /
                    energyTerm(folder, "ref.edr", "Potential")[0],
                1, 1e-3);

    prepareOverlap(0);
    grompp(folder, folder / "close", {.mdp = "integrator = steep\n"});
    EXPECT_TRUE(refused(run({"mdrun"}), "atom 1 (AR of AR 1) and atom 2"));
}

TEST(Example, TakesAPeptideFromMinimisationToProduction)
{
    const ScratchFolder folder;
    const std::filesystem::path script =
        std::filesystem::canonical(dataFile("helix.pdb")).replace_filename("run.sh");
    const CommandResult result =
        runCommand(folder, {"sh", "-c", R"(PATH="$0:$PATH" exec "$@")",
                            std::filesystem::path(programPath()).parent_path(), script, "-nsteps", "300",
                            "-nb", "cpu", "-nt", "2", "-pin", "off"});
    ASSERT_TRUE(succeeded(result));
    EXPECT_THAT(readFile(folder / "em.log"), HasSubstr("converged to Fmax < 1000"));

    // Each stage starts where the last one ended.
    EXPECT_NEAR(energyTerm(folder, "npt.edr", "LJ (SR)").front(),
                energyTerm(folder, "nvt.edr", "LJ (SR)").back(), 0.1);
    for (const char* name : {"Volume", "Kinetic En."})
        EXPECT_NEAR(energyTerm(folder, "md.edr", name).front() / energyTerm(folder, "npt.edr", name).back(),
                    1, 2e-3)
            << name;

    EXPECT_NEAR(numberAfter(result.out, "\nTemperature"), 300, 15);
    EXPECT_NEAR(numberAfter(result.out, "\nDensity"), 1000, 50);
    const std::string table = readFile(folder / "rmsd.xvg");
    const double lastRmsd = std::stod(table.substr(table.rfind(' ')));
    EXPECT_GT(lastRmsd, 0.01);
    EXPECT_LT(lastRmsd, 0.15);
}

} // namespace
} // namespace quadrille::test

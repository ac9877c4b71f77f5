// Velocity Verlet, multiple time steps, SHAKE and the comm-modes, against GROMACS.
#include "cli/program.h"
#include "cli/results.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace quadrille::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

const std::string common = "nstxout = 20\nnstvout = 20\nnsttcouple = 5\nnstpcouple = 5\nlincs-order = 8\n"
                           "lincs-iter = 4\nrvdw = 0.75\nrcoulomb = 0.75\nverlet-buffer-tolerance = 1e-6\n"
                           "define = -DNO_ONE_ATOM_SITE\ntc-grps = System\ntau-t = 0.2\nref-t = 350\n"
                           "tau-p = 0.5\nref-p = 500\ncompressibility = 4.5e-5\n";
const std::string chains = "integrator = md-vv\ntcoupl = nose-hoover\nnh-chain-length = 3\n";
const std::string impulses = "coulombtype = pme\nmts = yes\nmts-level2-factor = 5\n";

class MdrunIntegrators : public ProgramOnEveryBackend {
protected:
    /// `terms` are names with their tolerances.
    void expectAsGromacs(const std::string& system, const std::string& mdp,
                         const std::map<std::string, double>& terms, const Words& gromppFlags = {})
    {
        SCOPED_TRACE(mdp);
        grompp(folder, system, {.mdp = common + mdp, .arguments = gromppFlags});
        ASSERT_NO_FATAL_FAILURE(runGromacs(folder));
        ASSERT_TRUE(succeeded(run({"mdrun", "-notunepme"})));
        EXPECT_LT(
            relativeError(dumpedVectors(folder, "traj.trr", "v"), dumpedVectors(folder, "ref.trr", "v")),
            1e-4);
        for (const auto& [name, tolerance] : terms)
            EXPECT_THAT(energyTerm(folder, "ener.edr", name),
                        Pointwise(DoubleNear(tolerance), energyTerm(folder, "ref.edr", name)))
                << name;
    }
};
ON_EVERY_BACKEND(MdrunIntegrators);

TEST_P(MdrunIntegrators, VelocityVerletFollowsGromacs)
{
    expectAsGromacs("mixture", chains + "constraints = all-bonds\nprint-nose-hoover-chain-variables = yes\n",
                    {{"Conserved En.", 0.5}, {"Pressure", 8}, {"vXi-1-System", 0.05}});
    expectAsGromacs("water", "integrator = md-vv\ntcoupl = berendsen\npcoupl = berendsen\n",
                    {{"Conserved En.", 0.2}, {"Box-X", 1e-5}});
    // Here GROMACS takes the velocities to be half a step old.
    expectAsGromacs("water", "integrator = md-vv\ncontinuation = yes\n", {{"Temperature", 0.05}},
                    {"-t", "ref.trr"});
}

TEST_P(MdrunIntegrators, SlowForcesOnSitesAndConstraintsFollowGromacs)
{
    expectAsGromacs("mixture", impulses + "tcoupl = nose-hoover\npcoupl = berendsen\n",
                    {{"Conserved En.", 0.5}, {"Pressure", 8}});
}

TEST_P(MdrunIntegrators, ShakeAndTheCorrectionOfDriftFollowGromacs)
{
    expectAsGromacs(
        "mixture",
        "constraint-algorithm = shake\nconstraints = all-bonds\nshake-tol = 1e-6\nlincs-order = 1\n"
        "lincs-iter = 0\ncomm-mode = linear-acceleration-correction\ncomm-grps = Water non-Water\n",
        {{"Potential", 0.5}});
    EXPECT_THAT(readFile(folder / "md.log"), HasSubstr("LINCS takes the place of SHAKE"));
}

class Integrators : public CpuProgram {
protected:
    /// Three atoms in a line along z, which drift, spin and part.
    std::filesystem::path rod(const std::string& interactions)
    {
        writeFile(folder / "rod.top",
                  "[ defaults ]\n1 2\n[ atomtypes ]\nA 6 10 0 A 0 0\n[ moleculetype ]\nrod 1\n"
                  "[ atoms ]\n1 A 1 R A 1\n2 A 1 R B 2\n3 A 1 R C 3\n" +
                      interactions + "[ system ]\nrod\n[ molecules ]\nrod 1\n");
        writeFile(folder / "rod.gro",
                  "rod\n3\n"
                  "    1R        A    1   1.000   1.000   1.000  3.0000  1.0000  0.5000\n"
                  "    1R        B    2   1.000   1.000   1.200  2.0000  0.5000  1.0000\n"
                  "    1R        C    3   1.000   1.000   1.400  1.0000  0.0000  1.5000\n3 3 3\n");
        return folder / "rod";
    }
};

TEST_F(Integrators, ARodStopsSpinning)
{
    grompp(folder, rod(""), {.mdp = "verlet-buffer-tolerance = -1\ncomm-mode = angular\nnstvout = 20\n"});
    ASSERT_TRUE(succeeded(mdrun()));
    const std::vector<Vec3> velocities = dumpedVectors(folder, "traj.trr", "v");
    EXPECT_LT(norm(velocities.at(0) - Vec3{0, 0, -0.5}), 1e-4);
    EXPECT_LT(norm(velocities.at(5) - Vec3{0, 0, 0.5}), 1e-4);
}

TEST_F(Integrators, ShakeIsRefusedWhereLincsWouldDiverge)
{
    grompp(folder, rod("[ constraints ]\n1 2 1 0.2\n2 3 1 0.2\n1 3 1 0.4\n"),
           {.mdp = "verlet-buffer-tolerance = -1\nconstraint-algorithm = shake\n"});
    expectRefusal({}, "as tightly coupled as those at atom");
}

TEST_F(Integrators, KeepTheirBitsOnRanksAcrossRestartsAndWhateverIsWritten)
{
    const Words ranks = sizeof(TEST_MPIRUN) > 1 ? Words{TEST_LAUNCHER, TEST_MPIRUN, "3"} : Words{};
    const auto run = [&](const std::string& name, const Words& flags, const Words& launcher = {}) {
        return succeeded(runQuadrille(folder,
                                      Words{"mdrun", "-reprod", "-s", "topol", "-deffnm", name, "-nb", "cpu",
                                            "-ntomp", "1", "-pin", "off"} +
                                          flags,
                                      launcher));
    };
    for (const std::string& mdp : {chains + "pcoupl = c-rescale\nconstraints = all-bonds\nlincs-order = 2\n",
                                   impulses + "comm-mode = angular\n"}) {
        SCOPED_TRACE(mdp);
        grompp(folder, "mixture", {.mdp = common + mdp});
        ASSERT_TRUE(run("whole", {}));
        // The restarts are before the first step, and within a period of the thermostat and of the impulses.
        grompp(folder, "mixture", {.mdp = common + mdp + "nstvout = 1\nnstcalcenergy = 5\n"});
        ASSERT_TRUE(run("chain", {"-nsteps", "0"}));
        ASSERT_TRUE(run("chain", {"-cpi", "-nsteps", "6"}));
        ASSERT_TRUE(run("chain", {"-cpi"}, ranks));
        EXPECT_TRUE(readFile(folder / "chain.gro") == readFile(folder / "whole.gro"));
        EXPECT_EQ(energyTerm(folder, "chain.edr", "Total Energy"),
                  energyTerm(folder, "whole.edr", "Total Energy"));
    }
}

} // namespace
} // namespace quadrille::test

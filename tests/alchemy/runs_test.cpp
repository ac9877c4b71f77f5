// Whole runs of a perturbed system.
#include "alchemy/hybrid.h"
#include "cli/results.h"
#include "simulation/simulation.h"

#include <gmock/gmock.h>

namespace quadrille::test {
namespace {

const std::string coupled =
    "tcoupl = berendsen\ntc-grps = System\ntau-t = 0.2\nref-t = 300\nnsttcouple = 5\n"
    "pcoupl = berendsen\ntau-p = 1\nref-p = 1\ncompressibility = 4.5e-5\nnstpcouple = 5\n";
const std::string growing = "init-lambda = 0.2\ndelta-lambda = 0.01\n";

using PerturbedRun = ProgramOnEveryBackend;
ON_EVERY_BACKEND(PerturbedRun);

TEST_P(PerturbedRun, FollowsGromacs)
{
    // Constraints form stars in the first, and networks in the others.
    const std::string frames = "nstxout = 20\nnstfout = 20\nlincs-order = 8\nlincs-iter = 2\n",
                      networks = "constraints = all-bonds\n";
    for (const std::string& way : {growing, growing + networks, halfway + networks + "coulombtype = pme\n"}) {
        SCOPED_TRACE(way);
        gromppHybrid(folder, coupled, frames, way, "define = -DHYBRID -DNO_ONE_ATOM_SITE -DLIKE_GROMACS\n");
        runGromacs(folder);
        ASSERT_TRUE(succeeded(run({"mdrun", "-notunepme"})));
        EXPECT_LT(
            relativeError(dumpedVectors(folder, "traj.trr", "f"), dumpedVectors(folder, "ref.trr", "f")),
            3e-4);
        std::map<std::string, double> tolerances{
            {"Potential", 0.5}, {"Kinetic En.", 0.2}, {"Pressure", 5}, {"Density", 0.01}};
        if (way.starts_with(growing))
            tolerances["dVremain/dl"] = 0.2;
        else
            tolerances.insert({{"dEkin/dl", 0.01},
                               {"dVcoul/dl", 0.05},
                               {"dVvdw/dl", 0.05},
                               {"dVbonded/dl", 0.2},
                               {"dVrestraint/dl", 0.01}});
        for (const auto& [term, tolerance] : tolerances)
            EXPECT_THAT(
                energyTerm(folder, "ener.edr", term),
                testing::Pointwise(testing::DoubleNear(tolerance), energyTerm(folder, "ref.edr", term)))
                << term;
    }
}

TEST_P(PerturbedRun, MinimisesAnOverlapWithAnAtomThatHasNotFaded)
{
    std::string structure = readFile(dataFile("mixture.gro"));
    structure.replace(structure.find("CAT   69") + 8, 24, "   0.665   0.213   0.084");
    writeFile(folder / "overlap.gro", structure);
    std::filesystem::copy(dataFile("mixture.top"), folder / "overlap.top");
    const std::string include = "include = -I" + dataFile("").string() + "\n";
    grompp(folder, folder / "overlap",
           {.mdp = hybrid + include + "init-lambda = 0\nintegrator = steep\nnsteps = 100\n"});
    ASSERT_TRUE(succeeded(run({"mdrun"})));
    EXPECT_LT(energyTerm(folder, "ener.edr", "Potential").back(), 0);
}

TEST_P(PerturbedRun, AtEitherEndIsThePlainRun)
{
    for (const int state : {0, 1}) {
        const std::string end = "init-lambda = " + std::to_string(state) + "\n";
        const RunInput input = readTpr(gromppHybrid(
            folder, coupled, end,
            "integrator = sd\ntcoupl = no\ncoulombtype = pme\nconstraints = all-bonds\nnsteps = 40\n"));
        const auto lastPositions = [&](const RunInput& own) {
            Simulation simulation(device(), own);
            Report report;
            while (!simulation.finished())
                report = simulation.advance();
            return report.frame.value().positions;
        };
        EXPECT_LT(relativeError(lastPositions(input), lastPositions(plainState(input, state))), 5e-6)
            << state;
    }
}

TEST_P(PerturbedRun, HasTheSameBitsOnAnyRanksAndAcrossARestart)
{
    const std::string outputs = "nstxout = 70\nnstvout = 70\nnstcomm = 1\nnstcalcenergy = 5\nnsteps = "
                                "140\ninit-step = 940\ndt = 0.002\n";
    const std::string stochastic =
        "integrator = sd\ntcoupl = no\npcoupl = c-rescale\ncoulombtype = pme\nconstraints = all-bonds\n";
    const bool hasRanks = sizeof(TEST_MPIRUN) > 1;
    for (const std::string& way : {halfway, std::string("init-lambda = 0\ndelta-lambda = 5e-4\n")}) {
        gromppHybrid(folder, coupled, outputs, stochastic, way);
        const Words mdrun{"mdrun", "-reprod", "-s", "topol", "-deffnm"};
        ASSERT_TRUE(succeeded(run(mdrun + Words{"whole"})));
        ASSERT_TRUE(succeeded(run(mdrun + Words{"chain", "-nsteps", "70"})));
        ASSERT_TRUE(succeeded(
            run(mdrun + Words{"chain", "-cpi"},
                hasRanks ? Words{TEST_LAUNCHER, TEST_MPIRUN, GetParam() == Backend::OpenCL ? "2" : "3"}
                         : Words{})));
        for (const char* extension : {".trr", ".edr", ".xvg"}) {
            const auto data = [&](const std::string& name) {
                const std::string bytes = readFile(folder / (name + extension));
                return extension == std::string(".xvg") ? bytes.substr(bytes.find("\n@")) : bytes;
            };
            EXPECT_TRUE(data("whole") == data("chain")) << way << extension;
        }
    }
}

/// The perturbed atoms start in a void, and so with a list far too small for the water that then reaches
/// them.
TEST_P(PerturbedRun, GrowsItsList)
{
    RunInput input = readTpr(grompp(
        folder, "water",
        {.mdp =
             "free-energy = yes\ninit-lambda = 0\nnsteps = 400\nnstenergy = 400\nnstlog = 0\ndt = 0.002\n"}));
    Topology& topology = input.topology;
    input.start.box.c.z = 8;
    for (int atom = 0; atom < 3; ++atom) {
        Atom& own = topology.atoms[atom];
        topology.perturbations.push_back({{own.mass, own.mass}, {own.charge, 0}, {own.type, own.type}});
        own = {.mass = own.mass, .type = topology.atoms[1].type, .perturbation = atom};
        input.start.positions[atom].z = 4.2 + 0.01 * atom;
        input.start.velocities[atom] = {0, 0, -2.8};
    }
    input.settings.comRemovalInterval = 0;
    Simulation simulation(device(), input);
    simulation.runAhead();
    Report report;
    while (!simulation.finished())
        report = simulation.advance();

    input.start = report.frame.value();
    input.settings.continuation = true;
    const double expected =
        Simulation(device(), input).advance().energies.value().alchemy.value().derivatives[LambdaKind::Rest];
    EXPECT_GT(std::abs(expected), 0.5);
    EXPECT_NEAR(report.energies.value().alchemy.value().derivatives[LambdaKind::Rest], expected, 0.01);
}

} // namespace
} // namespace quadrille::test

#include "cli/results.h"
#include "forces/kinds.h"
#include "support/some_forces.h"

#include <gmock/gmock.h>

namespace quadrille::test {
namespace {

using Field = ProgramOnEveryBackend;
ON_EVERY_BACKEND(Field);

TEST_P(Field, PushesEachChargeAsItIsAtTheTimeOfTheStepOrFrame)
{
    RunInput input{{.atoms = {{.charge = 0.5}, {}, {.charge = -1}}},
                   {.timeStep = 0.002, .timeAtStepZero = 1}};
    input.start = {.box = {{3, 0, 0}, {0, 3, 0}, {0, 0, 3}}, .positions = std::vector<Vec3>(3)};
    // Static, oscillating and pulsed. Only a pulse takes notice of t0.
    input.settings.electricField = {{{2}, {1.2, 90, 7}, {3, 150, 1.5, 0.25}}};
    SomeForces field(device(), input, {&electricField});
    for (const auto& [step, ownTime] : {std::pair<int, std::optional<double>>{0, {}},
                                        {127, {}},
                                        {128, {}},
                                        {300, {}},
                                        {5, {}},
                                        {5, 1.4},
                                        {6, 1.6},
                                        {-3, 1.6},
                                        {7, {}}}) {
        field.particles.status.write(std::array{Status{.step = step}});
        field.set.prepare({step, step + 1, ownTime});
        field.particles.forces.zero();
        field.set.add(field.particles, {.energies = true});

        const double t = ownTime.value_or(1 + 0.002 * step);
        const Vec3 onUnitCharge =
            96.48533 * Vec3{2, 1.2 * std::cos(90 * t),
                            3 * std::cos(150 * (t - 1.5)) * std::exp(-8 * (t - 1.5) * (t - 1.5))};
        for (int atom = 0; atom < 3; ++atom)
            EXPECT_LT(norm(field.forces()[atom] - input.topology.atoms[atom].charge * onUnitCharge), 1e-4)
                << step;
        EXPECT_EQ(field.energy().total(), 0);
        EXPECT_EQ(field.energy().virial, Tensor());
    }
}

const std::string pulse = "tinit = 1\nelectric-field-x = 4 0 0 0\nelectric-field-y = 6 150 1.01 0.012\n"
                          "nstfout = 10\nnstxout = 10\nnsteps = 10\ndefine = -DNO_ONE_ATOM_SITE\n";

// The mixture has virtual sites with charges.
TEST_P(Field, FollowsGromacsInDynamicsRerunsAndMinimisations)
{
    const auto errorOf = [&](const std::string& trajectory) {
        return relativeError(dumpedVectors(folder, trajectory, "f"), dumpedVectors(folder, "ref.trr", "f"));
    };
    grompp(folder, "mixture", {.mdp = pulse});
    runGromacs(folder);
    ASSERT_TRUE(succeeded(run({"mdrun"})));
    EXPECT_LT(errorOf("traj.trr"), 1e-4);

    // Without the field, the same frames have other forces.
    grompp(folder, "mixture",
           {.mdp = "nstfout = 10\ndefine = -DNO_ONE_ATOM_SITE\n", .output = "without.tpr"});
    for (const std::string name : {"topol", "without"})
        ASSERT_TRUE(succeeded(run({"mdrun", "-s", name, "-rerun", "ref.trr", "-deffnm", name})));
    EXPECT_LT(errorOf("topol.trr"), 1e-4);
    EXPECT_GT(errorOf("without.trr"), 0.05);

    grompp(folder, "mixture", {.mdp = pulse + "integrator = steep\nnsteps = 0\nnstfout = 1\n"});
    runGromacs(folder);
    ASSERT_TRUE(succeeded(run({"mdrun", "-deffnm", "steep", "-s", "topol"})));
    const auto greatestForceIn = [&](const char* log) {
        return numberAfter(readFile(folder / log), "Maximum force     =");
    };
    EXPECT_NEAR(greatestForceIn("steep.log") / greatestForceIn("ref.log"), 1, 2e-3);
}

using FieldFile = CpuProgram;

std::vector<Vec3> rowsOf(const std::string& xvg)
{
    std::istringstream lines(xvg);
    std::vector<Vec3> rows;
    for (std::string line; std::getline(lines, line);)
        if (Vec3 row; std::istringstream(line) >> row.x >> row.y >> row.z) rows.push_back(row);
    return rows;
}

TEST_F(FieldFile, HasEveryStepOnceAcrossARestartAndOnlyIfAskedFor)
{
    grompp(folder, "water", {.mdp = pulse + "nsteps = 30\n"});
    gmx(folder, {"mdrun", "-s", "topol", "-deffnm", "ref", "-nt", "1", "-nb", "cpu", "-field", "ref.xvg"});
    ASSERT_TRUE(succeeded(mdrun({"-reprod", "-c", "whole"})));
    EXPECT_FALSE(exists(folder / "field.xvg"));

    ASSERT_TRUE(succeeded(mdrun({"-reprod", "-field", "-nsteps", "13"})));
    ASSERT_TRUE(succeeded(mdrun({"-reprod", "-field", "-cpi"})));
    const std::vector<Vec3> rows = rowsOf(readFile(folder / "field.xvg"));
    EXPECT_EQ(rows.size(), 31);
    EXPECT_LT(relativeError(rows, rowsOf(readFile(folder / "ref.xvg"))), 1e-4);
    EXPECT_EQ(readFile(folder / "confout.gro"), readFile(folder / "whole.gro"));
}

} // namespace
} // namespace quadrille::test

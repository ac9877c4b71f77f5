// Whole runs of tests/data/polymer.top, beside GROMACS's.
#include "cli/results.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace quadrille::test {
namespace {

const std::string plain = "nstfout = 10\nverlet-buffer-tolerance = -1\ncomm-mode = none\ndt = 0.002\n";
const std::string distances = "disre = simple\ndisre-fc = 300\nnstdisreout = 4\n";
const std::string averaged = "define = -DONLY_AVERAGED\ndisre-tau = 0.02\ndisre-mixed = yes\n";
const std::string orientations = "orire = yes\norire-fc = 2\norire-fitgrp = FIT\nnstorireout = 15\n";
const Words tables{"-tableb", "table_b0.xvg", "table_a1.xvg", "table_d2.xvg"};

/// The bond's has no forces, which are then derived.
void writeTables(const ScratchFolder& folder)
{
    std::string bond, angle = "# degrees, kJ/mol, kJ/mol/degree\n", dihedral;
    constexpr double degree = std::numbers::pi / 180;
    for (int n = 0; n <= 60; ++n) {
        bond +=
            fmt::format("{:.3f} {} 0\n", n * 0.025, 50 * std::pow(n * 0.025 - 0.4, 2) + std::cos(0.2 * n));
        angle += fmt::format("{} {} {}\n", 3 * n, 5 * std::cos(6 * n * degree),
                             10 * degree * std::sin(6 * n * degree));
        dihedral += fmt::format("{} {} {}\n", 6 * n - 180, std::sin(6 * n * degree),
                                -degree * std::cos(6 * n * degree));
    }
    writeFile(folder / "table_b0.xvg", bond);
    writeFile(folder / "table_a1.xvg", angle);
    writeFile(folder / "table_d2.xvg", dihedral);
}

/// The names of the terms, the steps of the frames, and the sizes of the numbers in their blocks.
std::pair<std::string, std::vector<double>> layoutAndBlocks(const ScratchFolder& folder,
                                                            const std::string& edr)
{
    std::istringstream lines(gmx(folder, {"dump", "-e", edr}).out);
    std::string layout;
    std::vector<double> numbers;
    for (std::string line; std::getline(lines, line);) {
        double number = 0;
        if (line.ends_with(')') || line.find(" step:") != std::string::npos)
            layout += line + '\n';
        else if (std::sscanf(line.c_str(), " %*d %lf", &number) == 1)
            numbers.push_back(std::abs(number)); // An eigenvector may have either sign.
    }
    return {layout, numbers};
}

class PolymerRun : public ProgramOnEveryBackend {
protected:
    void runReference(const Words& flags)
    {
        gmx(folder, Words{"mdrun", "-s", "topol", "-deffnm", "ref", "-nt", "1", "-nb", "cpu"} + flags);
    }

    void expectSameAsGromacs(const std::string& mdp, const std::vector<std::string>& terms)
    {
        SCOPED_TRACE(mdp);
        writeTables(folder);
        grompp(folder, "polymer", {.mdp = plain + mdp});
        runReference(tables);
        ASSERT_TRUE(succeeded(run(Words{"mdrun"} + tables)));
        EXPECT_LT(
            relativeError(dumpedVectors(folder, "traj.trr", "f"), dumpedVectors(folder, "ref.trr", "f")),
            3e-4);
        for (const std::string& term : terms)
            EXPECT_THAT(energyTerm(folder, "ener.edr", term),
                        testing::Pointwise(testing::DoubleNear(0.02), energyTerm(folder, "ref.edr", term)))
                << term;
        const auto [layout, numbers] = layoutAndBlocks(folder, "ener.edr");
        const auto [expectedLayout, expectedNumbers] = layoutAndBlocks(folder, "ref.edr");
        EXPECT_EQ(layout, expectedLayout);
        EXPECT_THAT(numbers, testing::Pointwise(testing::DoubleNear(2e-3), expectedNumbers));
    }
};
ON_EVERY_BACKEND(PolymerRun);

TEST_P(PolymerRun, FollowsGromacsWithTablesAndDistanceRestraints)
{
    for (const std::string& way : {std::string("define = -DTABLES\ndisre-weighting = equal\n"), averaged})
        expectSameAsGromacs(distances + way, {"Potential", "D.R.Viol. (nm)", "Vir-XZ", "Vir-ZX"});
}

TEST_P(PolymerRun, FollowsGromacsWithOrientationRestraints)
{
    for (const char* way : {"", "orire-tau = 0.03\n"})
        expectSameAsGromacs(orientations + way, {"Potential", "Ori. R. RMSD", "Vir-XY", "Vir-YX"});
}

TEST_P(PolymerRun, HasTheDerivativesOfItsPerturbedEnergy)
{
    expectSameAsGromacs("define = -DTABLES -DANGLES -DPERTURBABLE\nfree-energy = yes\ninit-lambda-state = "
                        "0\ncalc-lambda-neighbors = -1\nnstdhdl = 10\n"
                        "bonded-lambdas = 0.3 0.29 0.31 0.3 0.3\nrestraint-lambdas = 0.6 0.6 0.6 0.59 0.61\n",
                        {"Potential"});
    const std::string xvg = readFile(folder / "dhdl.xvg");
    std::istringstream lastRow(xvg.substr(xvg.rfind('\n', xvg.size() - 2)));
    const std::vector<double> row(std::istream_iterator<double>(lastRow), {});
    ASSERT_EQ(row.size(), 8U); // the time, two derivatives, and the five states
    EXPECT_NEAR(row[1], (row[5] - row[4]) / 0.02, 2e-3);
    EXPECT_NEAR(row[2], (row[7] - row[6]) / 0.02, 2e-3);
}

TEST_P(PolymerRun, SharesItsAveragedDistancesWithGromacs)
{
    grompp(folder, "polymer", {.mdp = plain + distances + averaged});
    ASSERT_TRUE(succeeded(run({"mdrun", "-s", "topol", "-deffnm", "whole"})));
    ASSERT_TRUE(succeeded(run({"mdrun", "-nsteps", "10"})));
    runReference({"-cpi", "state.cpt", "-noappend", "-nsteps", "5"});
    // Samples fall due before this part has energies, which GROMACS needs in its first frame.
    ASSERT_TRUE(succeeded(run({"mdrun", "-cpi", "ref.cpt", "-noappend"})));
    EXPECT_NEAR(energyTerm(folder, "ener.part0003.edr", "Dis. Rest.").back(),
                energyTerm(folder, "whole.edr", "Dis. Rest.").back(), 0.01);
}

TEST_P(PolymerRun, HasTheSameBitsOnAnyRanksAndAcrossARestart)
{
    if (GetParam() == Backend::OpenCL) GTEST_SKIP() << "Its reproducible kernels take long to compile.";
    grompp(folder, "polymer", {.mdp = plain + distances + averaged + orientations + "orire-tau = 0.03\n"});
    const Words mdrun{"mdrun", "-reprod", "-s", "topol", "-deffnm"};
    ASSERT_TRUE(succeeded(run(mdrun + Words{"whole"})));
    ASSERT_TRUE(succeeded(run(mdrun + Words{"chain", "-nsteps", "10"})));
    const bool hasRanks = sizeof(TEST_MPIRUN) > 1;
    ASSERT_TRUE(succeeded(
        run(mdrun + Words{"chain", "-cpi"}, hasRanks ? Words{TEST_LAUNCHER, TEST_MPIRUN, "2"} : Words{})));
    for (const std::string extension : {".trr", ".edr"})
        EXPECT_TRUE(readFile(folder / ("whole" + extension)) == readFile(folder / ("chain" + extension)))
            << extension;
}

using BondedTables = CpuProgram;

TEST_F(BondedTables, ThatAreMissingOrWrongAreNamed)
{
    grompp(folder, "polymer", {.mdp = plain + "define = -DTABLES\n"});
    EXPECT_TRUE(refused(mdrun(), "ends in _b0.xvg"));
    for (const auto& [name, text, words] : std::vector<std::array<std::string, 3>>{
             {"table_b0.xvg", "0 1 1\n1 1 1\n3 1 1\n", "Line 3 breaks the rule"},
             {"table_b0.xvg", "0 1\n1 1\n", "Line 1 should have three numbers"},
             {"table_b0.xvg", "0 1 1\n0,5 1 1\n", "Line 2 has no number"},
             {"table_b0.xvg", "0 1 1\n0.1 1 1\n", "is beyond the end of its table"},
             {"table_a1.xvg", "0 1 1\n3.14 1 1\n", "from 0 to 180 degrees"},
             {"table_d2.xvg", "-180 1 0\n180 1 0\n", "forces are all zero"}}) {
        writeTables(folder);
        writeFile(folder / name, text);
        const CommandResult result = mdrun(tables);
        EXPECT_NE(result.status, 0);
        EXPECT_THAT(result.err, testing::HasSubstr(words));
    }
}

} // namespace
} // namespace quadrille::test

// What users see of the pair list: the drift that it causes, and the watch on its plan.
#include "cli/results.h"

#include <gmock/gmock.h>

namespace quadrille::test {
namespace {

using testing::HasSubstr, testing::Not;

/// PoCL would take a minute for so many steps.
using MdrunDrift = ProgramOnEveryBackend;
INSTANTIATE_TEST_SUITE_P(, MdrunDrift, testing::Values(Backend::Host, Backend::Cuda), OnEveryBackend::nameOf);

TEST_P(MdrunDrift, OfLongRunsOfWaterWithPmeIsWithinThePlan)
{
    grompp(
        folder, "water",
        {.mdp =
             "coulombtype = pme\ndt = 0.002\nnsteps = 15000\nnstlog = 0\nnstcalcenergy = 20\nnstenergy = 20\n"
             "nstcomm = 100\ngen-vel = yes\ngen-temp = 300\ngen-seed = 1\n"});
    ASSERT_TRUE(succeeded(run({"mdrun"})));
    EXPECT_THAT(readFile(folder / "md.log"), Not(HasSubstr("outran")));

    // The slope of a line through the total energy, in kJ/mol/ps per atom.
    constexpr double atomCount = 648, interval = 0.04; // ps
    const std::vector<double> energies = energyTerm(folder, "ener.edr", "Total Energy");
    const auto count = static_cast<double>(energies.size());
    double moment = 0;
    for (size_t n = 0; n < energies.size(); ++n)
        moment += (static_cast<double>(n) - (count - 1) / 2) * (energies[n] - energies[0]);
    const double drift = 12 * moment / (count * (count * count - 1)) / interval / atomCount;
    EXPECT_LT(std::abs(drift), 3e-4); // 6% of the default tolerance
}

using MdrunPairList = CpuProgram;

TEST_F(MdrunPairList, IsPlannedAgainAcrossRestartsAndSaysSoOnce)
{
    // The liquid starts at 2 K, and its potential energy warms it.
    grompp(folder, "argon",
           {.mdp = "dt = 0.005\nnsteps = 3000\nnstlog = 0\nnstxout = 1000\ngen-vel = yes\ngen-temp = "
                   "2\ngen-seed = 1\n"});
    ASSERT_TRUE(succeeded(mdrun({"-s", "topol", "-deffnm", "whole"})));
    const std::string log = readFile(folder / "whole.log"), note = "outran the plan of the pair list";
    ASSERT_THAT(log, HasSubstr(note));
    EXPECT_EQ(log.find(note), log.rfind(note));

    for (const char* steps : {"1000", "1000", "-2"})
        ASSERT_TRUE(succeeded(mdrun({"-s", "topol", "-deffnm", "parts", "-cpi", "-nsteps", steps})));
    EXPECT_TRUE(readFile(folder / "parts.trr") == readFile(folder / "whole.trr"));
}

} // namespace
} // namespace quadrille::test

// What each release wrote still opens, whole. The files of tests/data/releases are never made again.
#include "cli/program.h"
#include "cli/results.h"
#include "diagnostics/acceptance/report.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace quadrille::test {
namespace {

class StoredFiles : public CpuProgram, public testing::WithParamInterface<std::string> {
protected:
    void SetUp() override { std::filesystem::copy(dataFile("releases/" + GetParam()), folder.path()); }
};
INSTANTIATE_TEST_SUITE_P(, StoredFiles, testing::Values("0.1.0"));

// Argon under Nose-Hoover and Parrinello-Rahman, which both have a memory, stopped at step 15 of 40.
TEST_P(StoredFiles, ACheckpointGoesOnInItsOwnOutputs)
{
    ASSERT_TRUE(succeeded(mdrun({"-deffnm", "md", "-cpi", "-append"})));
    EXPECT_THAT(readFile(folder / "md.log"), testing::HasSubstr("Statistics over 41 steps using 5 frames"));

    ASSERT_TRUE(succeeded(mdrun({"-s", "md", "-deffnm", "whole"})));
    for (const auto& [term, tolerance] : {std::pair{"Conserved En.", 0.01}, {"Volume", 1e-4}}) {
        const std::vector<double> expected = energyTerm(folder, "whole.edr", term);
        ASSERT_EQ(expected.size(), 5U);
        EXPECT_THAT(energyTerm(folder, "md.edr", term),
                    testing::Pointwise(testing::DoubleNear(tolerance), expected));
    }
    EXPECT_LT(relativeError(dumpedVectors(folder, "md.trr", "v"), dumpedVectors(folder, "whole.trr", "v")),
              1e-4);
    EXPECT_LT(relativeError(dumpedVectors(folder, "md.xtc", "x"), dumpedVectors(folder, "whole.xtc", "x")),
              1e-4);
}

TEST_P(StoredFiles, ADumpAgreesWithItsReplay)
{
    ASSERT_TRUE(succeeded(
        runQuadrille(folder, {"dump", "-s", "md", "-nb", "cpu", "-coords", "dump.npz", "-o", "replay.npz"})));
    const CommandResult result = runQuadrille(folder, {"compare", "dump.npz", "replay.npz"});
    EXPECT_TRUE(succeeded(result)) << result.out;
}

TEST_P(StoredFiles, AReportKeepsEveryKey)
{
    using nlohmann::json;
    const std::string text = readFile(folder / "acceptance.json");
    const json stored = json::parse(text).flatten();
    const json again = json::parse(acceptance::asJson(acceptance::reportFromJson(text))).flatten();
    ASSERT_TRUE(stored.contains("/items/2/findings/0/measured/ns_per_day"));
    for (const auto& entry : stored.items())
        EXPECT_EQ(again.value(entry.key(), json("lost")), entry.value()) << entry.key();
}

} // namespace
} // namespace quadrille::test

#include "cli/program.h"
#include "diagnostics/useful_pairs.h"
#include "systems/systems.h"

#include <nlohmann/json.hpp>

#include <numbers>

namespace quadrille::test {
namespace {

using Bench = ProgramOnEveryBackend;
ON_EVERY_BACKEND(Bench);

struct Liquid {
    std::string name;
    int atoms, activeAtoms;
    double activeDensity, cutoff, timeStep, temperature;
};

void expectConsistent(const nlohmann::json& result, const Liquid& liquid)
{
    EXPECT_EQ(result.at("format_version"), 1);
    EXPECT_EQ(result.at("system"), liquid.name);
    EXPECT_EQ(result.at("atoms"), liquid.atoms);
    EXPECT_EQ(result.at("steps"), 100);
    EXPECT_NEAR(result.at("temperature_k"), liquid.temperature, 0.2 * liquid.temperature);

    const double seconds = result.at("wall_seconds");
    EXPECT_NEAR(result.at("ns_per_day").get<double>() * seconds / 86400, 100 * liquid.timeStep / 1000, 1e-12);

    const nlohmann::json& pairs = result.at("pairs");
    const double useful = pairs.at("useful"), listed = pairs.at("listed");
    const double ofIdealGas = 0.5 * liquid.activeAtoms * liquid.activeDensity * 4 / 3 * std::numbers::pi *
                              std::pow(liquid.cutoff, 3);
    EXPECT_EQ(pairs.at("active_atoms"), liquid.activeAtoms);
    EXPECT_EQ(pairs.at("sampled_atoms"), liquid.activeAtoms);
    EXPECT_NEAR(useful / ofIdealGas, 1, 0.08);
    EXPECT_GT(listed, useful);
    EXPECT_DOUBLE_EQ(pairs.at("useful_share"), useful / listed);
    EXPECT_DOUBLE_EQ(pairs.at("useful_per_second"), 100 * useful / seconds);

    // The busiest kernels run once in each timed step.
    const nlohmann::json& kernels = result.at("kernels");
    EXPECT_TRUE(std::any_of(kernels.begin(), kernels.end(),
                            [](const nlohmann::json& kernel) { return kernel.at("launches") == 100; }));
    EXPECT_GT(result.at("memory").at("device_bytes_per_atom"), 3 * 16);
}

TEST_P(Bench, ReportsConsistentJson)
{
    for (const Liquid& liquid : {Liquid{"poly-ch2", 2000, 1000, 31.4, 0.9, 0.001, 450},
                                 Liquid{"water", 1998, 1998, 100.0, 1.0, 0.002, 300}}) {
        SCOPED_TRACE(liquid.name);
        const CommandResult result = run({"bench", "-json", liquid.name, "-atoms", "2000", "-nsteps", "100"});
        ASSERT_TRUE(succeeded(result));
        expectConsistent(nlohmann::json::parse(result.out), liquid);
    }
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

// The threads' own copies of the list are in no Buffer, so only the resident size shows them.
TEST(BenchOnTheCpu, TakesUnderTwoKilobytesForEachFurtherAtom)
{
    const auto residentBytes = [](const char* atoms) {
        const CommandResult result =
            runQuadrille(ScratchFolder(), {"bench", "water", "-json", "-atoms", atoms, "-nsteps", "1", "-nb",
                                           "cpu", "-nt", "4"});
        return nlohmann::json::parse(result.out).at("memory").at("process_bytes").get<double>();
    };
    EXPECT_LT((residentBytes("180000") - residentBytes("60000")) / 120000, 2000);
}

TEST(BenchUsage, TimesPolyCh2ByDefault)
{
    const CommandResult result = runQuadrille(ScratchFolder(), {"bench", "-nsteps", "10"});
    ASSERT_TRUE(succeeded(result));
    for (const char* words : {"poly-CH2, 12000 atoms", "counted exactly", "bytes per atom", "ns/day"})
        EXPECT_NE(result.out.find(words), std::string::npos) << result.out;
}

TEST(BenchOnRanks, TimesOneSystemOnMoreAndMoreOfThemUnlessAScriptAsksForJsonAlone)
{
    if (std::string_view(TEST_MPIRUN).empty()) GTEST_SKIP() << "built without MPI";
    const ScratchFolder folder;
    const auto run = [&](const Words& flags) {
        const CommandResult result = runCommand(
            folder, Words{TEST_LAUNCHER, TEST_MPIRUN, "3", programPath(), "bench", "water-pme", "-atoms",
                          "3000", "-nsteps", "10", "-nb", "cpu", "-ntomp", "1", "-pin", "off"} +
                        flags);
        EXPECT_TRUE(succeeded(result));
        return result.out;
    };
    EXPECT_TRUE(run({}).starts_with("Strong scaling of water-pme, 3000 atoms, over 10 steps"));

    const nlohmann::json runs = nlohmann::json::parse(run({"-json", "-scaling"})).at("runs");
    ASSERT_EQ(runs.size(), 3);
    for (int count = 1; const nlohmann::json& row : runs) {
        EXPECT_EQ(row.at("ranks"), count);
        EXPECT_EQ(row.at("halo_atoms") > 0, count > 1);
        EXPECT_DOUBLE_EQ(row.at("efficiency"), runs[0].at("us_per_step").get<double>() /
                                                   row.at("us_per_step").get<double>() / count++);
    }

    const std::string separate = run({"-json"});
    EXPECT_NE(separate.find("useful_share"), separate.rfind("useful_share"));
}

TEST(BenchUsage, RefusesBadArguments)
{
    const ScratchFolder folder;
    EXPECT_TRUE(refused(runQuadrille(folder, {"bench", "argon"}), "one of poly-ch2, water"));
    EXPECT_TRUE(refused(runQuadrille(folder, {"bench", "water", "water"}), "Unknown argument"));
    EXPECT_TRUE(refused(runQuadrille(folder, {"bench", "-atoms", "999"}), "-atoms must be"));
    EXPECT_TRUE(refused(runQuadrille(folder, {"bench", "-nsteps", "0"}), "-nsteps must be"));
}

TEST(UsefulPairs, MatchAllPairsWithAnyNumberOfCells)
{
    Frame frame = makeWater(1500).start;
    for (size_t n = 0; n < frame.positions.size(); n += 7)
        frame.positions[n] += 2 * frame.box.a - 3 * frame.box.c;
    for (const double cutoff : {0.3, 0.8, 1.2}) {
        double pairs = 0;
        for (size_t a = 0; a < frame.positions.size(); ++a)
            for (size_t b = 0; b < a; ++b)
                pairs +=
                    norm(frame.box.minimumImage(frame.positions[a] - frame.positions[b])) < cutoff ? 1 : 0;
        EXPECT_EQ(countPairsInRange(frame.positions, frame.box, cutoff, 5000).pairs, pairs);
        EXPECT_NEAR(countPairsInRange(frame.positions, frame.box, cutoff, 700).pairs / pairs, 1, 0.03);
    }
}

} // namespace
} // namespace quadrille::test

// The log's tables of times.
#include "cli/program.h"
#include "run/timing.h"

#include <gmock/gmock.h>

#include <sstream>

namespace quadrille::test {
namespace {

/// The column of us/step, by row, of the table under this title.
std::map<std::string, double> microsecondsUnder(const std::string& text, const std::string& title)
{
    constexpr size_t nameWidth = 32, column = 55;
    std::istringstream lines(text.substr(text.find(title)));
    std::string line;
    std::getline(std::getline(lines, line), line);
    std::map<std::string, double> rows;
    while (std::getline(lines, line) && !line.empty()) {
        const std::string name = line.substr(2, nameWidth);
        rows[name.substr(0, name.find_last_not_of(' ') + 1)] = std::stod(line.substr(column));
    }
    return rows;
}

using MdrunTimes = ProgramOnEveryBackend;
ON_EVERY_BACKEND(MdrunTimes);

TEST_P(MdrunTimes, ThePhasesAddUpToTheStepAndTheKernelsStandApart)
{
    // Every device searches at step 1000, which is in the second half.
    grompp(folder, "argon", {.mdp = "init-step = 900\nnsteps = 120\n"});
    for (const Words& flags : {Words{}, Words{"-resethway"}}) {
        ASSERT_TRUE(succeeded(run(Words{"mdrun"} + flags)));
        const std::string log = readFile(folder / "md.log");
        std::map<std::string, double> phases = microsecondsUnder(log, "Time in steps");
        const double total = phases.at("Total");
        phases.erase("Total");
        double sum = 0;
        for (const auto& [name, microseconds] : phases) {
            EXPECT_GE(microseconds, 0) << name;
            sum += microseconds;
        }
        EXPECT_NEAR(sum, total, 0.005 * static_cast<double>(phases.size() + 1)); // each row is rounded
        for (const char* name : {"Forces and update", "Pair search", "Output", "Checkpoints"})
            EXPECT_GT(phases[name], 0) << name;
        EXPECT_FALSE(phases.contains("leapFrog"));
        EXPECT_GT(microsecondsUnder(log, "Kernels within")["leapFrog"], 0);
    }
}

TEST(Times, OfKernelsThatOverlapLeaveThePhasesAlone)
{
    const Timing timing{.stepCount = 1000,
                        .wallSeconds = 1,
                        .phases = {{"Forces and update", 0.75}, {"Rest", 0.25}},
                        .kernels = {{"pairForces", 1000, 0.9}, {"bondedForces", 1000, 0.8}},
                        .kernelsAreSampled = true};
    using testing::Pair;
    EXPECT_THAT(microsecondsUnder(timing.table(), "Time in steps"),
                testing::ElementsAre(Pair("Forces and update", 750), Pair("Rest", 250), Pair("Total", 1000)));
    EXPECT_THAT(microsecondsUnder(timing.table(), "don't add up"),
                testing::ElementsAre(Pair("bondedForces", 800), Pair("pairForces", 900)));
}

} // namespace
} // namespace quadrille::test

// Whole runs without the command line, and an output that the engine knows nothing of.
#include "gpu_utils/host_device.h"
#include "run/run.h"
#include "support/gromacs.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace quadrille::test {
namespace {

/// Writes the number of every seventh step.
class EverySeventh : public Observer {
public:
    static bool isWanted(const RunInput& /*input*/, const RunOptions& /*options*/) { return true; }
    explicit EverySeventh(const OutputStart& start) : file_(start.path, start.keptBytes) {}

    [[nodiscard]] std::int64_t nextDue(std::int64_t step) const override { return (step + 6) / 7 * 7; }
    void observe(const Report& report) override
    {
        if (report.step % 7 == 0) file_.write(fmt::format("{} ", report.step));
    }
    const OutputFile* file() override { return &file_; }

private:
    OutputFile file_;
};

class WholeRun : public testing::Test {
protected:
    WholeRun()
    {
        options.files.folder = folder.path();
        options.openDevice = [](int) {
            return RunDevice{{.device = makeHostDevice(1, /*reproducible=*/true)}};
        };
    }

    ScratchFolder folder;
    RunOptions options;
};

TEST_F(WholeRun, GivesANewOutputItsStepsBackupsAndAppendingAndChangesNoBit)
{
    grompp(folder, "water", {.mdp = "nsteps = 30\n"});
    runToEnd(options);
    const std::string withoutIt = readFile(folder / "confout.gro");

    writeFile(folder / "steps.dat", "old");
    options.moreOutputs = {OutputKind::of<EverySeventh>({"steps", "steps", ".dat", ""})};
    options.stepCount = 14;
    runToEnd(options);
    EXPECT_EQ(readFile(folder / "#steps.dat.1#"), "old");
    EXPECT_EQ(readFile(folder / "steps.dat"), "0 7 14 ");

    options.stepCount.reset();
    options.files.given[continuationRole.flag] = "";
    runToEnd(options);
    EXPECT_EQ(readFile(folder / "steps.dat"), "0 7 14 21 28 ");
    EXPECT_EQ(readFile(folder / "confout.gro"), withoutIt);
}

TEST_F(WholeRun, MinimisesInItsFolderWithoutEnteringIt)
{
    grompp(folder, "water", {.mdp = "integrator = steep\nnsteps = 3\n"});
    const std::filesystem::path before = std::filesystem::current_path();
    std::string told;
    options.console.tell = [&](const std::string& lines) {
        told += lines;
        EXPECT_EQ(std::filesystem::current_path(), before);
    };
    runToEnd(options);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "Steepest Descents did not converge", told);
    EXPECT_TRUE(exists(folder / "confout.gro"));
}

} // namespace
} // namespace quadrille::test

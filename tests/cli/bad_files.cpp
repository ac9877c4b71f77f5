// Files of the wrong kind, unusual names and locales, and damage that a reader can't see.
#include "cli/program.h"
#include "core/errors.h"
#include "fileio/cpt.h"
#include "fileio/gro.h"
#include "fileio/log.h"
#include "fileio/tpr.h"
#include "fileio/trajectory_reader.h"
#include "fuzz/readers.h"
#include "gpu_utils/host_device.h"
#include "minimise/minimiser.h"
#include "simulation/evaluation.h"
#include "simulation/simulation.h"

#include <locale>

namespace quadrille::test {
namespace {

namespace fs = std::filesystem;

const std::string everyOutput = "nsteps = 2\nnstxout = 1\nnstxout-compressed = 1\n";

using BadFiles = CpuProgram;

TEST_F(BadFiles, AreNamedForWhatTheyAreByEveryFlag)
{
    grompp(folder, "argon", {.mdp = everyOutput, .output = "good.tpr"});
    ASSERT_TRUE(succeeded(mdrun({"-deffnm", "good", "-nt", "1"})));
    const auto run = [&](const Words& words) {
        return runQuadrille(folder, words, {"GMX_DISABLE_GPU_DETECTION=1"});
    };
    ASSERT_TRUE(succeeded(run({"dump", "-s", "good.tpr", "-o", "good.npz", "-nt", "1"})));
    writeFile(folder / "nothing", "");
    fs::create_directory(folder / "folder");

    const std::pair<std::string, std::string> files[] = {
        {"good.tpr", "is a run input"}, {"good.cpt", "is a checkpoint"},   {"good.xtc", "is a trajectory"},
        {"good.npz", "is a dump"},      {"good.edr", "is an energy file"}, {"good.gro", "is text"},
        {"nothing", "is empty"},        {"folder", "is a directory"}};
    const std::pair<Words, std::string> flags[] = {{{"mdrun", "-s"}, ".tpr"},
                                                   {{"mdrun", "-deffnm", "good", "-cpi"}, ".cpt"},
                                                   {{"mdrun", "-s", "good", "-rerun"}, ".xtc"},
                                                   {{"verify", "-s"}, ".tpr"},
                                                   {{"dump", "-s"}, ".tpr"},
                                                   {{"dump", "-s", "good.tpr", "-coords"}, ".npz"},
                                                   {{"compare", "good.npz"}, ".npz"}};
    const auto before = contents();
    for (const auto& [words, extension] : flags)
        for (const auto& [file, what] : files) {
            if (file.ends_with(extension)) continue;
            const std::string name = "wrong" + extension;
            fs::create_symlink(file, folder / name);
            const CommandResult result = run(words + Words{name});
            fs::remove(folder / name);
            SCOPED_TRACE(words.front() + " " + words.back() + " " + result.err);
            EXPECT_TRUE(result.status > 0 && result.status < 128);
            EXPECT_LT(result.err.find(name), result.err.find(what));
            EXPECT_NE(result.err.find(what), std::string::npos);
        }
    EXPECT_TRUE(contents() == before);
    for (const char* name : {"good.gro", "grompp.mdp", "topol.top"})
        expectRefusal({"-s", name}, "`gmx grompp` makes one");
}

/// German, compiled into a folder: 1.234,5.
class DecimalCommas {
public:
    static constexpr const char* name = "de_DE";

    DecimalCommas()
    {
        EXPECT_TRUE(
            succeeded(runCommand(folder_, {"localedef", "-i", name, "-f", "ISO-8859-1", folder_ / name})));
    }

    [[nodiscard]] Words variables() const
    {
        return {"LOCPATH=" + folder_.path().string(), std::string("LC_ALL=") + name};
    }

    /// As a program that embeds Quadrille might have it, both for C and for C++.
    template <typename Action>
    void during(Action action) const
    {
        setenv("LOCPATH", folder_.path().c_str(), 1);
        const std::locale before = std::locale::global(std::locale(name));
        unsetenv("LOCPATH");
        EXPECT_EQ(std::to_string(0.5), "0,500000");
        EXPECT_NO_THROW(action());
        std::locale::global(before);
    }

private:
    ScratchFolder folder_;
};

TEST_F(BadFiles, AreNotMadeByAccentsSpacesOrDecimalCommas)
{
    grompp(folder, "water", {.mdp = everyOutput, .output = "plain.tpr"});
    const std::string stem = "Größe 5 % {à} l'été/r\xe9"
                             "f 1,5"; // UTF-8, then Latin-1
    fs::create_directory((folder / stem).parent_path());
    fs::copy_file(folder / "plain.tpr", folder / (stem + ".tpr"));
    const DecimalCommas german;
    for (const auto& [name, variables] :
         {std::pair{std::string("plain"), Words{}}, {stem, german.variables()}}) {
        const Words common{"-s", name, "-nt", "1", "-maxh", "0.5"};
        ASSERT_TRUE(succeeded(mdrun(common + Words{"-deffnm", name}, variables)));
        ASSERT_TRUE(succeeded(mdrun(common + Words{"-deffnm", name, "-cpi", "-nsteps", "2"}, variables)));
        ASSERT_TRUE(succeeded(mdrun(common + Words{"-deffnm", name + " 2", "-rerun", name}, variables)));
        ASSERT_TRUE(succeeded(
            runQuadrille(folder, {"dump", "-s", name + ".tpr", "-o", name + ".npz", "-nb", "cpu", "-nt", "1"},
                         variables)));
    }
    for (const std::string ending : {".trr", ".xtc", ".edr", ".gro", ".npz", " 2.edr"})
        EXPECT_TRUE(readFile(folder / (stem + ending)) == readFile(folder / ("plain" + ending))) << ending;
    const auto energiesIn = [&](const std::string& name) {
        const std::string log = readFile(folder / (name + ".log"));
        const size_t start = log.find("Energies (kJ/mol)");
        return log.substr(start, log.find("\n\n", start) - start);
    };
    EXPECT_EQ(energiesIn(stem), energiesIn("plain"));
    EXPECT_TRUE(succeeded(
        runQuadrille(folder, {"compare", "plain.npz", stem + ".npz", "-eps", "0.0"}, german.variables())));
}

using HostsLocale = OnEveryBackend;
ON_EVERY_BACKEND(HostsLocale);

TEST_P(HostsLocale, ChangesNoResultOrText)
{
    const ScratchFolder folder;
    const fs::path path = grompp(folder, "argon", {.mdp = "nsteps = 0\ninit-step = 12340"});
    const auto texts = [&](Device& device) {
        const RunInput input = readTpr(path);
        const Report report = Simulation(device, input).advance();
        LogWriter(folder / "md.log", input.topology.atomCount()).write(report.energies.value());
        writeGro(folder / "out.gro", input.topology, report.frame.value());
        return readFile(folder / "md.log") + readFile(folder / "out.gro");
    };
    std::string german;
    DecimalCommas().during([&] { german = texts(*openTestDevice(GetParam())); });
    EXPECT_EQ(german, texts(device()));
}

/// Each mutant that the reader accepts must run or else throw an Error. A signal, a hang, a sanitizer's
/// report or another exception fails the test.
class AcceptedMutants : public testing::Test {
protected:
    template <typename Use>
    void sample(std::string_view readerName, const std::string& seed, int count, Use use)
    {
        const FuzzedReader& reader = fuzzedReader(readerName);
        for (int n = 0; n < count; ++n) {
            std::string bytes = seed;
            mutate(bytes, random);
            reader.repair(bytes);
            try {
                use(MemoryFile(bytes).path());
                ++ranCount;
            } catch (const Error&) {
                ++stoppedCount;
            }
        }
    }

    void TearDown() override
    {
        EXPECT_GT(ranCount, stoppedCount / 10);
        EXPECT_GT(stoppedCount, 0);
    }

    static void takeTwoSteps(Simulation& simulation)
    {
        for (const std::int64_t end = simulation.nextStep() + 2;
             !simulation.finished() && simulation.nextStep() < end;)
            simulation.advance(end);
    }

    std::unique_ptr<Device> device = makeHostDevice(1);
    std::minstd_rand random{static_cast<unsigned>(1 + GTEST_FLAG_GET(random_seed))};
    int ranCount = 0, stoppedCount = 0;
};

TEST_F(AcceptedMutants, OfRunInputsAreSafeToRun)
{
    for (const std::string& seed : tprSeeds())
        sample("tpr", seed, seed.size() < 16000 ? 100 : 0, [&](const fs::path& path) {
            RunInput input = readTpr(path);
            if (input.settings.minimises()) {
                adaptToMinimisation(input);
                Context context(*device, input);
                Minimiser(context).descend(false);
            } else {
                Simulation simulation(*device, input);
                takeTwoSteps(simulation);
            }
        });
}

TEST_F(AcceptedMutants, OfCheckpointsAreSafeToResume)
{
    const std::vector<std::string> seeds = cptSeeds();
    // Each run has two seeds, but for the last. Those of old versions follow.
    for (size_t n = 0; n + 1 < 2 * checkpointedRuns().size(); ++n)
        sample("cpt", seeds[n], 30, [&](const fs::path& path) {
            const RunInput& input = checkpointedRuns()[n / 2];
            const RunState state = readCheckpoint(path, input).state;
            Simulation simulation(*device, input);
            simulation.resume(state);
            takeTwoSteps(simulation);
        });
}

TEST_F(AcceptedMutants, OfTrajectoriesAreSafeToEvaluate)
{
    const RunInput& input = checkpointedRuns().front();
    const auto rerun = [&](const fs::path& path) {
        TrajectoryReader trajectory(path, input.topology.atomCount());
        Context context(*device, input);
        while (const std::optional<Frame> frame = trajectory.next())
            evaluate(context, *frame, false);
    };
    sample("trr", trrSeeds().back(), 50, rerun);
    sample("xtc", xtcSeeds().front(), 100, rerun);
}

} // namespace
} // namespace quadrille::test

#include "cli/program.h"
#include "run/trace.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <set>

namespace quadrille::test {
namespace {

using nlohmann::json;
using testing::IsSupersetOf;

struct Span {
    std::string name;
    std::int64_t start, end; ///< ns
};

/// By process, and by the name of the track.
using Tracks = std::map<std::string, std::map<std::string, std::vector<Span>>>;

/// Also checks what viewers demand: on one track, two events are apart or one holds the other.
Tracks readTrace(const std::filesystem::path& path)
{
    std::map<int, std::string> processes, threads;
    Tracks tracks;
    for (const json& event : json::parse(readFile(path))) {
        const int pid = event.at("pid"), tid = event.at("tid");
        if (event.at("name") == "process_name") processes[pid] = event.at("args").at("name");
        if (event.at("name") == "thread_name") threads[tid] = event.at("args").at("name");
        if (event.at("ph") != "X") continue;
        const std::int64_t start = std::llround(1e3 * event.at("ts").get<double>());
        tracks[processes.at(pid).substr(0, 6)][threads.at(tid)].push_back(
            {event.at("name"), start, start + std::llround(1e3 * event.at("dur").get<double>())});
    }
    for (auto& [process, ofProcess] : tracks)
        for (auto& [track, spans] : ofProcess) {
            std::ranges::sort(spans, {}, [](const Span& span) { return std::pair(span.start, -span.end); });
            std::vector<std::int64_t> openUntil;
            for (const Span& span : spans) {
                std::erase_if(openUntil, [&](std::int64_t end) { return end <= span.start; });
                EXPECT_TRUE(openUntil.empty() || span.end <= openUntil.back())
                    << span.name << " on " << track;
                openUntil.push_back(span.end);
            }
        }
    return tracks;
}

std::set<std::string> namesOf(const std::vector<Span>& spans)
{
    std::set<std::string> names;
    for (const Span& span : spans)
        names.insert(span.name);
    return names;
}

/// The host waits for its steps, so if the two clocks are set right, each step's kernels lie within that
/// phase.
int stepsShown(const Tracks::mapped_type& tracks)
{
    return static_cast<int>(std::ranges::count_if(tracks.at("Kernels"), [&](const Span& kernel) {
        const auto holdsIt = [&](const Span& phase) {
            return phase.name == "steps" && phase.start <= kernel.start && kernel.end <= phase.end;
        };
        return kernel.name == "leapFrog" && kernel.end > kernel.start &&
               std::ranges::any_of(tracks.at("Host"), holdsIt);
    }));
}

using Tracing = ProgramOnEveryBackend;
ON_EVERY_BACKEND(Tracing);

TEST_P(Tracing, ShowsEveryLaunchWhenItRanAndChangesNoBit)
{
    grompp(folder, "water", {.mdp = "nsteps = 30\nnstxout = 10\nnstfout = 10\n"});
    ASSERT_TRUE(succeeded(run({"mdrun", "-o", "plain"})));
    EXPECT_FALSE(std::filesystem::exists(folder / "trace.json"));
    ASSERT_TRUE(succeeded(run({"mdrun", "-o", "traced", "-trace"})));
    EXPECT_TRUE(readFile(folder / "plain.trr") == readFile(folder / "traced.trr"));

    auto tracks = readTrace(folder / "trace.json").at("Rank 0");
    EXPECT_THAT(namesOf(tracks["Host"]),
                IsSupersetOf({"start-up", "steps", "search", "output", "checkpoint"}));
    EXPECT_EQ(stepsShown(tracks), 31);
}

using Nvtx = CpuProgram;

TEST_F(Nvtx, HasARangeForEachPhaseWithoutATrace)
{
    if (std::string_view(TEST_NVTX_LISTENER).empty()) GTEST_SKIP() << "built without CUDA";
    grompp(folder, "water");
    const std::string ranges = mdrun({"-nt", "1"}, {"NVTX_INJECTION64_PATH=" TEST_NVTX_LISTENER}).out;
    EXPECT_THAT(ranges, testing::StartsWith("start-up()steps(search())output()"));
    EXPECT_THAT(ranges, testing::HasSubstr("checkpoint()"));
    EXPECT_EQ(std::ranges::count(ranges, '('), std::ranges::count(ranges, ')'));
}

using TraceFile = CpuProgram;

TEST_F(TraceFile, IsTreatedLikeTheOtherOutputsAndOutlivesAnError)
{
    grompp(folder, "water", {.mdp = "nsteps = 30\nnstxout-compressed = 10\n"});
    expectRefusal({"-trace", "no/such/folder"}, "Can't write");
    writeFile(folder / "run.json", "earlier");
    std::filesystem::create_symlink("/dev/full", folder / "full.gro");
    EXPECT_TRUE(refused(mdrun({"-nt", "1", "-trace", "run", "-c", "full"}), "full.gro"));
    EXPECT_EQ(readFile(folder / "#run.json.1#"), "earlier");
    EXPECT_EQ(stepsShown(readTrace(folder / "run.json").at("Rank 0")), 31);
}

TEST_F(TraceFile, HasAProcessForEachRank)
{
    if (std::string_view(TEST_MPIRUN).empty()) GTEST_SKIP() << "built without MPI";
    grompp(folder, "water");
    ASSERT_TRUE(succeeded(runCommand(folder, {TEST_LAUNCHER, TEST_MPIRUN, "2", programPath(), "mdrun", "-nb",
                                              "cpu", "-ntomp", "1", "-pin", "off", "-trace"})));
    Tracks tracks = readTrace(folder / "trace.json");
    for (const char* rank : {"Rank 0", "Rank 1"}) {
        EXPECT_THAT(namesOf(tracks[rank]["Host"]), IsSupersetOf({"start-up", "search", "halo"}));
        EXPECT_THAT(namesOf(tracks[rank]["Kernels"]), testing::Contains("leapFrog"));
    }
}

TEST_F(TraceFile, StopsGrowingWhenItIsFullAndSaysSo)
{
    Trace trace({}, 10);
    trace.create(folder / "trace.json");
    std::vector<bool> said;
    for (int round = 0; round < 4; ++round) {
        {
            const Phase phase(&trace.timeline(), "steps");
            for (int n = 0; n < 4; ++n) // each seems to start before the last has ended
                trace.timeline().addKernel("a \"kernel\"", Stream::Mesh, Timeline::Time(n),
                                           Timeline::Time(n + 3));
        }
        said.push_back(trace.flush());
    }
    EXPECT_THAT(said, testing::ElementsAre(false, true, false, false));
    auto tracks = readTrace(folder / "trace.json").at("Rank 0");
    EXPECT_EQ(tracks["Host"].size() + tracks["Kernels of the mesh"].size(), 10);
    EXPECT_THAT(readFile(folder / "trace.json"), testing::HasSubstr("the rest of the run is left out"));
}

} // namespace
} // namespace quadrille::test

// `quadrille acceptance` as a centre runs it, on machines that are sound and on machines with a fault.
#include "cli/program.h"
#include "diagnostics/acceptance/checks.h"
#include "diagnostics/acceptance/detection.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace quadrille::test {
namespace {

using acceptance::Outcome;
using nlohmann::json;
using testing::HasSubstr;

const Words noGpus{"GMX_DISABLE_GPU_DETECTION=1"};
const Words pocl{"GMX_OCL_FORCE_CPU=1", "GMX_GPU_DISABLE_COMPATIBILITY_CHECK=1"};

Words fault(const std::string& name, const std::string& rank = "")
{
    return {"LD_PRELOAD=" TEST_FAULTY_LIBRARIES, "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0",
            "FAULT=" + name, "FAULTY_RANK=" + rank};
}

class Acceptance : public testing::Test {
protected:
    void run(const Words& flags, const Words& variables = {})
    {
        const Words launcher =
            rankCount > 1 ? Words{TEST_LAUNCHER, TEST_MPIRUN, std::to_string(rankCount)} : Words{};
        result = runCommand(
            folder, launcher + Words{"env", "GMX_MAXBACKUP=-1"} + variables +
                        Words{programPath(), "acceptance", "-ntomp", "1", "-json", "report.json"} + flags);
    }

    [[nodiscard]] json report() const { return json::parse(readFile(folder / "report.json")); }

    /// Such as "PASS: " and the reason.
    [[nodiscard]] std::string verdictOn(const std::string& name, const std::string& backend) const
    {
        const json all = report();
        for (const json& item : all.at("items"))
            if (item.at("item") == name && item.at("backend") == backend)
                return item.at("outcome").get<std::string>() + ": " + item.at("reason").get<std::string>();
        return "no such item";
    }

    void expect(const std::string& outcome, const std::string& name, const std::string& backend,
                const std::string& words = "")
    {
        EXPECT_THAT(verdictOn(name, backend), testing::AllOf(testing::StartsWith(outcome), HasSubstr(words)))
            << name;
        EXPECT_EQ(result.status, report().at("outcome") == "FAIL" ? 1 : 0) << result.out << result.err;
        if (outcome == "FAIL") {
            EXPECT_EQ(result.status, 1);
        }
    }

    static bool hasPocl() { return !findOpenCLGpus(/*cpusInstead=*/true).gpus.empty(); }

    ScratchFolder folder;
    CommandResult result;
    int rankCount = 1;
};

class AcceptanceOnPocl : public Acceptance {
    void SetUp() override
    {
        if (!hasPocl()) GTEST_SKIP() << "no PoCL";
    }
};

class AcceptanceOnRanks : public Acceptance {
    void SetUp() override
    {
        if (std::string_view(TEST_MPIRUN).empty()) GTEST_SKIP() << "built without MPI";
        rankCount = 2;
    }
};

TEST_F(Acceptance, PassesWhatItCanTryAndSkipsTheRestWithAReason)
{
    run({"-stress", "0", "-junit", "report.xml"}, noGpus);
    ASSERT_TRUE(succeeded(result)) << result.out;
    for (const char* item : {"accuracy", "digests", "timers", "stress"})
        expect("PASS", item, "cpu");
    expect("SKIP", "detection", "cuda", "GMX_DISABLE_GPU_DETECTION");
    expect("SKIP", "accuracy", "opencl", "no working OpenCL device");
    expect("SKIP", "exchange", "cpu", "mpirun");
    expect("SKIP", "speed", "cpu", "ns/day");
    EXPECT_THAT(result.out, HasSubstr("PASS  stress       cpu     2 passes"));
    EXPECT_THAT(result.out, HasSubstr("\nPASS: 4 passed, 0 failed and 25 skipped"));
    EXPECT_THAT(readFile(folder / "report.xml"),
                HasSubstr(R"(tests="29" failures="0" errors="0" skipped="25")"));
}

TEST_F(Acceptance, RefusesFlagsThatMakeNoSenseAndTouchesNoFile)
{
    writeFile(folder / "report.json", "earlier");
    const std::pair<Words, const char*> cases[] = {
        {{"-only", "stres"}, "-only takes any of"},
        {{"-backend", "cuda", "hip"}, "not 'hip'"},
        {{"-stress", "-1"}, "-stress must be from 0"},
        {{"-gpu_id", "x"}, "takes ids"},
        {{"-mps", "-backend", "cpu"}, "need the item mps"},
        {{"-baseline", "b.json", "-only", "stress"}, "needs the item speed"},
        {{"-baseline", "b.json"}, "-baseline b.json: "},
        {{"-backend", "cpu", "-only", "sharing"}, "None of the items"},
        {{"-junit", "no/such/folder.xml"}, "Can't write"}};
    for (const auto& [flags, words] : cases) {
        run(flags);
        EXPECT_TRUE(refused(result, words));
    }
    EXPECT_EQ(readFile(folder / "report.json"), "earlier");
}

TEST_F(Acceptance, PrintsNothingButTheReportIfThatHasNoName)
{
    result = runQuadrille(folder, {"acceptance", "-only", "detection", "-json"}, noGpus);
    EXPECT_EQ(json::parse(result.out).at("format_version"), 1);
    EXPECT_THAT(result.err, HasSubstr("SKIP  detection"));
}

TEST_F(Acceptance, FailsWithoutWhatWasAskedFor)
{
    run({"-backend", "cuda", "-only", "detection"}, {"CUDA_VISIBLE_DEVICES="});
    expect("FAIL", "detection", "cuda", "CUDA");
    run({"-gpu_id", "99,", "-only", "detection"});
    expect("FAIL", "detection", "cuda", "GPU #99 was asked for");
    run({"-mps", "-only", "mps"}, noGpus);
    expect("FAIL", "mps", "cuda");
}

TEST_F(Acceptance, StressFindsOneWrongTransform)
{
    run({"-backend", "cpu", "-only", "stress", "-stress", "0"}, fault("one-wrong-transform"));
    expect("FAIL", "stress", "cpu", "Pass 2 gave other bits");
}

TEST_F(Acceptance, HoldsTheSpeedToABaseline)
{
    const Words speed{"-only", "speed", "-baseline", "old.json"};
    run({"-only", "speed"}, noGpus);
    const json old = report();
    const auto runWith = [&](const char* pointer, const json& value) {
        json edited = old;
        edited[json::json_pointer(pointer)] = value;
        std::string text = "\xEF\xBB\xBF"; // as Notepad saves it
        for (const char letter : edited.dump(4))
            text += letter == '\n' ? "\r\n" : std::string(1, letter);
        writeFile(folder / "old.json", text);
        run(speed, noGpus);
    };
    // The margins are so wide that the machine's load can't matter.
    constexpr auto figure = "/items/2/findings/0/measured/ns_per_day";
    runWith(figure, 1e-6);
    expect("PASS", "speed", "cpu", "of the baseline's 1e-06");
    runWith(figure, 1e9);
    expect("FAIL", "speed", "cpu", "0% of the baseline's");
    runWith("/items/2/backend", "opencl");
    expect("FAIL", "speed", "opencl", "The baseline ran on");

    const std::tuple<const char*, json, const char*> damages[] = {
        {"/format_version", 2, "version 2"},
        {"/format", "other", "not a report"},
        {"/settings/ranks", 4, "ranks was 4, and is now 1"},
        {"/settings", json::object(), "lacks the setting"},
        {"/items", json::array(), "no speeds"},
        {"/items/2/backend", "hip", "damaged"},
        {figure, "fast", "damaged"},
        {figure, 0, "damaged"}};
    for (const auto& [pointer, value, words] : damages) {
        runWith(pointer, value);
        EXPECT_TRUE(refused(result, words));
    }
    writeFile(folder / "old.json", old.dump().substr(0, 300));
    run(speed, noGpus);
    EXPECT_TRUE(refused(result, "damaged"));
    run({"-baseline", "./report.json"}, noGpus);
    EXPECT_TRUE(refused(result, "is the baseline"));
}

TEST_F(Acceptance, TellsWhetherMpsIsAsWanted)
{
    using acceptance::checkMps;
    EXPECT_EQ(checkMps(true, {}).outcome, Outcome::Pass);
    EXPECT_EQ(checkMps(true, true).outcome, Outcome::Pass);
    EXPECT_EQ(checkMps(true, false).outcome, Outcome::Fail);
    EXPECT_EQ(checkMps({}, {}).outcome, Outcome::Skip);
    EXPECT_EQ(checkMps({}, true).outcome, Outcome::Fail);

    if (std::string_view(TEST_FAKE_CUDA).empty()) GTEST_SKIP() << "built without CUDA";
    const Words driver{"LD_PRELOAD=" TEST_FAKE_CUDA, "ASAN_OPTIONS=verify_asan_link_order=0",
                       "CUDA_VISIBLE_DEVICES=0"};
    const Words mps{"-backend", "cuda", "-only", "mps"};
    run(mps, driver);
    expect("PASS", "detection", "cuda", "Fake H100");
    expect("SKIP", "mps", "cuda", "MPS is off");
    run(mps + Words{"-nomps"}, driver);
    expect("PASS", "mps", "cuda", "MPS is off");
    run(mps + Words{"-mps"}, driver);
    expect("FAIL", "mps", "cuda", "nvidia-cuda-mps-control");
}

TEST_F(Acceptance, TellsABrokenMachineFromOneWithoutAGpu)
{
    const auto outcomeOf = [&](const Inventory& inventory) {
        const auto found = acceptance::detect(inventory, {.pciDevices = folder.path()});
        return acceptance::Item{.findings = found.findings}.outcome();
    };
    const auto withCard = [](GpuStatus status) {
        return Inventory{.gpus = {{0, {.backend = Backend::Cuda}, {status}}}};
    };
    const Inventory none{.notes = {{.text = "No card.", .backend = Backend::Cuda}}};
    EXPECT_EQ(outcomeOf(none), Outcome::Skip);
    EXPECT_EQ(outcomeOf({.notes = {{.text = "Mismatch.", .backend = Backend::Cuda, .isFault = true}}}),
              Outcome::Fail);
    EXPECT_EQ(outcomeOf(withCard(GpuStatus::NotTargeted)), Outcome::Fail);
    EXPECT_EQ(outcomeOf(withCard(GpuStatus::Unavailable)), Outcome::Fail);

    const std::filesystem::path card = folder / "0000:17:00.0";
    std::filesystem::create_directory(card);
    writeFile(card / "vendor", "0x10de\n");
    writeFile(card / "class", "0x040300\n"); // its sound output
    EXPECT_EQ(outcomeOf(none), Outcome::Skip);
    writeFile(card / "class", "0x030200\n");
    EXPECT_EQ(outcomeOf(none), Outcome::Fail);
    std::filesystem::create_symlink("../drivers/nvidia", card / "driver");
    EXPECT_EQ(outcomeOf(none), Outcome::Skip);
}

TEST_F(Acceptance, KeepsADriversWordsAsTextInBothReports)
{
    const std::string words = "<a b=\"c\">&amp; ]]> \\ \xC3\xA9\n\x1b\x01 \xFF \xEF\xBF\xBF.";
    const std::string kept = "<a b=\"c\">&amp; ]]> \\ \xC3\xA9\n\uFFFD\uFFFD \uFFFD \uFFFD.";
    const acceptance::Report all{
        .items = {{"detection", Backend::Cuda,
                   acceptance::decoded(
                       acceptance::encoded({{.outcome = Outcome::Fail, .reason = words, .host = "n"}}))}}};
    EXPECT_EQ(json::parse(asJson(all))["items"][0]["findings"][0]["reason"], kept);
    const CommandResult parsed = runCommand(
        folder,
        {"python3", "-c",
         "import sys, xml.etree.ElementTree as x\n"
         "sys.stdout.buffer.write(x.parse(sys.stdin.buffer).find('.//failure').get('message').encode())"},
        asJunit(all));
    EXPECT_EQ(parsed.out, "rank 0 on n: " + kept) << parsed.err;
}

TEST_F(AcceptanceOnPocl, SkipsAVetoedDeviceAndFailsABrokenOne)
{
    run({"-only", "detection"}, {pocl[0], "CUDA_VISIBLE_DEVICES="});
    expect("SKIP", "detection", "opencl", "GMX_GPU_DISABLE_COMPATIBILITY_CHECK=1");
    run({"-only", "detection"}, pocl + fault("no-kernels"));
    expect("FAIL", "detection", "opencl", "non-functional");
}

TEST_F(AcceptanceOnPocl, FindsABrokenCompilerAndWrongForces)
{
    run({"-backend", "opencl", "-only", "compilation"}, pocl + fault("broken-compiler"));
    expect("PASS", "detection", "opencl");
    expect("FAIL", "compilation", "opencl", "internal compiler error");
    run({"-backend", "opencl", "-only", "accuracy"}, pocl + fault("no-pairs"));
    expect("FAIL", "accuracy", "opencl", "In reaction-field");
}

TEST_F(AcceptanceOnPocl, HasTheKnownBitsOrSaysWhyNot)
{
    const Words digests{"-backend", "opencl", "-only", "digests"};
    run(digests, pocl);
    expect("PASS", "digests", "opencl", "100 steps");
    run(digests, pocl + fault("no-pairs"));
    expect("FAIL", "digests", "opencl", "at step 0, in the pair forces. The CPU does not");
    // The launches before the first step are two, unless a list that has gone stale has a step repeated.
    run(digests, pocl + fault("one-lost-launch"));
    expect("FAIL", "digests", "opencl", "at step 17, in the summed forces.");
    run(digests, pocl + fault("approximate-division"));
    expect("SKIP", "digests", "opencl", "does not offer correctly rounded division");
}

TEST_F(AcceptanceOnPocl, FindsTimersThatAreWrong)
{
    const Words timers{"-backend", "opencl", "-only", "timers"};
    run(timers, pocl);
    expect("PASS", "timers", "opencl");
    run(timers, pocl + fault("no-clock"));
    expect("FAIL", "timers", "opencl", "no valid time");
    for (const char* clock : {"slow-clock", "fast-clock"}) {
        run(timers, pocl + fault(clock));
        expect("FAIL", "timers", "opencl", "of the time on the host's clock");
    }
}

TEST_F(AcceptanceOnRanks, FindsDamagedMessages)
{
    rankCount = 3;
    run({"-backend", "cpu", "-only", "exchange", "ranks"});
    expect("PASS", "exchange", "cpu", "GB/s");
    expect("PASS", "ranks", "cpu", "on 3 ranks give the same bits");
    run({"-backend", "cpu", "-only", "exchange"}, fault("damaged-tail", "1"));
    expect("FAIL", "exchange", "cpu",
           "rank 2 on " + hostName() + ": A message of 1048588 bytes from rank 1 came damaged");
    run({"-backend", "cpu", "-only", "ranks"}, fault("damaged-bits", "1"));
    expect("FAIL", "ranks", "cpu", "other bits than one rank");
}

#ifdef __x86_64__
TEST_F(AcceptanceOnRanks, SaysWhichRankHasOtherBitsAndSoDoesMdrun)
{
    const Words flushing = fault("flushed-subnormals", "1");
    const std::string why =
        "Under -reprod its bits are not those of other back ends, because it does not keep "
        "subnormal numbers.";
    run({"-backend", "cpu", "-only", "digests"}, flushing);
    expect("PASS", "digests", "cpu", "Skipped rank 1 on " + hostName() + ": " + why);

    result = runCommand(folder, Words{TEST_LAUNCHER, TEST_MPIRUN, "2", "env"} + flushing +
                                    Words{programPath(), "mdrun", "-reprod", "-nb", "cpu", "-ntomp", "1",
                                          "-pin", "off", "-s", dataFile("water-2019.tpr")});
    ASSERT_TRUE(succeeded(result));
    const std::string line = ": Running on the CPU with 1 thread. " + why;
    EXPECT_THAT(result.err, HasSubstr("Rank 1" + line));
    EXPECT_THAT(readFile(folder / "md.log"), HasSubstr(" atoms" + line));
}
#endif

TEST_F(AcceptanceOnRanks, EndsAJobThatHangsAndLeavesAReport)
{
    run({"-backend", "cpu", "-only", "exchange", "ranks", "-timeout", "5"}, fault("hung-network", "1"));
    expect("FAIL", "exchange", "cpu", "The job ended during this item");
    expect("SKIP", "ranks", "cpu", "The job ended before");
    EXPECT_THAT(result.err, HasSubstr(" on " + hostName() + " has not finished in 5 s"));
}

TEST_F(AcceptanceOnRanks, NamesTheRankWhoseGpuFails)
{
    if (!hasPocl()) GTEST_SKIP() << "no PoCL";
    const Words exchange{"-backend", "opencl", "-only", "exchange"};
    const std::string culprit = "rank 1 on " + hostName();
    run(exchange, pocl);
    expect("PASS", "exchange", "opencl", "through pinned host memory");
    run(exchange, pocl + fault("no-kernels", "1"));
    expect("FAIL", "detection", "opencl", culprit);
    expect("SKIP", "exchange", "opencl");
    run(exchange, pocl + fault("lost-device", "1"));
    expect("FAIL", "exchange", "opencl");
    EXPECT_THAT(result.err, HasSubstr(culprit + ": clEnqueueMarkerWithWaitList failed"));

    acceptance::Item detection{.findings = {{.outcome = Outcome::Pass}, {.outcome = Outcome::Skip}}};
    requireDevicesOnAllRanks(detection);
    EXPECT_EQ(detection.outcome(), Outcome::Pass);
    detection.findings[1].rank = 1;
    requireDevicesOnAllRanks(detection);
    EXPECT_EQ(detection.outcome(), Outcome::Fail);
}

TEST_F(AcceptanceOnRanks, FindsARankThatIsDisturbedOnASharedCard)
{
    if (!hasPocl()) GTEST_SKIP() << "no PoCL";
    run({"-backend", "opencl", "-only", "sharing"}, pocl + fault("one-lost-launch", "1"));
    expect("FAIL", "sharing", "opencl", "rank 1 on");
    EXPECT_THAT(verdictOn("sharing", "opencl"), HasSubstr("other bits"));
    EXPECT_EQ(report()["items"][1]["findings"][0]["outcome"], "PASS");
}

} // namespace
} // namespace quadrille::test

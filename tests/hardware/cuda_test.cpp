// Detection, selection and replay on a fake CUDA driver, with the real NVRTC.
#include "gpu_utils/program.h"
#include "hardware/fake_cuda.h"
#include "hardware/fake_machine.h"
#include "hardware/kernels/probe.h"
#include "support/gromacs.h"

namespace quadrille {
namespace {

using testing::AllOf, testing::ElementsAre, testing::HasSubstr, testing::ThrowsMessage;
using enum CardFault;

class CudaDriver : public FakeMachine {
protected:
    void SetUp() override
    {
        FakeMachine::SetUp();
        fakeCuda() = {};
        visibleCards.set(nullptr);
    }

    void TearDown() override { EXPECT_EQ(fakeCuda().liveHandles, 0); }
};

TEST_F(CudaDriver, ThatIsMissingBrokenOrWithoutCardsGetsItsOwnNote)
{
    constexpr int stubLibrary = 34, noDevice = 100, mismatch = 803;
    for (const auto& [result, note] : {std::pair{stubLibrary, "No CUDA driver found"},
                                       {noDevice, "finds no usable card"},
                                       {mismatch, "cuInit failed with CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"}}) {
        fakeCuda().initResult = result;
        EXPECT_EQ(chosen(), "CPU");
        EXPECT_THAT(report, HasSubstr(note));
    }
}

TEST_F(CudaDriver, GivesEachFaultItsStatusAndTheRunTheGoodCard)
{
    fakeCuda().cards = {{"Held", 90, 132, HeldByAnother},
                        {"Banned", 90, 132, Prohibited},
                        {"Picky", 90, 132, RejectsModules},
                        {"Lazy", 90, 132, SkipsKernels},
                        {"Mute", 90, 132, NoAnswer},
                        {"Kepler", 35},
                        {"Good", 80, 108}};
    EXPECT_THAT(statuses(), ElementsAre("Held: unavailable", "Banned: unavailable", "Picky: non-functional",
                                        "Lazy: non-functional", "Kepler: not-targeted", "Good: compatible"));
    EXPECT_THAT(report,
                AllOf(HasSubstr("cuModuleLoadData failed with CUDA_ERROR_INVALID_IMAGE"),
                      HasSubstr("CUDA card 4 was left out: cuDeviceGetName failed with CUDA error 999")));
    EXPECT_EQ(chosen(), "Good");
    EXPECT_EQ(fakeCuda().lastModuleKind, "cubin");
}

TEST_F(CudaDriver, RunsANewerCardFromPtxUnlessItIsOlderThanTheCompiler)
{
    fakeCuda().cards = {{"Future", 990}};
    EXPECT_EQ(chosen(), "Future");
    EXPECT_EQ(fakeCuda().lastModuleKind, "PTX");

    fakeCuda().driverVersion = 11080;
    EXPECT_THAT(statuses(), ElementsAre("Future: not-targeted"));
    EXPECT_THAT(report, HasSubstr("The driver is for CUDA 11.8, and what NVRTC 1"));
}

TEST_F(CudaDriver, OpensOnlyTheCardThatASchedulerMadeVisible)
{
    fakeCuda().cards = {{"Zero"}, {"One"}, {"Two"}};
    for (const char* rank : {"2", "1"}) {
        visibleCards.set(rank);
        environment.cudaVisibleDevices = rank;
        chosen();
    }
    EXPECT_THAT(fakeCuda().openedCards, ElementsAre("Two", "One"));
    EXPECT_EQ(chosen({.gpuIds = "0"}), "One");
    EXPECT_THAT([&] { chosen({.gpuIds = "1"}); },
                ThrowsMessage<DeviceError>(
                    AllOf(HasSubstr("CUDA_VISIBLE_DEVICES is '1'"), HasSubstr("count from 0"))));
}

TEST_F(CudaDriver, GoesBeforeOpenCLForTheSameCard)
{
    FakeGpu sameCard = geforce("Under OpenCL", 0);
    sameCard.computeUnits = fakeCuda().cards[0].multiprocessors;
    fakeOpenCL().platforms = {{"NVIDIA CUDA", {sameCard}}};
    EXPECT_EQ(chosen({Processor::Cpu}), "CPU");
    EXPECT_EQ(fakeCuda().initCalls, 0);

    EXPECT_EQ(chosen(), "Fake H100");
    EXPECT_EQ(fakeOpenCL().buildsFromSource, 0) << "only the chosen device is probed";
    EXPECT_EQ(chosen({.backend = Backend::OpenCL}), "Under OpenCL");
    EXPECT_EQ(chosen({.gpuIds = "1"}), "Under OpenCL");
    EXPECT_THAT([&] { chosen({.backend = Backend::OpenCL, .gpuIds = "0"}); },
                ThrowsMessage<DeviceError>(HasSubstr("not among the OpenCL devices")));
}

TEST_F(CudaDriver, KeepsItsKernelsInTheCache)
{
    const test::ScratchFolder folder;
    environment.kernelCacheFolder = folder.path();
    chosen();
    const std::filesystem::path entry = *std::filesystem::directory_iterator(folder.path());
    const auto longAgo = last_write_time(entry) - std::chrono::hours(1);
    last_write_time(entry, longAgo);
    EXPECT_EQ(chosen(), "Fake H100");
    EXPECT_TRUE(last_write_time(entry) == longAgo) << "it was compiled again";

    test::writeFile(entry, "damaged");
    EXPECT_EQ(chosen(), "Fake H100");
    EXPECT_THAT(test::readFile(entry), HasSubstr("\177ELF"));
}

TEST_F(CudaDriver, DealsItsCardsToTheSeatsOfOneProcess)
{
    fakeCuda().cards = {{"First"}, {"Second"}};
    const auto dealt = [&](const DeviceRequest& request, int simulationCount) {
        Seats seats(request, environment, {}, simulationCount);
        std::vector<std::string> cards;
        for (int seat = 0; seat < seats.count(); ++seat) {
            const Selection selection = seats.open(seat);
            const DeviceTraits& traits = selection.device->traits();
            cards.push_back(fmt::format("{} of {}", traits.name, traits.sharerCount));
            EXPECT_NE(selection.memory, nullptr);
        }
        return cards;
    };
    EXPECT_THAT(dealt({}, 3), ElementsAre("First of 2", "First of 2", "Second of 1"));
    EXPECT_THAT(dealt({.gpuIds = "1"}, 2), ElementsAre("Second of 2", "Second of 2"));
    EXPECT_THAT(dealt({.gpuTasks = "101"}, 3), ElementsAre("Second of 2", "First of 1", "Second of 2"));

    EXPECT_EQ(Seats({}, environment, {}, 64).count(), 64);
    EXPECT_EQ(Seats({}, environment, {}, 66).count(), 33);
    EXPECT_EQ(Seats({}, environment, {}, 66, /*atOnce=*/true).count(), 66);
}

TEST_F(CudaDriver, ReplaysOneGraphForAKeyAndNeverWaitsInAStep)
{
    const Selection selection = selectDevice({}, environment);
    Device& device = *selection.device;
    const Program program(device, "hardware/kernels/probe.h");
    Buffer<Float4> vectors(device, std::vector{Float4{1, 0, 0, 0}});
    Buffer<Int64> sum(device, 1);
    const auto step = [&] { program.launch(NAMED(probe), 1, vectors, sum, 1); };

    Recordings recordings(device);
    const int waits = fakeCuda().waits;
    for (int n = 0; n < 1000; ++n) {
        vectors.write(std::vector{Float4{static_cast<float>(n), 0, 0, 0}});
        recordings.replay("step", step);
    }
    EXPECT_EQ(fakeCuda().waits, waits);
    EXPECT_EQ(fakeCuda().graphsMade, 1);
    EXPECT_EQ(fakeCuda().graphLaunches, 990);
    EXPECT_EQ(sum.read()[0], 999 * 1000 / 2);

    // A capture that is abandoned leaves the stream usable, and ever new keys don't pile up graphs.
    recordings.replay("fails", step);
    EXPECT_THROW(recordings.replay("fails", [] { throw InputError("abandoned"); }), InputError);
    for (int n = 0; n < 4000; ++n)
        recordings.replay(std::to_string(n / 2), [&] { sum.zero(); });
    EXPECT_EQ(sum.read()[0], 0);
    EXPECT_LT(fakeCuda().liveHandles, 200);
}

TEST_F(CudaDriver, ForgetsOnlyTheGraphsOfAnOwnerWhoseBufferIsReleased)
{
    const Selection selection = selectDevice({}, environment);
    Device& device = *selection.device;
    const Program program(device, "hardware/kernels/probe.h");
    Buffer<Float4> vectors(device, 1);
    Buffer<Int64> used(device, 1), other(device, 1), unused(device, 1);
    const std::map<std::string, std::function<void()>> uses{
        {"argument", [&] { program.launch(NAMED(probe), 1, vectors, used, 1); }},
        {"source", [&] { other.copyFrom(used); }},
        {"target", [&] { used.copyFrom(other); }},
        {"zeroed", [&] { used.zero(); }},
        {"library", [&] { device.runLibrary("library", {used.handle()}, [] {}); }}};
    for (const auto& [name, use] : uses) {
        SCOPED_TRACE(name);
        Recordings owner(device), neighbour(device);
        const auto newGraphs = [&, &work = use] {
            const int before = fakeCuda().graphsMade;
            for (int step = 0; step < 3; ++step) {
                owner.replay("uses", work);
                owner.replay("same owner", [&] { other.zero(); });
                neighbour.replay("uses", [&] { other.zero(); });
            }
            return fakeCuda().graphsMade - before;
        };
        EXPECT_EQ(newGraphs(), 3);
        unused.reset(1);
        EXPECT_EQ(newGraphs(), 0);
        used.reset(1); // which is likely to get its old address
        EXPECT_EQ(newGraphs(), 2);
    }
}

TEST_F(CudaDriver, DestroysGraphsWithTheirOwner)
{
    const Selection selection = selectDevice({}, environment);
    Buffer<int> buffer(*selection.device, 1);
    const int handles = fakeCuda().liveHandles;
    {
        Recordings recordings(*selection.device);
        for (int step = 0; step < 3; ++step)
            recordings.replay("step", [&] { buffer.zero(); });
        EXPECT_EQ(fakeCuda().liveHandles, handles + 1);
    }
    EXPECT_EQ(fakeCuda().liveHandles, handles);
}

} // namespace
} // namespace quadrille

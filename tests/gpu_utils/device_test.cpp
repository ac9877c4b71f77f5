#include "gpu_utils/gpus.h"
#include "gpu_utils/kernels/elementary.h"
#include "gpu_utils/program.h"
#include "hardware/kernels/probe.h"
#include "support/on_every_backend.h"

#include <gmock/gmock.h>

#include <numbers>

namespace quadrille {
namespace {

using testing::HasSubstr, testing::ThrowsMessage;

TEST(ElementaryFunctions, AreGoodToAFewRoundings)
{
    constexpr double tolerance = 3e-7;
    const auto errorOf = [](float value, double exact) { return std::abs(value / exact - 1); };
    for (UInt n = 1; n <= 4000; ++n) {
        const float t = static_cast<float>(n) / 4001, wide = 174 * t - 87, small = wide * 1e-6F,
                    x = 20 * t * t;
        ASSERT_LT(errorOf(exponential(wide), std::exp(double{wide})), tolerance) << wide;
        ASSERT_LT(errorOf(exponentialMinusOne(small), std::expm1(double{small})), tolerance) << small;
        ASSERT_LT(errorOf(exponentialMinusOne(t), std::expm1(double{t})), tolerance) << t;
        for (const float y : {t, std::exp(wide)})
            ASSERT_LT(errorOf(logarithm(y), std::log(double{y})), tolerance) << y;
        ASSERT_LT(errorOf(scaledErfc(x), std::exp(double{x} * x) * std::erfc(double{x})), tolerance) << x;
        const UInt angle = n * 0x9E3779B9U;
        ASSERT_NEAR(pointOnCircle(angle).x, std::cos(std::numbers::pi * 0x1p-31 * angle), tolerance);
        ASSERT_NEAR(pointOnCircle(angle).y, std::sin(std::numbers::pi * 0x1p-31 * angle), tolerance);
    }
    EXPECT_EQ(exponential(-1e30F), 0);
    EXPECT_GT(exponential(1e3F), 1e38F);
    EXPECT_TRUE(std::isnan(exponential(std::nanf(""))));
    EXPECT_EQ(logarithm(1), 0);
}

/// Each run adds 5 times its scale to the sum, for each of 100 vectors.
struct Lengths {
    explicit Lengths(Device& device)
        : program(device, "hardware/kernels/probe.h"), vectors(device, std::vector(100, Float4{3, 0, 4, 0})),
          sum(device, 1), recordings(device)
    {
    }

    void run(float scale) { program.launch(NAMED(probe), 100, vectors, sum, scale); }

    Program program;
    Buffer<Float4> vectors;
    Buffer<Int64> sum;
    Recordings recordings;
};

using Devices = OnEveryBackend;
ON_EVERY_BACKEND(Devices);

TEST_P(Devices, MoveDataOfAnySize)
{
    // From one byte to more than the staging memory holds.
    for (const size_t size : {1, 7, 4096, 262'144, 262'145, 3'000'001}) {
        std::vector<std::uint8_t> values(size);
        for (size_t n = 0; n < size; ++n)
            values[n] = 1 + n % 251;
        Buffer<std::uint8_t> first(device(), values), second(device(), size);
        second.copyFrom(first);
        first.zero();
        EXPECT_TRUE(second.read() == values) << size;
        EXPECT_TRUE(first.read() == std::vector<std::uint8_t>(size)) << size;
    }
}

TEST_P(Devices, TakeTheirOwnCopyOfWhatIsWritten)
{
    constexpr int bufferCount = 40;
    std::vector<int> values(20'000);
    std::vector<Buffer<int>> buffers;
    for (int n = 0; n < bufferCount; ++n) {
        std::ranges::fill(values, n);
        buffers.emplace_back(device(), values);
    }
    for (int n = 0; n < bufferCount; ++n)
        EXPECT_EQ(std::ranges::count(buffers[n].read(), n), values.size());
}

TEST_P(Devices, SeeEachChangeOfArguments)
{
    Lengths lengths(device());
    for (const float scale : {1.0F, 1.0F, 0x1p40F})
        lengths.run(scale);
    EXPECT_EQ(lengths.sum.read()[0], 500 * (2 + (Int64{1} << 40)));
    EXPECT_EQ(lengths.vectors.read().back().w, 5);

    // A new buffer is likely to get the handle of the one just released.
    for (int round = 0; round < 3; ++round) {
        lengths.sum.reset(1);
        lengths.run(1);
        EXPECT_EQ(lengths.sum.read()[0], 500);
    }
}

TEST_P(Devices, ReplayWorkAndCountEveryLaunch)
{
    Lengths lengths(device());
    Buffer<Int64> copy(device(), 1);
    for (int step = 0; step < 300; ++step) {
        const bool odd = step % 2 == 1;
        lengths.recordings.replay(odd ? "odd" : "even", [&] {
            lengths.run(odd ? 2 : 1);
            if (odd) copy.copyFrom(lengths.sum);
        });
    }
    EXPECT_EQ(copy.read()[0], 150 * 1500);
    const KernelTime time = device().kernelTimes()["probe"];
    EXPECT_EQ(time.launches, 300);
    EXPECT_GT(time.seconds(), 0);
    EXPECT_TRUE(GetParam() == Backend::Host || time.timedLaunches < 10) << time.timedLaunches;

    device().kernelTimes().reset();
    lengths.recordings.replay("even", [&] { lengths.run(1); });
    EXPECT_EQ(device().kernelTimes()["probe"].launches, 1);
    EXPECT_EQ(device().kernelTimes()["probe"].timedLaunches, 1);
}

TEST_P(Devices, ForgetRecordingsWhenMemoryIsReleased)
{
    Lengths lengths(device());
    for (int round = 0; round < 3; ++round) {
        lengths.sum = Buffer<Int64>(device(), 1);
        for (int step = 0; step < 4; ++step)
            lengths.recordings.replay("step", [&] { lengths.run(1); });
        EXPECT_EQ(lengths.sum.read()[0], 2000);
    }
}

TEST_P(Devices, ForgetRecordingsWithTheirOwner)
{
    Lengths lengths(device());
    std::optional<Recordings> owner; // each has the address of the last
    for (const float scale : {1.0F, 2.0F, 3.0F}) {
        owner.emplace(device());
        for (int step = 0; step < 4; ++step)
            owner->replay("step", [&] { lengths.run(scale); });
    }
    EXPECT_EQ(lengths.sum.read()[0], 4 * 500 * (1 + 2 + 3));
}

TEST_P(Devices, KeepRecordingsWhenOthersReleaseMemory)
{
    Lengths steady(device()), growing(device());
    int steadyCalls = 0;
    for (int round = 1; round <= 5; ++round) {
        growing.sum.reset(round);
        for (int step = 0; step < 4; ++step) {
            growing.recordings.replay("step", [&] { growing.run(static_cast<float>(round)); });
            steady.recordings.replay("step", [&] {
                ++steadyCalls;
                steady.run(1);
            });
        }
        EXPECT_EQ(growing.sum.read()[0], 2000 * round);
    }
    EXPECT_EQ(steady.sum.read()[0], 20 * 500);
    EXPECT_EQ(steadyCalls, GetParam() == Backend::Cuda ? 2 : 20) << "it runs once, and is recorded once";
}

TEST_P(Devices, SayHowMuchMemoryWasNeeded)
{
    const auto allocate = [&] { Buffer<char>(device(), size_t{1} << 50); };
    const auto message = HasSubstr("out of memory: 1125899906842624 more bytes");
    if (GetParam() == Backend::Host)
        EXPECT_THAT(allocate, ThrowsMessage<std::bad_alloc>(message));
    else
        EXPECT_THAT(allocate, ThrowsMessage<DeviceError>(message));
}

using Gpus = OnEveryBackend;
INSTANTIATE_TEST_SUITE_P(, Gpus, testing::Values(Backend::OpenCL, Backend::Cuda), OnEveryBackend::nameOf);

TEST_P(Gpus, NameWhatFailed)
{
    EXPECT_THAT([&] { Program(device(), "no/such.h"); },
                ThrowsMessage<DeviceError>(HasSubstr("no/such.h is not a kernel file")));
    const Lengths lengths(device());
    EXPECT_THAT(
        [&] { lengths.program.launchGroups(GroupKernel<void(int)>{"absent"}, 1, 32, 0); },
        ThrowsMessage<DeviceError>(testing::ContainsRegex(
            "absent.*(clCreateKernel.*CL_INVALID_KERNEL_NAME|cuModuleGetFunction.*CUDA_ERROR_NOT_FOUND)")));
}

TEST_P(Gpus, RefuseToWaitInReplayedWork)
{
    Lengths lengths(device());
    EXPECT_THAT([&] { lengths.recordings.replay("bad", [&] { std::ignore = lengths.sum.read(); }); },
                ThrowsMessage<DeviceError>(HasSubstr("called read")));
    lengths.run(1);
    EXPECT_EQ(lengths.sum.read()[0], 500);
}

} // namespace
} // namespace quadrille

#include "comm/device_exchange.h"
#include "comm/device_path.h"
#include "comm/peers.h"
#include "comm/pulse.h"
#include "support/host_sharing.h"
#include "support/on_ranks.h"

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>
#include <numeric>
#include <thread>

namespace quadrille {
namespace {

TEST(Communicator, ReducesAndBroadcasts)
{
    const Communicator& ranks = testRanks();
    const int n = ranks.size(), own = ranks.rank();
    EXPECT_EQ(ranks.sumOf((std::int64_t{1} << 55) + own), (std::int64_t{n} << 55) + n * (n - 1) / 2);
    EXPECT_EQ(ranks.maximumOf(own - 0.5), n - 1.5);
    EXPECT_EQ(ranks.broadcast(std::string(own + 1, 'x'), n - 1), std::string(n, 'x'));
    std::vector<int> everyone(n);
    std::iota(everyone.begin(), everyone.end(), 0);
    EXPECT_EQ(ranks.allGather(std::span(&own, 1)), everyone);
    EXPECT_EQ(joined(ranks.gather(std::vector{own})), ranks.isFirst() ? everyone : std::vector<int>());
    EXPECT_EQ(ranks.firstText(own >= n / 2 ? std::to_string(own) : ""), std::to_string(n / 2));
    EXPECT_EQ(ranks.firstText(""), "");
    EXPECT_EQ(ranks.split(own % 2).onThisNode().rankInJob(), own);
    EXPECT_EQ(ranks.split(own % 2).sumOf(1), (n + 1 - own % 2) / 2);
}

TEST(Communicator, KeepsOneSparseExchangeApartFromTheNext)
{
    const Communicator& ranks = testRanks();
    const auto message = [](int round, int from, int to) {
        const size_t sizes[] = {0, 1, 0, 20000, 3};
        return std::vector(sizes[(round + 2 * from + to) % 5], 100 * round + from);
    };
    for (int round = 0; round < 20; ++round) {
        ByRank<int> outgoing, expected;
        for (int other = 0; other < ranks.size(); ++other) {
            outgoing[other] = message(round, ranks.rank(), other);
            if (auto values = message(round, other, ranks.rank()); !values.empty()) expected[other] = values;
        }
        EXPECT_TRUE(ranks.exchange(outgoing) == expected) << round;
    }
}

using Exchanges = OnRanks;
ON_EVERY_BACKEND(Exchanges);

TEST_P(Exchanges, FillTheirRoutesAndCountTheirBytes)
{
    const Communicator& ranks = testRanks();
    const int n = ranks.size(), own = ranks.rank(), next = (own + 1) % n, last = (own + n - 1) % n;
    if (ranks.isAlone()) GTEST_SKIP() << "it takes several ranks";
    const ExchangedBytes before = exchangedBytes(ranks);
    Buffer<int> from(device(), 4), to(device(), 5);
    DeviceExchange exchange(device(), ranks, sizeof(int));
    exchange.setRoutes(std::vector<Route>{{next, 2}, {own, 1}, {last, 0}, {next, 1}},
                       std::vector<Route>{{last, 2}, {last, 1}, {own, 1}});
    for (const int base : {100, 200, 300}) {
        const int mine = base + 10 * own, theirs = base + 10 * last;
        from.write(std::vector{mine, mine + 1, mine + 2, mine + 3});
        device().fork(Stream::Halo);
        device().onStream(Stream::Halo, [&] {
            exchange.fillFrom(from);
            exchange.run();
            exchange.emptyInto(to);
        });
        device().join(Stream::Halo);
        EXPECT_EQ(to.read(), (std::vector{theirs, theirs + 1, theirs + 3, mine + 2, 0}));
    }

    ExchangedBytes expected = before;
    for (const int other : {next, last})
        (path().peers && path().peers->numberOf(other)    ? expected.peer
         : GetParam() == Backend::Host || path().isDirect ? expected.direct
                                                          : expected.staged) += sizeof(int) * 3 * 3;
    const auto [direct, staged, peer] = exchangedBytes(ranks);
    EXPECT_EQ(std::tuple(direct, staged, peer), std::tuple(expected.direct, expected.staged, expected.peer));
}

/// The messages grow, shrink and vanish, and a rank that only sends is never held up by its own reading.
TEST_P(Exchanges, OutlastChangesOfTheRoutesAndKeepTheirRoundsApart)
{
    const Communicator& ranks = testRanks();
    const int own = ranks.rank();
    constexpr int roundCount = 5, longest = 30000;
    const auto lengthOf = [](int layout, int from, int to) {
        return std::array{0, 1, 0, longest, 300, 0, 7}[(layout + 2 * from + 3 * to) % 7];
    };
    const auto valueOf = [](int round, int from, int to) { return 10000 * round + 100 * from + to; };
    DeviceExchange exchange(device(), ranks, sizeof(int));
    std::vector<Buffer<int>> sent, received;
    for (int round = 0; round < roundCount; ++round) {
        sent.emplace_back(device(), ranks.size() * longest);
        received.emplace_back(device(), ranks.size() * longest);
    }
    Recordings recordings(device());
    for (int layout = 0; layout < 9; ++layout) {
        std::vector<Route> sends, receives;
        for (int other = 0; other < ranks.size(); ++other) {
            sends.push_back({other, static_cast<size_t>(lengthOf(layout, own, other))});
            receives.push_back({other, static_cast<size_t>(lengthOf(layout, other, own))});
        }
        exchange.setRoutes(sends, receives);
        std::vector<std::vector<int>> expected(roundCount);
        for (int round = 0; round < roundCount; ++round) {
            std::vector<int> values;
            for (int other = 0; other < ranks.size(); ++other) {
                const int when = layout * roundCount + round;
                values.insert(values.end(), sends[other].count, valueOf(when, own, other));
                expected[round].insert(expected[round].end(), receives[other].count,
                                       valueOf(when, other, own));
            }
            sent[round].write(values);
        }
        const auto passAll = [&] {
            for (int round = 0; round < roundCount; ++round) {
                exchange.fillFrom(sent[round]);
                exchange.run();
                if (own == layout % ranks.size()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
                exchange.emptyInto(received[round]);
            }
        };
        if (exchangesNeedHost(device(), ranks) || ranks.isAlone())
            passAll();
        else
            recordings.replay("all", passAll);
        for (int round = 0; round < roundCount; ++round)
            EXPECT_TRUE(received[round].read(expected[round].size()) == expected[round]) << layout << round;
    }
}

TEST_P(Exchanges, ShareOneKindOfFaultAmongPeers)
{
    const Communicator& ranks = testRanks();
    if (ranks.isAlone() || exchangesNeedHost(device(), ranks)) GTEST_SKIP() << "the ranks are not all peers";
    DeviceExchange exchange(device(), ranks, sizeof(int));
    exchange.shareFaults({staleListFault});
    exchange.setRoutes({}, {});
    for (const int fault : {noFault, staleListFault, forceFault, noFault}) {
        const int own = ranks.rank() == ranks.size() - 1 ? fault : noFault;
        Buffer<Status> status(device(), std::vector{Status{.faultCount = own != noFault, .fault = own}});
        exchange.start();
        exchange.finish(&status);
        EXPECT_EQ(status.read()[0].fault, fault == staleListFault ? fault : own);
    }
}

TEST_P(Exchanges, NameAPeerThatDoesNotCome)
{
    const Communicator& ranks = testRanks();
    if (ranks.isAlone() || exchangesNeedHost(device(), ranks)) GTEST_SKIP() << "the ranks are not all peers";
    const std::unique_ptr<Device> own = openTestDevice(GetParam());
    const TestPath hasty(*own, /*patience=*/2);
    DeviceExchange exchange(*own, ranks, sizeof(int));
    exchange.shareFaults({staleListFault});
    exchange.setRoutes({}, {});
    if (ranks.rank() == 1) return;
    const auto meetOften = [&] {
        Recordings(*own).replay("", [&] {
            for (int round = 0; round < 100; ++round)
                exchange.run();
        });
        own->wait();
    };
    EXPECT_THAT(meetOften,
                testing::ThrowsMessage<DeviceError>(testing::StartsWith("Rank 1 has stalled or died")));
}

TEST(Peers, AreDoneWithoutIfOneCannotOpenAnothersMemory)
{
    struct Blind final : HostSharing {
        std::byte* open(const MemoryHandle& handle) override
        {
            if (testRanks().rank() == 1) throw DeviceError("It is hidden.");
            return HostSharing::open(handle);
        }
    };
    if (testRanks().isAlone()) GTEST_SKIP() << "it takes several ranks";
    const std::unique_ptr<Device> host = openTestDevice(Backend::Host);
    const DevicePath path = settleDevicePath(
        *host, testRanks(),
        {.makeSharing = [](Device&) -> std::unique_ptr<MemorySharing> { return std::make_unique<Blind>(); }});
    EXPECT_EQ(path.peers, nullptr);
    EXPECT_EQ(path.whyNoPeers, "rank 1 can't open the GPU memory of rank 0: It is hidden");
    EXPECT_TRUE(exchangesNeedHost(*host, testRanks()));
}

TEST(Peers, NeverWaitInKernelsOnACardWithoutMps)
{
    if (testRanks().isAlone()) GTEST_SKIP() << "it takes several ranks";
    const std::unique_ptr<Device> host = openTestDevice(Backend::Host);
    const auto obstacle = [&](std::optional<bool> isUnderMps, int capability = 90) {
        const GpuDescription gpu{
            .uuid = "one card", .computeCapability = capability, .isUnderMps = isUnderMps};
        const DevicePath path =
            settleDevicePath(*host, testRanks(), {.makeSharing = HostSharing::make, .gpu = &gpu});
        EXPECT_EQ(path.peers == nullptr, !path.whyNoPeers.empty());
        testRanks().barrier();
        return path.whyNoPeers;
    };
    EXPECT_EQ(obstacle(true), "");
    EXPECT_EQ(obstacle(false), "ranks 0 and 1 share a GPU without MPS");
    EXPECT_THAT(obstacle(std::nullopt), testing::HasSubstr("can't say whether MPS is on"));
    EXPECT_THAT(obstacle(true, 61), testing::HasSubstr("older than"));
}

TEST(Peers, NoticeARankThatIsStoppedButNotOneThatIsBusyOrHasLeft)
{
    using namespace std::chrono_literals;
    const Communicator node = testRanks().onThisNode();
    if (node.size() < 3) GTEST_SKIP() << "it takes three ranks";
    std::vector<std::string> heard;
    {
        std::optional<Pulse> pulse;
        pulse.emplace(node, 0.5, [&](const std::string& sentence) { heard.push_back(sentence); });
        if (node.rank() == 2) {
            std::this_thread::sleep_for(1s);
            pulse.reset();
        } else if (const pid_t own = getpid(); node.rank() == 1) {
            const pid_t waker = fork();
            if (waker == 0) {
                sleep(3);
                kill(own, SIGCONT);
                _exit(EXIT_SUCCESS);
            }
            raise(SIGSTOP);
            waitpid(waker, nullptr, 0);
        }
        node.barrier();
    }
    if (node.rank() == 0) {
        EXPECT_THAT(heard, testing::ElementsAre(testing::StartsWith("Rank 1 has stalled or died")));
    } else if (node.rank() == 1) {
        EXPECT_THAT(heard, testing::IsEmpty());
    }
}

TEST(DevicePath, IsDirectOnlyIfTheLibraryOrTheUserVouchesForIt)
{
    const auto isDirect = [](PathFacts facts) { return chooseDevicePath(Backend::Cuda, facts).isDirect; };
    EXPECT_TRUE(isDirect({.libraryIsCudaAware = true}));
    EXPECT_FALSE(isDirect({.libraryIsCudaAware = false}));
    EXPECT_FALSE(isDirect({.libraryIsCudaAware = std::nullopt}));
    EXPECT_TRUE(isDirect({.forced = true}));
    EXPECT_FALSE(isDirect({.libraryIsCudaAware = true, .forced = true, .disabled = true}));
    EXPECT_FALSE(chooseDevicePath(Backend::OpenCL, {.libraryIsCudaAware = true, .forced = true}).isDirect);
    EXPECT_NE(chooseDevicePath(Backend::Cuda, {}).description.find("can't say"), std::string::npos);
}

} // namespace
} // namespace quadrille

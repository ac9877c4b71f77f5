#include "comm/device_exchange.h"
#include "comm/device_path.h"
#include "support/on_every_backend.h"
#include "support/on_ranks.h"

#include <numeric>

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

using Exchanges = OnEveryBackend;
ON_EVERY_BACKEND(Exchanges);

TEST_P(Exchanges, FillTheirRangesAndCountTheirBytes)
{
    const Communicator& ranks = testRanks();
    const int n = ranks.size(), own = ranks.rank(), next = (own + 1) % n, last = (own + n - 1) % n;
    const ExchangedBytes before = exchangedBytes(ranks);
    Buffer<int> from(device(), 4), to(device(), 6);
    DeviceExchange exchange(device(), ranks);
    exchange.setRoutes({{next, 2, 2}, {next, 0, 1}, {own, 1, 1}, {last, 0, 0}},
                       {{last, 0, 2}, {last, 5, 1}, {own, 3, 1}});
    for (const int base : {100, 200}) {
        const int mine = base + 10 * own, theirs = base + 10 * last;
        from.write(std::vector{mine, mine + 1, mine + 2, mine + 3});
        device().fork(Stream::Halo);
        device().onStream(Stream::Halo, [&] { exchange.run(from, to); });
        device().join(Stream::Halo);
        EXPECT_EQ(to.read(), (std::vector{theirs + 2, theirs + 3, 0, mine + 1, 0, theirs}));
    }
    const std::int64_t bytes = ranks.isAlone() ? 0 : sizeof(int) * 2 * 6;
    EXPECT_EQ(exchangedBytes(ranks).staged - before.staged, GetParam() == Backend::Host ? 0 : bytes);
    EXPECT_EQ(exchangedBytes(ranks).direct - before.direct, GetParam() == Backend::Host ? bytes : 0);
}

TEST(DevicePath, IsDirectOnlyIfTheLibraryOrTheUserVouchesForIt)
{
    const auto isDirect = [](DirectPathFacts facts) {
        return chooseDevicePath(Backend::Cuda, facts).isDirect;
    };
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

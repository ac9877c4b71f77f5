// The decisions of replica exchange, on energies that are made up.
#include "core/units.h"
#include "run/exchange/tally.h"

#include <gmock/gmock.h>

namespace quadrille {
namespace {

using testing::ElementsAre, testing::HasSubstr;

/// Three configurations that never change must spend time in each order as Boltzmann's weights say.
void expectBoltzmannWeights(const ExchangeOptions& options)
{
    const Ladder ladder{{{300, 1, 0}, {330, 50, 2}, {360, 100, 1}}, options, 7};
    const std::array volumes{10.0, 10.4, 9.7};
    const std::array<std::array<double, 3>, 3> energies{
        {{-100, -98, -101}, {-90, -91, -88}, {-80, -81, -79}}}; // by state
    const auto energyOf = [&](int replica, int configuration) {
        return energies[configuration][ladder.rungs[replica].state];
    };

    constexpr int attemptCount = 100'000;
    std::map<std::array<int, 3>, double> shares;
    std::array order{0, 1, 2};
    for (int step = 1; step <= attemptCount; ++step) {
        std::vector<Standing> standings;
        for (int replica = 0; replica < 3; ++replica) {
            Standing own{energyOf(replica, order[replica]), volumes[order[replica]], std::vector<double>(3)};
            for (int state = 0; state < 3 && !options.evaluates; ++state)
                own.foreign[state] = energies[order[replica]][state] - own.potential;
            if (options.evaluates) {
                own.foreign[replica] = own.potential;
                for (const int partner : partnersAt(ladder, step, replica))
                    own.foreign[partner] = energyOf(replica, order[partner]);
            }
            standings.push_back(own);
        }
        const std::vector<int> sources = attemptExchanges(ladder, step, standings).sources;
        order = {order[sources[0]], order[sources[1]], order[sources[2]]};
        shares[order] += 1.0 / attemptCount;
    }

    std::map<std::array<int, 3>, double> weights;
    double sum = 0;
    order = {0, 1, 2};
    do {
        double exponent = 0;
        for (int replica = 0; replica < 3; ++replica) {
            const Rung& rung = ladder.rungs[replica];
            exponent -= (energyOf(replica, order[replica]) +
                         rung.pressure * volumes[order[replica]] / barPerPressureUnit) /
                        (boltzmann * rung.temperature);
        }
        sum += weights[order] = std::exp(exponent);
    } while (std::ranges::next_permutation(order).found);
    for (const auto& [each, weight] : weights)
        EXPECT_NEAR(shares[each], weight / sum, 0.01);
}

TEST(Exchange, OfNeighboursKeepsBoltzmannWeights)
{
    expectBoltzmannWeights({.interval = 1});
    expectBoltzmannWeights({.interval = 1, .evaluates = true});
}

TEST(Exchange, OfAnyTwoKeepsBoltzmannWeights)
{
    expectBoltzmannWeights({.interval = 1, .trialCount = 4});
    expectBoltzmannWeights({.interval = 1, .trialCount = 4, .evaluates = true});
}

TEST(Exchange, PairsNeighboursInTurn)
{
    const Ladder ladder{std::vector<Rung>(4, {300}), {.interval = 10}};
    const std::vector<Standing> alike(4);
    EXPECT_THAT(attemptExchanges(ladder, 10, alike).sources, ElementsAre(1, 0, 3, 2));
    EXPECT_THAT(attemptExchanges(ladder, 20, alike).sources, ElementsAre(0, 2, 1, 3));
    EXPECT_THAT(partnersAt(ladder, 20, 0), ElementsAre());
}

TEST(ExchangeTally, HasTheRowsOfGromacsAndGoesOnFromItsNumbers)
{
    const Ladder ladder{std::vector<Rung>(4, {300}), {.interval = 10}};
    const Attempt first{10, {1, 0, 2, 3}, {{1, -0.5, 0, 1}, {3, 0.8, 0, 0.449}}},
        second{20, {0, 2, 1, 3}, {{2, 1, 0, 0.37}}};
    ExchangeTally earlier(ladder, {});
    earlier.add(first);
    EXPECT_EQ(earlier.describe(first, 0.02, 2), "Replica exchange at step 10 time 0.02000\n"
                                                "Repl 2 <-> 3  dE_term =  8.000e-01 (kT)\n"
                                                "Repl ex  0 x  1    2    3\n"
                                                "Repl pr   1.0       .45\n");
    ExchangeTally later(ladder, earlier.numbers());
    later.add(second);
    EXPECT_THAT(later.describe(), HasSubstr("Repl  2 attempts, 1 odd, 1 even\n"
                                            "Repl  average probabilities:\n"
                                            "Repl     0    1    2    3\n"
                                            "Repl      1.0  .37  .45\n"
                                            "Repl  number of exchanges:\n"
                                            "Repl     0    1    2    3\n"
                                            "Repl        1    1    0\n"));
    EXPECT_THAT(later.describe(), HasSubstr("\nRepl  0.5000  0.0000  0.5000  0.0000  1\n"));
}

} // namespace
} // namespace quadrille

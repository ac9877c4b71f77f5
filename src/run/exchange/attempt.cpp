#include "run/exchange/attempt.h"

#include "core/units.h"
#include "dynamics/coupling/random_stream.h"

#include <numeric>

namespace quadrille {
namespace {

/// As in GROMACS, the first attempt pairs 0 with 1, and the next 1 with 2.
int firstUpperAt(const Ladder& ladder, std::int64_t step)
{
    return step / ladder.options.interval % 2 == 1 ? 1 : 2;
}

/// What it costs to exchange the configurations that two replicas have so far.
Attempt::Trial tryPair(const Ladder& ladder, std::span<const Standing> standings,
                       std::span<const int> sources, int one, int other)
{
    const auto energyOf = [&](int replica, int source) {
        if (ladder.options.evaluates) return standings[replica].foreign[source];
        const int state = ladder.rungs[replica].state;
        const Standing& standing = standings[source];
        return standing.potential + (state == ladder.rungs[source].state ? 0 : standing.foreign.at(state));
    };
    Attempt::Trial trial{other};
    for (const auto& [replica, partner] : {std::pair(one, other), std::pair(other, one)}) {
        const int now = sources[replica], then = sources[partner];
        const Rung& rung = ladder.rungs[replica];
        const double kT = boltzmann * rung.temperature;
        trial.energyTerm += (energyOf(replica, then) - energyOf(replica, now)) / kT;
        trial.volumeTerm +=
            rung.pressure * (standings[then].volume - standings[now].volume) / (barPerPressureUnit * kT);
    }
    const double cost = trial.energyTerm + trial.volumeTerm;
    trial.probability = std::isnan(cost) ? 0 : std::exp(-std::max(cost, 0.0));
    return trial;
}

} // namespace

std::vector<int> partnersAt(const Ladder& ladder, std::int64_t step, int replica)
{
    const bool isUpper = replica % 2 == firstUpperAt(ladder, step) % 2;
    std::vector<int> partners;
    for (int other = 0; other < ladder.size(); ++other)
        if (ladder.options.trialCount > 0 ? other != replica : other == replica + (isUpper ? -1 : 1))
            partners.push_back(other);
    return partners;
}

Attempt attemptExchanges(const Ladder& ladder, std::int64_t step, std::span<const Standing> standings)
{
    constexpr int subject = -2; // the thermostat and the barostat have those above
    RandomStream random(ladder.seed, step, subject);
    const int count = ladder.size();
    Attempt attempt{step, std::vector<int>(count)};
    std::iota(attempt.sources.begin(), attempt.sources.end(), 0);
    const auto decide = [&](int one, int other) {
        const Attempt::Trial trial = tryPair(ladder, standings, attempt.sources, one, other);
        if (random.uniform() < trial.probability) std::swap(attempt.sources[one], attempt.sources[other]);
        return trial;
    };

    if (ladder.options.trialCount == 0)
        for (int upper = firstUpperAt(ladder, step); upper < count; upper += 2)
            attempt.trials.push_back(decide(upper - 1, upper));
    // A replica may be drawn with itself. Otherwise an even number of sure trials would never part two.
    for (int trial = 0; trial < ladder.options.trialCount; ++trial) {
        const auto one = static_cast<int>(count * random.uniform()),
                   other = static_cast<int>(count * random.uniform());
        decide(one, other);
    }
    return attempt;
}

} // namespace quadrille

#include "run/exchange/replica.h"

#include "core/slab_cell.h"

namespace quadrille {
namespace {

/// What a replica brings to a meeting.
struct News {
    RunWatch::Sighting sighting{};
    Standing standing;
};

void carryFields(Parcel& parcel, News& news)
{
    auto& [potential, volume, foreign] = news.standing;
    parcel(news.sighting, potential, volume, foreign);
}

} // namespace

Replica::Replica(const RunSetup& setup, Simulation& simulation, Surroundings& surroundings, RunWatch& watch)
    : setup_(setup), simulation_(simulation), surroundings_(surroundings), watch_(watch),
      tally_(ladder_, setup.start ? std::span(setup.start->exchanges) : std::span<const double>())
{
}

/// Where exchanges are rare, the replicas also meet in between, so that a signal is answered soon.
std::int64_t Replica::meetingAfter(std::int64_t step) const
{
    constexpr int longestApart = 1000;
    const auto afterMultiple = [&](int interval) {
        return (std::max<std::int64_t>(step, 1) + interval - 1) / interval * interval + 1;
    };
    const int interval = ladder_.options.interval;
    return std::min(afterMultiple(interval), interval > longestApart ? afterMultiple(longestApart) : never);
}

Interruption Replica::meetIfDue()
{
    const std::int64_t step = simulation_.nextStep() - 1;
    if (meetingAfter(step) != step + 1) return {};
    const Phase phase(surroundings_.device(), "exchange");
    const bool exchanges = step % ladder_.options.interval == 0;
    News own{watch_.look()};
    if (exchanges) {
        // It may not be needed, but the time would otherwise be spent waiting for the others.
        atHand_[link_.own()] = simulation_.configuration();
        own.standing = ladder_.options.evaluates ? evaluatePartners(step) : standingAsReported();
    }

    std::vector<Standing> standings;
    for (News& news : link_.allGather(own)) {
        own.sighting = RunWatch::pool(own.sighting, news.sighting);
        standings.push_back(std::move(news.standing));
    }
    if (exchanges) {
        const Attempt attempt = attemptExchanges(ladder_, step, standings);
        trade(attempt);
        atHand_.clear();
        tally_.add(attempt);
        surroundings_.log(tally_.describe(attempt, setup_.input.settings.timeAt(step), link_.own()));
    }
    simulation_.searchNext();
    return watch_.judge(own.sighting);
}

/// As in GROMACS, the energies are those of the step that has just moved the atoms on.
Standing Replica::standingAsReported() const
{
    const Energies& energies = energies_.value();
    Standing standing{termNamed(energies.terms, "Potential")};
    if (!energies.boxTerms.empty()) standing.volume = termNamed(energies.boxTerms, "Volume");
    if (ladder_.differsIn(&Rung::state)) standing.foreign = energies.alchemy.value().differences;
    return standing;
}

Standing Replica::evaluatePartners(std::int64_t step)
{
    const std::vector<int> partners = partnersAt(ladder_, step, link_.own());
    Configuration& own = atHand_.at(link_.own());
    Standing standing{.volume = boxOfCell(own.box, setup_.input.settings).volume(),
                      .foreign = std::vector<double>(ladder_.size())};
    if (partners.empty()) return standing;
    for (const int partner : partners)
        link_.send(partner, own);
    standing.foreign[link_.own()] = potentialOf(own);
    for (const int partner : partners)
        standing.foreign[partner] = potentialOf(atHand_[partner] = link_.receive<Configuration>(partner));
    return standing;
}

/// Atoms that another Hamiltonian lets overlap may have more energy here than can be summed.
double Replica::potentialOf(const Configuration& configuration)
try {
    if (!evaluator_)
        evaluator_.emplace(surroundings_.device(), setup_.input, setup_.options.decomposition,
                           surroundings_.linksToProbes());
    const std::int64_t step = simulation_.nextStep();
    const Frame frame{step, setup_.input.settings.timeAt(step), configuration.box,
                      toVec3s(configuration.positions)};
    return evaluator_->potentialOf(frame);
} catch (const SimulationError&) {
    evaluator_.reset();
    return std::numeric_limits<double>::infinity();
}

void Replica::trade(const Attempt& attempt)
{
    const int own = link_.own(), source = attempt.sources[own];
    if (source == own) return;
    Configuration& configuration = atHand_.at(own);
    if (!ladder_.options.evaluates) {
        const auto taker =
            static_cast<int>(std::ranges::find(attempt.sources, own) - attempt.sources.begin());
        link_.send(taker, configuration);
        atHand_[source] = link_.receive<Configuration>(source);
    }
    configuration.replaceBy(std::move(atHand_.at(source)),
                            std::sqrt(ladder_.rungs[own].temperature / ladder_.rungs[source].temperature));
    simulation_.takeOn(configuration);
}

} // namespace quadrille

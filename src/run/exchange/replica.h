#pragma once

#include "run/exchange/company.h"
#include "run/exchange/link.h"
#include "run/exchange/tally.h"
#include "run/surroundings.h"
#include "run/watch.h"
#include "simulation/evaluation.h"
#include "simulation/simulation.h"

namespace quadrille {

/// A simulation that trades configurations with the others of its ladder. It keeps its own conditions, its
/// thermostat and its files. All its ranks make each call together.
///
/// The replicas meet between two steps, after each that is due for an exchange. The next step always makes a
/// pair list, so that is where they all stop, or write their checkpoints.
class Replica final : public Company {
public:
    /// The arguments must outlive it.
    Replica(const RunSetup& setup, Simulation& simulation, Surroundings& surroundings, RunWatch& watch);

    void observe(const Report& report) override { energies_ = report.energies; }
    [[nodiscard]] std::int64_t nextMeeting() const override { return meetingAfter(simulation_.nextStep()); }
    Interruption meetIfDue() override;
    void save(Checkpoint& checkpoint) const override { checkpoint.exchanges = tally_.numbers(); }
    [[nodiscard]] std::string summary() const override { return tally_.describe(); }

private:
    [[nodiscard]] std::int64_t meetingAfter(std::int64_t step) const;
    [[nodiscard]] Standing standingAsReported() const;
    [[nodiscard]] Standing evaluatePartners(std::int64_t step);
    [[nodiscard]] double potentialOf(const Configuration& configuration);
    void trade(const Attempt& attempt);

    const RunSetup& setup_;
    const Ladder& ladder_ = setup_.ladder.value();
    Simulation& simulation_;
    Surroundings& surroundings_;
    RunWatch& watch_;
    ReplicaLink link_{setup_.options};
    ExchangeTally tally_;
    std::optional<Energies> energies_;    ///< of the last report
    std::map<int, Configuration> atHand_; ///< during a meeting, by replica
    std::optional<Evaluator> evaluator_;  ///< for -hrex; it leaves the simulation's own lists alone
};

} // namespace quadrille

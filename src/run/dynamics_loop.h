#pragma once

#include "run/exchange/company.h"
#include "run/loops.h"
#include "run/progress.h"

namespace quadrille {

/// The clocks and signals are consulted only before a pair search at which the host waits anyway. A run that
/// continues from there builds the very list that an unbroken one would. A Company consults them when it
/// meets.
class DynamicsLoop final : public Loop {
public:
    DynamicsLoop(const RunSetup& setup, Surroundings& surroundings, RunWatch& watch);

    [[nodiscard]] std::int64_t nextStep() const override
    {
        return simulation_ ? simulation_->nextStep() : setup_.firstStep();
    }
    [[nodiscard]] bool finished() const override { return simulation_ && simulation_->finished(); }
    [[nodiscard]] Context& context() override { return simulation().context(); }
    Interruption advance(std::int64_t untilStep) override;
    void finish(const Interruption& end) override;

    // The rest is for the time between two advances.

    [[nodiscard]] Simulation& simulation() { return simulation_.value(); }
    [[nodiscard]] bool hasCompany() const { return company_ != nullptr; }
    /// Makes the simulation again, for an input that has gained forces or chosen lambdas. Without a state it
    /// is at the run's start.
    void remake(const std::optional<RunState>& state);
    /// Of the present state. A company or PLUMED must take part, and so it then waits until the watch is next
    /// consulted.
    void writeCheckpoint();

private:
    void runFirstStep();
    Interruption runStretch(std::int64_t untilStep);
    Interruption takeDue();
    void meet();
    void write(Report report);
    void catchUp() { surroundings_.average(std::exchange(passed_, {})); }

    const RunSetup& setup_;
    const RunOptions& options_ = setup_.options;
    Surroundings& surroundings_;
    RunWatch& watch_;
    std::optional<Simulation> simulation_;
    std::unique_ptr<Company> company_; ///< it may be null

    std::optional<StepTimer> timer_; ///< these two from the first step on
    std::optional<Progress> progress_;
    std::int64_t resetStep_ = never;
    bool mayReset_ = options_.resetHalfway;
    /// The host adds up the averages of one stretch of steps while the device runs the next.
    std::function<std::vector<Energies>()> passed_;
    std::optional<Interruption> fromMeeting_; ///< once the company has had its say before the next step
};

} // namespace quadrille

// A part of quadrille.hpp: simulations that run at once.
#pragma once

#include <quadrille/parts/simulation.hpp>

namespace quadrille {
inline namespace v1 {

/// Replica exchange. Each member stands for a flag of mdrun.
struct Exchange {
    int interval = 0;          ///< -replex; 0 for none
    int trials = 0;            ///< -nex
    int seed = -1;             ///< -reseed
    bool hamiltonians = false; ///< -hrex
};

/// Simulations that share the cards or the cores, as under -multidir.
class SimulationSet {
public:
    /// The names of each one's files are relative to its folder. Without files there need be no folders.
    explicit SimulationSet(const std::vector<std::reference_wrapper<const Tpr>>& tprs,
                           const std::vector<std::filesystem::path>& folders = {},
                           const Execution& execution = {}, const Run& run = {},
                           const Exchange& exchange = {})
        : handles_(tprs.size())
    {
        if (!folders.empty() && folders.size() != tprs.size())
            throw ArgumentError("folders must have one for each simulation.");
        std::vector<const qdr_system*> systems(tprs.size());
        std::vector<const char*> names(folders.size());
        std::ranges::transform(tprs, systems.begin(), [](const Tpr& tpr) { return tpr.system_.get(); });
        std::ranges::transform(folders, names.begin(), [](const auto& folder) { return folder.c_str(); });
        const auto options = detail::toHandle(execution, run);
        const auto set = [&](int option, int value) {
            detail::check(qdr_options_set_int(options.get(), option, value));
        };
        set(QDR_OPTION_EXCHANGE_INTERVAL, exchange.interval);
        set(QDR_OPTION_EXCHANGE_TRIALS, exchange.trials);
        set(QDR_OPTION_EXCHANGE_SEED, exchange.seed);
        set(QDR_OPTION_EXCHANGE_HAMILTONIANS, exchange.hamiltonians ? 1 : 0);

        members_.reserve(tprs.size());
        detail::check(qdr_simulations_create(detail::countOf("tprs", tprs.size()), systems.data(),
                                             names.empty() ? nullptr : names.data(), options.get(),
                                             handles_.data()));
        for (qdr_simulation* handle : handles_)
            members_.push_back(Simulation(detail::Handle<qdr_simulation>(handle, qdr_simulation_destroy)));
    }

    SimulationSet(SimulationSet&&) = default;
    SimulationSet& operator=(SimulationSet&&) = default;

    [[nodiscard]] std::size_t size() const { return members_.size(); }
    /// It must stay in its place.
    [[nodiscard]] Simulation& operator[](std::size_t index) { return members_.at(index); }

    /// Each runs on a thread that also calls its forces and reporters. If one fails, the others go on unless
    /// they depend on it.
    void advance(std::int64_t stepCount)
    {
        const int status = qdr_simulations_advance(static_cast<int>(size()), handles_.data(), stepCount);
        std::exception_ptr thrown;
        for (Simulation& member : members_)
            member.takeThrown(thrown);
        if (thrown) std::rethrow_exception(thrown);
        detail::check(status);
    }
    void run() { advance(std::numeric_limits<std::int64_t>::max()); }

private:
    std::vector<qdr_simulation*> handles_;
    std::vector<Simulation> members_;
};

} // namespace v1
} // namespace quadrille

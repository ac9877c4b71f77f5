// A part of quadrille.hpp: whole simulations.
#pragma once

#include <quadrille/parts/callbacks.hpp>

#include <list>
#include <map>
#include <utility>

namespace quadrille {
inline namespace v1 {

/// How a simulation runs. Each member stands for a flag of mdrun.
struct Run {
    std::filesystem::path prefix{}; ///< -deffnm; without one, no file is written
    bool resume = false;            ///< -cpi
    /// Other names, by their flags, such as {"plumed", "bias.dat"}.
    std::multimap<std::string, std::filesystem::path> files{};
    std::optional<std::int64_t> steps{}; ///< -nsteps; -1 for no end
    double maxHours = 0;                 ///< -maxh; 0 for no limit
    double checkpointMinutes = 15;       ///< -cpt; infinity is allowed, and below 0 there are none
    bool numberedCheckpoints = false;    ///< -cpnum
    std::optional<bool> append{};        ///< -append; unless it is given, a run appends if it can
    bool backup = true;                  ///< -backup
    bool finalConfiguration = true;      ///< -confout
    bool tunePme = true;                 ///< -tunepme
};

/// For fep, mass, coul, vdw, bonded and restraint.
using LambdaValues = std::array<double, 6>;

/// The potential at a simulation's present positions.
struct Evaluation {
    std::map<std::string, double> energies{}; ///< its terms, and their sum "Potential"
    std::vector<double> forces{};
    LambdaValues dhdl{};               ///< fep has those that the .tpr gives no vector
    std::vector<double> differences{}; ///< the energy in each lambda state, less the present one
};

namespace detail {

inline Handle<qdr_options> toHandle(const Execution& execution, const Run& run)
{
    auto options = toHandle(execution);
    const auto set = [&](int option, auto value) {
        check(qdr_options_set_real(options.get(), option, static_cast<double>(value)));
    };
    if (!run.prefix.empty()) check(qdr_options_set_file(options.get(), "deffnm", run.prefix.c_str()));
    if (run.resume) check(qdr_options_set_file(options.get(), "cpi", ""));
    for (const auto& [flag, name] : run.files)
        check(qdr_options_set_file(options.get(), flag.c_str(), name.c_str()));
    if (run.steps) set(QDR_OPTION_STEPS, *run.steps);
    set(QDR_OPTION_MAX_HOURS, run.maxHours);
    set(QDR_OPTION_CHECKPOINT_MINUTES, run.checkpointMinutes);
    set(QDR_OPTION_NUMBERED_CHECKPOINTS, run.numberedCheckpoints);
    if (run.append) set(QDR_OPTION_APPEND, *run.append);
    set(QDR_OPTION_BACKUP, run.backup);
    set(QDR_OPTION_FINAL_CONFIGURATION, run.finalConfiguration);
    set(QDR_OPTION_TUNE_PME, run.tunePme);
    return options;
}

} // namespace detail

/// Dynamics or a minimisation as `quadrille mdrun` runs it. docs/simulations.md is its manual. With a
/// communicator, all ranks make every call together.
class Simulation {
public:
    explicit Simulation(const Tpr& tpr, const Execution& execution = {}, const Run& run = {})
        : simulation_(detail::make(qdr_simulation_destroy, qdr_simulation_create, tpr.system_.get(),
                                   detail::toHandle(execution, run).get()))
    {
    }

    /// Before the first step. The callback is called exactly once for each step, in their order, on the
    /// thread that advances, and with a communicator on rank 0 only. It must not use this simulation.
    void addForce(const UserForce& force, UserCallback<double> callback)
    {
        const qdr_force_callback relay = &detail::Relay::relay<double>;
        add(qdr_simulation_add_force, force, relay, {.onHost = std::move(callback)});
    }
    /// Likewise, with the arrays on the device. It needs Backend::Cuda, and one rank.
    void addCudaForce(const UserForce& force, UserCallback<float> callback)
    {
        const qdr_force_callback_cuda relay = &detail::Relay::relay<float, void*>;
        add(qdr_simulation_add_force_cuda, force, relay, {.onCuda = std::move(callback)});
    }

    /// It is due whenever the simulation has advanced to `offset` plus a multiple of `interval`. It may read
    /// and set the simulation. What it throws comes out of `advance`, and the simulation can go on.
    void addReporter(std::int64_t interval, Reporter reporter, std::int64_t offset = 0)
    {
        const qdr_report_callback relay = reporter ? &detail::Listener::report : nullptr;
        const int status = qdr_simulation_add_reporter(
            simulation_.get(), interval, offset, relay,
            &listeners_.emplace_back(detail::Listener{.reporter = std::move(reporter)}));
        if (status != QDR_OK) listeners_.pop_back();
        detail::check(status);
    }
    /// It is called wherever mdrun heeds signals, and must not use this simulation. If it returns true or
    /// throws, a checkpoint is written if the simulation has those, and the advance ends.
    void setPoll(Poll poll)
    {
        const qdr_poll_callback relay = poll ? &detail::Listener::ask : nullptr;
        std::list added{detail::Listener{.poll = std::move(poll)}};
        detail::check(qdr_simulation_set_poll(simulation_.get(), relay, &added.front()));
        poll_.swap(added);
    }

    /// Runs so many steps, or as many as are left, unless it is stopped. What a force throws ends the
    /// simulation, and comes out of here.
    void advance(std::int64_t stepCount) { conclude(qdr_simulation_advance(simulation_.get(), stepCount)); }
    void run() { advance(std::numeric_limits<std::int64_t>::max()); }
    /// Writes one of the present state.
    void checkpoint() { detail::check(qdr_simulation_checkpoint(simulation_.get())); }
    /// Runs a minimiser's .tpr, or lowers the energy of the present positions, and returns the greatest force
    /// that is left. 0 means emtol, and -1 a minimiser's nsteps or else no limit.
    double minimise(double tolerance = 0, std::int64_t stepCount = -1)
    {
        double greatestForce = 0;
        conclude(qdr_simulation_minimise(simulation_.get(), tolerance, stepCount, &greatestForce));
        return greatestForce;
    }

    [[nodiscard]] int atomCount() const { return static_cast<int>(fact(QDR_SIMULATION_ATOM_COUNT)); }
    /// The first that has not been run.
    [[nodiscard]] std::int64_t step() const { return fact(QDR_SIMULATION_STEP); }
    [[nodiscard]] bool finished() const { return fact(QDR_SIMULATION_FINISHED) != 0; }
    /// Whether a reporter, the poll, the clock or PLUMED ended the last advance.
    [[nodiscard]] bool stopped() const { return fact(QDR_SIMULATION_STOPPED) != 0; }
    /// -1 if there is none.
    [[nodiscard]] std::int64_t lastStep() const { return fact(QDR_SIMULATION_LAST_STEP); }
    [[nodiscard]] double time() const { return realFact(QDR_SIMULATION_TIME); }
    [[nodiscard]] double timeStep() const { return realFact(QDR_SIMULATION_TIME_STEP); }

    /// The latest step that had energies; -1 before the first.
    [[nodiscard]] std::int64_t energyStep() const { return fact(QDR_SIMULATION_ENERGY_STEP); }
    /// Of that step, with the names and units of `gmx energy`.
    [[nodiscard]] std::map<std::string, double> energies() const
    {
        return terms(qdr_simulation_get_energy, fact(QDR_SIMULATION_ENERGY_COUNT));
    }
    /// Computes it afresh, and changes no bit of the run.
    [[nodiscard]] Evaluation evaluate()
    {
        int count = 0;
        const int status = qdr_simulation_evaluate(simulation_.get(), &count);
        std::exception_ptr thrown;
        detail::takeThrown(relays_, thrown);
        if (thrown) std::rethrow_exception(thrown);
        detail::check(status);
        return {terms(qdr_simulation_get_term, count), vectors(QDR_ARRAY_FORCES), byLambda(QDR_ARRAY_DHDL),
                numbers(QDR_ARRAY_DIFFERENCES, fact(QDR_SIMULATION_LAMBDA_STATE_COUNT))};
    }

    /// As `step()` will find them, or as they were set. The velocities are half a step earlier.
    [[nodiscard]] std::vector<double> positions() { return vectors(QDR_ARRAY_POSITIONS); }
    [[nodiscard]] std::vector<double> velocities() { return vectors(QDR_ARRAY_VELOCITIES); }
    [[nodiscard]] Matrix box() { return detail::getBox(qdr_simulation_get_array, simulation_.get()); }
    /// The thermostat's, by temperature group.
    [[nodiscard]] std::vector<double> temperatures()
    {
        return numbers(QDR_ARRAY_TEMPERATURES, fact(QDR_SIMULATION_TEMPERATURE_COUNT));
    }
    [[nodiscard]] LambdaValues lambdas() { return byLambda(QDR_ARRAY_LAMBDAS); }
    /// -1 if the lambdas were not given as a state.
    [[nodiscard]] int lambdaState() const { return static_cast<int>(fact(QDR_SIMULATION_LAMBDA_STATE)); }

    /// Constraints are applied before the next step.
    void setPositions(std::span<const double> positions) { set(QDR_ARRAY_POSITIONS, positions); }
    void setVelocities(std::span<const double> velocities) { set(QDR_ARRAY_VELOCITIES, velocities); }
    /// It does not scale the positions.
    void setBox(const Matrix& box) { set(QDR_ARRAY_BOX, box); }
    void drawVelocities(double temperature, std::int64_t seed)
    {
        detail::check(qdr_simulation_draw_velocities(simulation_.get(), temperature, seed));
    }
    void setTemperature(double temperature) { set(QDR_ARRAY_TEMPERATURES, {&temperature, 1}); }
    void setTemperatures(std::span<const double> byGroup) { set(QDR_ARRAY_TEMPERATURES, byGroup); }
    void setLambda(double lambda) { set(QDR_ARRAY_LAMBDAS, {&lambda, 1}); }
    void setLambdas(const LambdaValues& lambdas) { set(QDR_ARRAY_LAMBDAS, lambdas); }
    void setLambdaState(int state)
    {
        detail::check(qdr_simulation_set_lambda_state(simulation_.get(), state));
    }

private:
    friend class SimulationSet;

    explicit Simulation(detail::Handle<qdr_simulation> handle) : simulation_(std::move(handle)) {}

    [[nodiscard]] std::int64_t fact(int which) const
    {
        return detail::get<std::int64_t>(qdr_simulation_get_int, simulation_.get(), which);
    }
    [[nodiscard]] double realFact(int which) const
    {
        return detail::get<double>(qdr_simulation_get_real, simulation_.get(), which);
    }

    template <typename Getter>
    [[nodiscard]] std::map<std::string, double> terms(Getter getter, std::int64_t count) const
    {
        std::map<std::string, double> byName;
        for (int index = 0; index < count; ++index) {
            const char* name = nullptr;
            const auto value = detail::get<double>(getter, simulation_.get(), index, &name);
            byName.emplace(name, value);
        }
        return byName;
    }

    [[nodiscard]] std::vector<double> numbers(int which, std::int64_t size)
    {
        return detail::getArray(qdr_simulation_get_array, simulation_.get(), which, size);
    }
    [[nodiscard]] std::vector<double> vectors(int which)
    {
        return numbers(which, 3 * fact(QDR_SIMULATION_ATOM_COUNT));
    }
    [[nodiscard]] LambdaValues byLambda(int which)
    {
        LambdaValues values{};
        detail::check(qdr_simulation_get_array(simulation_.get(), which, std::ssize(values), values.data()));
        return values;
    }
    void set(int which, std::span<const double> values)
    {
        detail::check(qdr_simulation_set_array(simulation_.get(), which, std::ssize(values), values.data()));
    }

    void takeThrown(std::exception_ptr& first)
    {
        detail::takeThrown(relays_, first);
        detail::takeThrown(listeners_, first);
        detail::takeThrown(poll_, first);
    }
    void conclude(int status)
    {
        std::exception_ptr thrown;
        takeThrown(thrown);
        if (thrown) std::rethrow_exception(thrown);
        detail::check(status);
    }

    template <typename Adder, typename Callback>
    void add(Adder adder, const UserForce& force, Callback callback, detail::Relay relay)
    {
        const bool isOfAll = force.numbers.empty();
        const int count = isOfAll ? atomCount() : detail::countOf("numbers", force.numbers.size());
        if (!relay.onHost && !relay.onCuda) callback = nullptr;
        const int status =
            adder(simulation_.get(), force.name.c_str(), count, isOfAll ? nullptr : force.numbers.data(),
                  force.hasVirial ? 1 : 0, callback, &relays_.emplace_back(std::move(relay)));
        if (status != QDR_OK) relays_.pop_back();
        detail::check(status);
    }

    detail::Handle<qdr_simulation> simulation_;
    std::list<detail::Relay> relays_; ///< which never move, as the library has their addresses
    std::list<detail::Listener> listeners_, poll_;
};

} // namespace v1
} // namespace quadrille

#pragma once

#include "api/options.h"
#include "api/simulation/callback_force.h"
#include "api/simulation/present.h"
#include "api/simulation/reporters.h"
#include "api/system.h"

#include <atomic>
#include <thread>

namespace quadrille::api {

class StepperSet;

/// What a qdr_simulation holds: a Runner, with the caller's forces and reporters. All ranks make each call
/// together. stepper.cpp advances it, and stepper_state.cpp reads and sets it.
class Stepper {
public:
    /// With a `set`, it is the one of that number, and they are all made at once.
    Stepper(const System& system, const Options& options, Communicator ranks,
            std::shared_ptr<StepperSet> set = nullptr, int number = 0);

    [[nodiscard]] const Device& device() const { return *device_; }
    /// Of its own, or of PLUMED's.
    [[nodiscard]] bool hasFiles() const { return options_.writesFiles || options_.plumed; }

    void addForce(const ForceArguments& given);
    void addReporter(std::int64_t interval, std::int64_t offset, qdr_report_callback callback, void* data);
    void setPoll(qdr_poll_callback callback, void* data);

    void advance(std::int64_t stepCount);
    void writeCheckpoint();
    double minimise(double tolerance, std::int64_t stepCount);

    /// `which` is a qdr_simulation_fact, and `array` a qdr_array.
    [[nodiscard]] std::int64_t fact(int which) const;
    [[nodiscard]] double realFact(int which) const;
    [[nodiscard]] const EnergyTerm& energy(int index) const;
    [[nodiscard]] std::vector<double> numbersOf(int array);

    void setNumbers(int array, std::int64_t size, const double* values);
    void setLambdaState(int state);
    void drawVelocities(double temperature, std::int64_t seed);
    /// Returns the number of terms.
    int evaluate();
    [[nodiscard]] const EnergyTerm& term(int index) const;

private:
    friend class StepperSet;

    /// While one lives, only this thread may use the simulation, and that only if it `isOpen`.
    class Hold {
    public:
        explicit Hold(Stepper& stepper, bool isOpen = false);
        ~Hold();
        Hold(const Hold&) = delete;

    private:
        Stepper& stepper_;
        bool wasHeld_;
        std::thread::id wasOpenTo_;
    };

    void describeRun(const System& system, const Options& options, int number);
    void checkForce(const CallbackForce& force) const;
    void linkNewForces();
    void begin();
    void runSteps(std::int64_t stepCount);
    void runUntil(std::int64_t end);
    bool report();
    void keep(Energies& energies);
    [[nodiscard]] bool polls(std::int64_t step) const
    {
        return poll_ != nullptr && poll_(pollData_, step) != 0;
    }

    void setTemperatures(std::span<const double> given);
    void setLambdas(std::span<const double> given);
    void chooseLambdas(const Lambdas& lambdas, int state);
    void noteChoices();
    [[nodiscard]] Lambdas lambdas() const;
    [[nodiscard]] std::optional<int> jumpedState() const;

    [[nodiscard]] std::int64_t nextStep() const { return runner_->loop().nextStep(); }
    [[nodiscard]] bool hasCompany() const { return dynamics_ != nullptr && dynamics_->hasCompany(); }
    [[nodiscard]] RunSettings& settings() const { return runner_->setup().input.settings; }
    void requireIdle() const;
    void requireIntact() const;
    void requireAdvanceable(std::int64_t stepCount) const;
    void requireAtoms() const;
    void requireDynamics(const char* what) const;
    void requireSettable() const;

    Communicator ranks_;
    std::shared_ptr<StepperSet> set_; ///< it may be null
    RunOptions options_;
    std::vector<std::unique_ptr<CallbackForce>> forces_;
    size_t linkedCount_ = 0; ///< of those, that the runner has
    std::unique_ptr<Runner> runner_;
    const Device* device_ = nullptr;
    DynamicsLoop* dynamics_ = nullptr; ///< null for a minimisation or a rerun
    std::optional<Present> present_;

    Reporters reporters_{ranks_};
    qdr_poll_callback poll_ = nullptr;
    void* pollData_ = nullptr;
    /// While a set advances it, the set's thread polls, and learns of the step from here.
    bool isPolledBySet_ = false;
    std::atomic<std::int64_t> polledStep_ = 0;
    std::atomic<bool> wantsStop_ = false;

    std::atomic<bool> isHeld_ = false;
    std::atomic<std::thread::id> openTo_;
    bool hasBegun_ = false;               ///< its files, or its steps
    bool isBroken_ = false;               ///< a step has failed part-way
    bool isStopped_ = false;              ///< in the last advance
    std::optional<std::string> endCause_; ///< once its files are closed; empty if it has finished

    std::int64_t energyStep_ = -1;
    std::vector<EnergyTerm> energies_, terms_; ///< of that step, and of the last evaluation
};

/// Callers may ask by index, so these stay the terms of release 0.1.0, in its order.
std::vector<EnergyTerm> termsOf(const Energies& energies);

} // namespace quadrille::api

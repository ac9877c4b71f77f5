#pragma once

#include "api/callback_force.h"
#include "api/options.h"
#include "api/system.h"
#include "core/energies.h"

namespace quadrille {
class Simulation;
}

namespace quadrille::api {

/// What a qdr_simulation holds. All ranks make each call together.
class Stepper {
public:
    Stepper(const System& system, const Options& options, Communicator ranks);
    ~Stepper();

    [[nodiscard]] const Device& device() const { return *device_; }

    void addForce(const ForceArguments& given);
    void advance(std::int64_t stepCount);

    /// `which` is a qdr_simulation_fact.
    [[nodiscard]] std::int64_t fact(int which) const;
    [[nodiscard]] const EnergyTerm& energy(int index) const;
    /// `array` is a qdr_array.
    [[nodiscard]] std::vector<double> numbersOf(int array);

private:
    void makeSimulation();
    void checkForce(const CallbackForce& force) const;
    void runUntil(std::int64_t end);
    void keep(const Energies& energies);
    [[nodiscard]] std::int64_t nextStep() const;
    void requireIdle() const;
    void requireIntact() const;

    Communicator ranks_;
    RunInput input_;
    std::unique_ptr<Device> device_;
    std::vector<std::unique_ptr<CallbackForce>> forces_;
    std::unique_ptr<Simulation> simulation_; ///< which lacks the forces that `input_` does not name yet
    bool isAdvancing_ = false;               ///< so any other call is from a callback
    bool isBroken_ = false;                  ///< a step has failed part-way
    std::int64_t energyStep_ = -1;
    std::vector<EnergyTerm> energies_;
    std::optional<Frame> frame_; ///< before the next step, once it has been asked for
};

} // namespace quadrille::api

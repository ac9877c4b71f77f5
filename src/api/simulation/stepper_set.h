#pragma once

#include "api/simulation/stepper.h"
#include "comm/switchboard.h"

namespace quadrille::api {

/// What the simulations of a set share: the hardware, and the messages of replicas and walkers. Each of them
/// keeps it alive.
class StepperSet {
public:
    /// `folders` is empty if there are none.
    StepperSet(std::span<const System* const> systems, std::vector<std::string> folders,
               const Options& options);

    /// Calls `work` with each one's number, on a thread of its own, and `meanwhile` now and then on this one.
    /// At the end it throws the error of the first that has failed for a cause of its own.
    void forEach(
        const std::function<void(int number)>& work, const std::function<void()>& meanwhile = [] {});

    // For a Stepper that is being made.
    void enrol(RunOptions& options, int number);
    [[nodiscard]] Selection openDevice(int number) { return Options::openSeat(*seats_, number); }

    /// Throws InputError unless they are the whole of one set, in its order.
    static void advance(std::span<Stepper* const> members, std::int64_t stepCount);

private:
    [[nodiscard]] int count() const { return static_cast<int>(names_.size()); }

    bool hasFolders_;
    std::vector<std::string> names_; ///< the folders, or else numbers
    bool areWalkers_ = false, mayUseGpu_;
    std::unique_ptr<Seats> seats_;
    Switchboard switchboard_{Communicator(), std::vector<int>(names_.size())};
};

} // namespace quadrille::api

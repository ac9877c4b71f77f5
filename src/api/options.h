// What a qdr_options holds, and the device and potential that it asks for.
#pragma once

#include "api/run_wishes.h"
#include "comm/communicator.h"
#include "core/settings.h"
#include "hardware/selection.h"

namespace quadrille::api {

class Options {
public:
    /// These check only that the option is of their kind. Its value is checked where it is used, which all
    /// ranks do together.
    void setInteger(int option, int value);
    void setReal(int option, double value);

    /// One rank alone, unless there is a communicator.
    [[nodiscard]] Communicator ranks() const;

    /// All ranks call it together, and all throw if one does.
    [[nodiscard]] Selection openDevice(const Communicator& ranks) const;
    /// For simulations that run at once in this process, and the device of one of those.
    [[nodiscard]] std::unique_ptr<Seats> shareHardware(int simulationCount) const;
    [[nodiscard]] static Selection openSeat(Seats& seats, int seat);
    [[nodiscard]] bool mayUseGpu() const;

    /// With the mesh left to be planned.
    [[nodiscard]] NonbondedSettings potential() const;
    [[nodiscard]] double pmeTolerance() const;
    /// Whether PME's cut-off is to be that of `potential`, and not the planner's.
    [[nodiscard]] bool pinsPmeCutoff() const;
    [[nodiscard]] int periodicAxes() const;
    [[nodiscard]] bool correctsDispersion() const;
    /// Whether the 1-4 pairs of a .tpr are asked for.
    [[nodiscard]] bool takesPairs14() const;
    /// For a system that brings its own potential, to which the options in `but` may add.
    void refusePotential(std::initializer_list<int> but = {}) const;
    /// Throws UnsupportedError if an option is set that a batch has no use for.
    void requireFitForBatch() const;

    RunWishes run;

private:
    [[nodiscard]] DeviceRequest deviceRequest(Environment& environment) const;
    /// The value, or else the default. Throws InputError if it is out of range.
    [[nodiscard]] double valueOf(int option) const;
    [[nodiscard]] int integerOf(int option) const { return static_cast<int>(valueOf(option)); }

    std::map<int, double> given_; ///< by qdr_option
};

/// The variables of the process, which the library leaves as they are.
Environment callersEnvironment();

/// As a qdr_backend.
int publicBackend(Backend backend);

} // namespace quadrille::api

// Where a run's time and memory went.
#pragma once

#include "core/stopwatch.h"
#include "simulation/simulation.h"

namespace quadrille::cli {

struct KernelCost {
    std::string name;
    std::int64_t launches = 0;
    double seconds = 0;
};

struct PhaseCost {
    std::string name;
    double seconds = 0;
};

/// The cost of a stretch of steps.
struct Timing {
    std::int64_t firstStep = 0, stepCount = 0;
    double wallSeconds = 0;
    double nsPerDay = 0;
    std::vector<PhaseCost> phases;   ///< by the host's clock; they add up to the wall time
    std::vector<KernelCost> kernels; ///< the costliest first
    bool kernelsAreSampled = false;

    /// The phases, and then the kernels in a table of their own.
    [[nodiscard]] std::string table() const;
};

/// Times a simulation's steps from now on.
class StepTimer {
public:
    StepTimer(Device& device, const Simulation& simulation, double timeStep);

    void restart();
    [[nodiscard]] Timing read() const;

private:
    Device& device_;
    const Simulation& simulation_;
    double timeStep_;
    std::int64_t firstStep_ = 0;
    PhaseTimes::ByName phasesBefore_;
    Stopwatch wall_;
};

/// The most bytes held at once.
struct MemoryUse {
    explicit MemoryUse(const Device& device);

    [[nodiscard]] std::string describe(int atomCount) const;

    size_t buffers; ///< on the device, which may be the host
    size_t process; ///< resident on the host, with libraries and drivers
};

} // namespace quadrille::cli

// Where a run's time and memory went.
#pragma once

#include "comm/device_exchange.h"
#include "core/stopwatch.h"
#include "nbnxm/halo/pair_halo.h"

#include <ctime>

namespace quadrille {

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
    double coreSeconds = 0; ///< of all threads of all ranks
    double nsPerDay = 0;
    std::vector<PhaseCost> phases;   ///< by the host's clock; they add up to the wall time
    std::vector<KernelCost> kernels; ///< the costliest first
    bool kernelsAreSampled = false;
    double waitedSeconds = 0; ///< by this rank, in MPI
    ExchangedBytes bytes;     ///< by this rank

    /// The phases, and then the kernels in a table of their own.
    [[nodiscard]] std::string table() const;
    /// The imbalance, the waits and the bytes. All ranks call it together. It is empty without a halo.
    [[nodiscard]] std::string describeRanks(const Communicator& ranks, const PairHalo* pairHalo) const;
};

/// Times the steps from `firstStep`, which is the next to run. `timeStep` is in ps.
class StepTimer {
public:
    StepTimer(Device& device, Communicator ranks, double timeStep, std::int64_t firstStep);

    void restart(std::int64_t firstStep);
    /// All ranks call it together.
    [[nodiscard]] Timing read(std::int64_t nextStep) const;

private:
    Device& device_;
    Communicator ranks_;
    double timeStep_;
    std::int64_t firstStep_ = 0;
    PhaseTimes::ByName phasesBefore_;
    double waitedBefore_ = 0; ///< s
    ExchangedBytes bytesBefore_;
    std::clock_t clockBefore_ = 0;
    Stopwatch wall_;
};

/// The most bytes held at once.
struct MemoryUse {
    explicit MemoryUse(const Device& device);

    [[nodiscard]] std::string describe(int atomCount) const;

    size_t buffers; ///< on the device, which may be the host
    size_t process; ///< resident on the host, with libraries and drivers
};

} // namespace quadrille

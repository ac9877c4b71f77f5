#pragma once

#include "cli/flags/options.h"
#include "run/run.h"

namespace quadrille::cli {

/// The flags that choose a device and its threads.
class DeviceFlags {
public:
    void addTo(Options& options);
    /// -ntmpi, -pinoffset and -pinstride.
    void addThreadLayoutTo(Options& options);

    /// The thread-MPI ranks that GROMACS would have started.
    [[nodiscard]] int threadRankCount() const
    {
        return static_cast<int>(std::max<std::int64_t>(threadRankCount_.value_or(1), 1));
    }

    /// What was asked of the kind of device. The threads depend on the ranks, and are left out.
    [[nodiscard]] DeviceRequest request() const;

    /// With the threads of each of `ranks`, which run one simulation.
    [[nodiscard]] DeviceRequest requestOf(const Communicator& ranks) const;

    /// Selects the device, and announces it on standard error. `node` are the ranks of any simulation on
    /// this machine.
    [[nodiscard]] Selection open(const Environment& environment, const Communicator& ranks = {},
                                 const Communicator& node = {}) const;

private:
    std::string processor_ = "auto", backend_ = "auto", clusterSize_ = "auto", pinning_ = "auto", gpuIds_,
                gpuTasks_;
    std::optional<std::int64_t> threadCount_, openMpThreadCount_, threadRankCount_, pinOffset_, pinStride_;
    bool reproducible_ = false;
};

/// The first of `ranks`, which run one simulation, tells which device it has opened, and any warnings. Throws
/// InputError unless they all have the same kind of device.
void announceDevice(const Selection& selection, const Communicator& ranks, const Console& console);

} // namespace quadrille::cli

#pragma once

#include "cli/timing.h"
#include "comm/device_exchange.h"
#include "comm/device_path.h"

namespace quadrille::cli {

/// The log's paragraphs on a run's ranks, which are empty if it has one. All ranks make each call together.
class RankReport {
public:
    explicit RankReport(const Simulation& simulation) : simulation_(simulation) { restart(); }

    /// The grid, the path of the halos, and each rank's device, of which `device` describes this one's.
    [[nodiscard]] std::string layout(const DevicePath& path, const std::string& device) const;

    /// Starts the counts of waits and bytes afresh.
    void restart();

    /// The imbalance, and the waits and bytes of the steps that were timed.
    [[nodiscard]] std::string costs(const Timing& timing) const;

private:
    const Simulation& simulation_;
    double waitedBefore_ = 0; ///< s
    ExchangedBytes bytesBefore_;
};

} // namespace quadrille::cli

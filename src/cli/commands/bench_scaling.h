#pragma once

#include "core/run_input.h"
#include "gpu_utils/device.h"

namespace quadrille::cli {

/// What `quadrille bench` measured of one system on more and more ranks.
struct ScalingResult {
    struct Row {
        int rankCount = 1, deviceCount = 1;
        double seconds = 0;   ///< of a step
        double haloAtoms = 0; ///< of each rank, in its last pruned list
        std::string path;     ///< see DevicePath::description
    };

    std::string system;
    const RunInput& input;
    DeviceTraits device;
    std::int64_t stepCount = 0;
    std::vector<Row> rows; ///< from one rank on

    [[nodiscard]] std::string table() const;
    [[nodiscard]] std::string json() const;
};

} // namespace quadrille::cli

#pragma once

#include "diagnostics/useful_pairs.h"
#include "nbnxm/plan/list_plan.h"
#include "run/timing.h"

namespace quadrille::cli {

/// What `quadrille bench` measured. Pairs and temperature are those of the step after the timed ones.
struct BenchResult {
    std::string system;
    const RunInput& input;
    DeviceTraits device;
    int threadCount = 0; ///< 0 on a GPU
    ListPlan plan;
    Timing timing;
    MemoryUse memory;
    int activeAtomCount = 0; ///< those with a charge or LJ
    PairCount useful;
    std::int64_t listedPairs = 0;
    double temperature = 0; ///< K

    [[nodiscard]] double usefulPairsPerSecond() const
    {
        return useful.pairs * static_cast<double>(timing.stepCount) / timing.wallSeconds;
    }
    [[nodiscard]] double usefulShare() const { return useful.pairs / static_cast<double>(listedPairs); }

    [[nodiscard]] std::string table() const;
    [[nodiscard]] std::string json() const;
};

} // namespace quadrille::cli

#pragma once

#include "comm/device_exchange.h"
#include "comm/kernels/pooled_sums.h"

namespace quadrille {

/// Bundles of sums that kernels on all ranks add to, and that a later kernel on each rank takes. Being
/// fixed-point, they don't depend on how the atoms are shared out. All ranks make each call together.
class PooledSums {
public:
    /// Each sum is kept in `stripeCount` parts, so that threads seldom meet.
    PooledSums(Device& device, const Communicator& ranks, int bundleCount, int stripeCount);

    // For addToPool.
    [[nodiscard]] Buffer<Int64>& own() { return own_; }
    [[nodiscard]] SumParts ownShape() const { return shape_; }

    // Between the adding and the taking. Only `finish` waits for other ranks.
    void start();
    void finish();
    void pool()
    {
        start();
        finish();
    }

    // For takeFromPool.
    [[nodiscard]] Buffer<Int64>& all() { return others_ ? others_->arrived : own_; }
    [[nodiscard]] SumParts allShape() const
    {
        return others_ ? SumParts{shape_.slotCount, rankCount_} : shape_;
    }

private:
    struct Others {
        Others(Device& device, const Communicator& ranks, size_t slotCount);

        Program program;
        DeviceExchange exchange;
        Buffer<Int64> arrived; ///< a part from each rank
    };

    SumParts shape_;
    int rankCount_;
    Buffer<Int64> own_;
    std::optional<Others> others_;
};

} // namespace quadrille

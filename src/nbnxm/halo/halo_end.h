#pragma once

#include "comm/device_exchange.h"
#include "nbnxm/kernels/halo_mail.h"

namespace quadrille {

/// The clusters at one end of the pair halo's messages, rank after rank. Kernels fill in the places.
class HaloEnd {
public:
    explicit HaloEnd(Device& device) : clusters(device, 0), uses(device, 0) {}

    /// The routes count places.
    void layOut(std::vector<Route> routes);
    /// Keeps only the clusters that the outer list has. Waits for the device.
    void narrow();

    [[nodiscard]] int placeCount() const;
    [[nodiscard]] std::vector<Route> routes(int elementsPerPlace) const;
    /// The clusters that the inner list has. Waits for the device.
    [[nodiscard]] std::int64_t usedCount() const;

    Buffer<int> clusters, uses; ///< see kernels/halo_mail.h

private:
    std::vector<Route> routes_;
};

} // namespace quadrille

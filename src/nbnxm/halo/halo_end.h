#pragma once

#include "comm/device_exchange.h"
#include "nbnxm/kernels/halo_mail.h"

namespace quadrille {

/// The clusters at one end of the pair halo's messages, rank after rank.
class HaloEnd {
public:
    explicit HaloEnd(Device& device) : clusters(device, 0), uses(device, 0) {}

    /// Their uses are unknown until forces have been returned.
    void assign(ByRank<int> byRank)
    {
        byRank_ = std::move(byRank);
        const std::vector<int> all = joined(byRank_);
        count_ = all.size();
        // With as much to spare as the messages have.
        if (count_ > clusters.size()) {
            clusters.reset(count_ + count_ / 3);
            uses.reset(clusters.size());
        }
        clusters.write(all);
    }

    /// Keeps only the clusters that the outer list has. Waits for the device.
    void narrow()
    {
        std::vector<int> found = uses.read(count_);
        ByRank<int> kept;
        auto use = found.begin();
        for (const auto& [rank, ofRank] : byRank_)
            for (const int cluster : ofRank)
                if (*use++ != inNoList) kept[rank].push_back(cluster);
        assign(std::move(kept));
        std::erase(found, inNoList);
        uses.write(found);
    }

    [[nodiscard]] std::vector<Route> routes(int clusterSize) const { return routesOf(byRank_, clusterSize); }
    /// The clusters that the inner list has. Waits for the device.
    [[nodiscard]] std::int64_t usedCount() const
    {
        return std::ranges::count(uses.read(count_), inInnerList);
    }

    Buffer<int> clusters, uses; ///< see kernels/halo_mail.h

private:
    ByRank<int> byRank_;
    size_t count_ = 0;
};

} // namespace quadrille

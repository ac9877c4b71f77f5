#include "comm/pooled_sums.h"

namespace quadrille {

PooledSums::PooledSums(Device& device, const Communicator& ranks, int bundleCount, int stripeCount)
    : shape_{bundleCount * slotsInBundle, stripeCount}, rankCount_(ranks.size()),
      own_(device, size_t{1} * stripeCount * shape_.slotCount)
{
    if (!ranks.isAlone()) others_.emplace(device, ranks, shape_.slotCount);
}

PooledSums::Others::Others(Device& device, const Communicator& ranks, size_t slotCount)
    : program(device, "comm/kernels/pooled_sums.h"), exchange(device, ranks, sizeof(Int64)),
      arrived(device, ranks.size() * slotCount)
{
    std::vector<Route> routes(ranks.size());
    for (int rank = 0; rank < ranks.size(); ++rank)
        routes[rank] = {rank, slotCount};
    exchange.setRoutes(routes, routes);
}

void PooledSums::start()
{
    if (!others_) return;
    auto& [program, exchange, arrived] = *others_;
    program.launch(NAMED(sendToPool), shape_.slotCount / slotsInBundle, shape_, rankCount_, own_,
                   exchange.routing(), exchange.mail());
    exchange.start();
}

void PooledSums::finish()
{
    if (!others_) return;
    others_->exchange.finish();
    others_->exchange.emptyInto(others_->arrived);
}

} // namespace quadrille

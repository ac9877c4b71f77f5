#include "comm/device_exchange.h"

#include "comm/transport.h"
#include "gpu_utils/timeline.h"

namespace quadrille {
namespace {

size_t elementsIn(std::span<const Route> routes)
{
    size_t count = 0;
    for (const Route& route : routes)
        count += route.count;
    return count;
}

} // namespace

DeviceExchange::DeviceExchange(Device& device, Communicator ranks) : device_(device), ranks_(std::move(ranks))
{
}

DeviceExchange::~DeviceExchange() = default;
DeviceExchange::DeviceExchange(DeviceExchange&& other) noexcept = default;

void DeviceExchange::setRoutes(std::vector<Route> sends, std::vector<Route> receives)
{
    const auto sortOut = [&](std::vector<Route>& all, std::vector<Route>& others, std::vector<Route>& own) {
        others.clear();
        own.clear();
        for (const Route& route : all)
            if (route.count > 0) (route.rank == ranks_.rank() ? own : others).push_back(route);
    };
    sortOut(sends, sends_, ownSends_);
    sortOut(receives, receives_, ownReceives_);
    assert(ownSends_.size() == ownReceives_.size());
}

void DeviceExchange::startBytes(void* from, void* to, size_t elementBytes)
{
    from_ = from;
    to_ = to;
    elementBytes_ = elementBytes;
    for (size_t n = 0; n < ownSends_.size(); ++n)
        device_.copyPart(to, ownReceives_[n].begin * elementBytes, from, ownSends_[n].begin * elementBytes,
                         ownSends_[n].count * elementBytes);
    if (sends_.empty() && receives_.empty()) return;

    Transport& transport = ranks_.transport();
    const Backend backend = device_.traits().backend;
    const size_t bytes = (elementsIn(sends_) + elementsIn(receives_)) * elementBytes;
    isStaged_ = backend == Backend::OpenCL || (backend == Backend::Cuda && !transport.takesCudaMemory);
    (isStaged_ ? transport.stagedBytes : transport.directBytes) += static_cast<std::int64_t>(bytes);
    if (backend == Backend::Host) return post();

    if (isStaged_) {
        if (bytes > pinnedBytes_) {
            pinnedBytes_ = bytes + bytes / 4;
            pinned_ = device_.allocatePinned(pinnedBytes_);
        }
        std::byte* place = pinned_.get();
        for (const Route& route : sends_) {
            device_.startRead(place, from, route.begin * elementBytes, route.count * elementBytes);
            place += route.count * elementBytes;
        }
    }
    device_.mark();
}

void DeviceExchange::post()
{
    std::byte* pinned = pinned_.get();
    const auto messagesOf = [&](std::span<const Route> routes, void* memory) {
        std::vector<Message> messages;
        for (const Route& route : routes) {
            const size_t size = route.count * elementBytes_;
            std::byte* bytes = isStaged_ ? std::exchange(pinned, pinned + size)
                                         : static_cast<std::byte*>(memory) + route.begin * elementBytes_;
            messages.push_back({route.rank, bytes, size});
        }
        return messages;
    };
    const std::vector<Message> sends = messagesOf(sends_, from_), receives = messagesOf(receives_, to_);
    inFlight_ = ranks_.transport().post(sends, receives);
}

void DeviceExchange::finish()
{
    if (sends_.empty() && receives_.empty()) return;
    const Phase phase(device_, "halo");
    if (!inFlight_) {
        device_.waitForMark();
        post();
    }
    std::exchange(inFlight_, nullptr)->wait();
    if (!isStaged_) return;

    const std::byte* place = pinned_.get() + elementsIn(sends_) * elementBytes_;
    for (const Route& route : receives_) {
        device_.startWrite(to_, route.begin * elementBytes_, place, route.count * elementBytes_);
        place += route.count * elementBytes_;
    }
}

ExchangedBytes exchangedBytes(const Communicator& ranks)
{
    if (ranks.isAlone()) return {};
    return {ranks.transport().directBytes, ranks.transport().stagedBytes};
}

} // namespace quadrille

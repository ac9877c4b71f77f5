#include "comm/peers.h"

#include "comm/kernels/meeting.h"
#include "core/errors.h"

namespace quadrille {
namespace {

/// A link's flags have a cache line to themselves.
constexpr size_t lineBytes = 128;

/// The driver's sentence as a remark.
std::string_view remarkOf(const DeviceError& error)
{
    const std::string_view sentence = error.what();
    return sentence.substr(0, sentence.rfind('.'));
}

} // namespace

Peers::Peers(Device& device, const Communicator& ranks, Communicator node,
             std::unique_ptr<MemorySharing> sharing, double patience)
    : device_(device), node_(std::move(node)), sharing_(std::move(sharing)), patience_(patience),
      links_(device, node_.size()), noStatus_(device, 1), absentee_(device.allocatePinned(sizeof(int)))
{
    assert(node_.size() <= mostPeers);
    const Member own{ranks.rank(), ranks.rankInJob()};
    members_ = node_.allGather(std::span(&own, 1));
    *reinterpret_cast<volatile int*>(absentee_.get()) = -1;
    device_.checkAfterWaits([this] { checkPresence(); });
}

Peers::~Peers()
{
    device_.checkAfterWaits({});
}

std::string Peers::connect()
{
    const int own = node_.rank();
    std::string obstacle;
    try {
        flags_ = claim(lineBytes * members_.size());
        device_.zero(addressOf(own, *flags_), flags_->bytes);
        device_.wait();
    } catch (const DeviceError& error) {
        obstacle =
            fmt::format("rank {} can't share its GPU's memory: {}", node_.rankInJob(), remarkOf(error));
    }
    if (obstacle = node_.firstText(obstacle); !obstacle.empty()) return obstacle;

    std::vector<PeerLink> links;
    const auto flagsAt = [&](int peer, const PeerPlace& place, int writer) {
        return reinterpret_cast<Int64*>(addressOf(peer, place) + lineBytes * writer);
    };
    for (const PeerPlace& place : node_.allGather(std::span(flags_.get(), 1))) {
        const auto peer = static_cast<int>(links.size());
        try {
            links.push_back({flagsAt(peer, place, own), flagsAt(own, *flags_, peer), 0});
        } catch (const DeviceError& error) {
            obstacle = fmt::format("rank {} can't open the GPU memory of rank {}: {}", node_.rankInJob(),
                                   members_[peer].rankInJob, remarkOf(error));
            break;
        }
    }
    if (obstacle = node_.firstText(obstacle); !obstacle.empty()) return obstacle;
    links_.write(links);
    program_.emplace(device_, "comm/kernels/meeting.h", Defines{},
                     ItemSharing{.fewestShared = mostPeers + 1});
    return "";
}

std::optional<int> Peers::numberOf(int rank) const
{
    const auto found = std::ranges::find(members_, rank, &Member::rank);
    return found != members_.end() ? std::optional<int>(found - members_.begin()) : std::nullopt;
}

/// Every peer has to open each allocation, which is slow, so they are few and are never freed.
std::shared_ptr<const PeerPlace> Peers::claim(size_t bytes)
{
    constexpr size_t alignment = 256, leastAllocation = size_t{32} << 20;
    bytes = (bytes / alignment + 1) * alignment;
    PeerPlace place;
    if (const auto spare = pool_.lower_bound(bytes); spare != pool_.end() && spare->first <= 2 * bytes) {
        place = pool_.extract(spare).mapped();
    } else {
        if (bytes > unused_.bytes) {
            const size_t size = std::max(bytes, leastAllocation);
            const auto [address, handle] = sharing_->allocate(size);
            addresses_[{node_.rank(), handle}] = address;
            unused_ = {handle, 0, size};
        }
        place = {unused_.allocation, unused_.offset, bytes};
        unused_.offset += bytes;
        unused_.bytes -= bytes;
    }
    return {new PeerPlace(place), [this](const PeerPlace* returned) {
                const std::unique_ptr<const PeerPlace> owner(returned);
                pool_.emplace(returned->bytes, *returned);
            }};
}

std::byte* Peers::addressOf(int peer, const PeerPlace& place)
{
    const std::pair key{peer, place.allocation};
    if (!addresses_.contains(key)) addresses_.emplace(key, sharing_->open(place.allocation));
    return addresses_.at(key) + place.offset;
}

void Peers::meet(Buffer<Routing>& routing, Buffer<Status>* status, int sharedFaults)
{
    // A kernel's patience must not be spent on a host that is busy, as with writing a file.
    if (!device_.isInReplay()) node_.barrier();
    // A GPU may run the kernels of two streams one after the other. Two ranks that then took two meetings in
    // opposite orders would wait for each other for ever.
    device_.inTurn([&] {
        program_->launch(NAMED(meetPeers), node_.size(), node_.rank(), sharedFaults,
                         static_cast<Int64>(1e9 * patience_), links_, routing,
                         status != nullptr ? *status : noStatus_, absentee_.get());
    });
    checkPresence();
}

void Peers::checkPresence() const
{
    if (const int peer = *reinterpret_cast<volatile int*>(absentee_.get()); peer >= 0)
        throw DeviceError("Rank {} has stalled or died: a kernel of rank {} has waited {:g} s for it.",
                          members_[peer].rankInJob, node_.rankInJob(), patience_);
}

std::int64_t Peers::exchangedBytes() const
{
    return links_.read()[node_.rank()].count;
}

} // namespace quadrille

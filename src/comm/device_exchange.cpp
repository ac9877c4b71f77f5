#include "comm/device_exchange.h"

#include "comm/kernels/plain_mail.h"
#include "comm/peers.h"
#include "comm/transport.h"
#include "core/errors.h"
#include "gpu_utils/timeline.h"

namespace quadrille {
namespace {

std::shared_ptr<Peers> peersOn(const Device& device, const Communicator& ranks)
{
    std::shared_ptr<Peers> peers = ranks.isAlone() ? nullptr : ranks.transport().peers.lock();
    return peers && &peers->device() == &device ? peers : nullptr;
}

bool isStagedOn(const Device& device, const Communicator& ranks)
{
    const Backend backend = device.traits().backend;
    return !ranks.isAlone() &&
           (backend == Backend::OpenCL || (backend == Backend::Cuda && !ranks.transport().takesCudaMemory));
}

std::vector<Route> withoutEmpty(std::span<const Route> routes)
{
    std::vector<Route> kept;
    std::ranges::copy_if(routes, std::back_inserter(kept), [](Route route) { return route.count > 0; });
    return kept;
}

/// Returns whether it had to. That is dear on a GPU, whose graphs are then recorded anew.
bool grow(size_t& room, size_t needed, const Device& device)
{
    constexpr size_t alignment = 256;
    if (needed <= room) return false;
    const size_t spare = needed / (device.traits().backend == Backend::Host ? 32 : 4);
    room = ((needed + spare) / alignment + 1) * alignment;
    return true;
}

/// Where a route's first element goes.
struct Address {
    PeerPlace mail;                ///< if it is a peer's
    std::array<size_t, 2> offsets; ///< by turn
};

constexpr int wordsPerItem = 4;

} // namespace

DeviceExchange::DeviceExchange(Device& device, Communicator ranks, size_t elementBytes)
    : device_(device), ranks_(std::move(ranks)), peers_(peersOn(device, ranks_)), elementBytes_(elementBytes),
      isStaged_(isStagedOn(device, ranks_))
{
    assert(elementBytes % sizeof(UInt) == 0);
}

DeviceExchange::~DeviceExchange() = default;

std::optional<int> DeviceExchange::peerOf(int rank) const
{
    return peers_ && rank != ranks_.rank() ? peers_->numberOf(rank) : std::nullopt;
}

void DeviceExchange::makeRoom(std::span<const Route> sends, std::span<const Route> receives)
{
    size_t sendCount = 0, postedCount = 0, receiveCount = 0;
    for (const auto [rank, count] : sends) {
        sendCount += count;
        postedCount += takesMpi(rank) ? count : 0;
    }
    for (const Route& route : receives)
        receiveCount += route.count;
    if (std::max(sendCount, receiveCount) * elementBytes_ / sizeof(UInt) > 1 << 30)
        throw UnsupportedError("A rank has to exchange more than 4 GB at once. Use more ranks.");

    const bool sendsMore = grow(sendRoom_, sendCount, device_),
               receivesMore = grow(receiveRoom_, receiveCount, device_),
               postsMore = grow(outboxBytes_, postedCount * elementBytes_, device_);
    const size_t headCount = 1 + (sends.size() * sizeof(Leg) + sizeof(Routing) - 1) / sizeof(Routing);
    if (sendsMore || receivesMore || postsMore || headCount > routing_.size()) routing_.reset(2 * headCount);
    if (!receivesMore && !postsMore) return;

    inboxBytes_ = receiveRoom_ * elementBytes_;
    if (peers_) {
        sharedMail_ = peers_->claim(outboxAt() + outboxBytes_);
        mail_ = peers_->addressOf(peers_->node().rank(), *sharedMail_);
    } else {
        privateMail_.reset(outboxAt() + outboxBytes_);
        mail_ = privateMail_.handle();
    }
    if (isStaged_ && exchangesNeedHost(device_, ranks_))
        pinned_ = device_.allocatePinned(outboxBytes_ + inboxBytes_);
}

void DeviceExchange::findLegs(std::span<const Route> sends, std::span<const Route> receives)
{
    std::vector<Address> here(receives.size()), there(sends.size());
    std::vector<Message> told, heard;
    std::vector<Address> own;
    const auto message = [](int rank, Address& address) {
        return Message{rank, reinterpret_cast<std::byte*>(&address), sizeof address};
    };
    received_.clear();
    for (size_t n = 0, begin = 0; n < receives.size(); begin += receives[n++].count * elementBytes_) {
        const auto [rank, count] = receives[n];
        here[n] = {sharedMail_ ? *sharedMail_ : PeerPlace(), {inboxAt(0) + begin, inboxAt(1) + begin}};
        if (takesMpi(rank)) received_.push_back({rank, begin, count * elementBytes_});
        if (peerOf(rank)) told.push_back(message(rank, here[n]));
        if (rank == ranks_.rank()) own.push_back(here[n]);
    }
    sent_.clear();
    for (size_t n = 0, begin = 0, ownCount = 0; n < sends.size(); ++n) {
        const auto [rank, count] = sends[n];
        if (peerOf(rank)) heard.push_back(message(rank, there[n]));
        if (rank == ranks_.rank()) there[n] = own.at(ownCount++);
        if (!takesMpi(rank)) continue;
        there[n].offsets.fill(outboxAt() + begin);
        begin += sent_.emplace_back(Parcel{rank, begin, count * elementBytes_}).size;
    }
    if (peers_) {
        device_.wait(); // A peer may write to the inbox as soon as it hears of it.
        ranks_.transport().post(told, heard)->wait();
    }

    legs_.clear();
    for (size_t n = 0, begin = 0; n < sends.size(); begin += sends[n++].count) {
        const std::optional<int> peer = peerOf(sends[n].rank);
        const void* mail = peer ? peers_->addressOf(*peer, there[n].mail) : mail_;
        const size_t shift =
            std::bit_cast<size_t>(mail) - std::bit_cast<size_t>(mail_) - begin * elementBytes_;
        const auto [even, odd] = there[n].offsets;
        legs_.push_back({{static_cast<Int64>(shift + even), static_cast<Int64>(shift + odd)},
                         static_cast<Int64>(begin + sends[n].count)});
    }
}

void DeviceExchange::setRoutes(std::span<const Route> allSends, std::span<const Route> allReceives)
{
    const std::vector<Route> sends = withoutEmpty(allSends), receives = withoutEmpty(allReceives);
    makeRoom(sends, receives);
    findLegs(sends, receives);

    Routing head{.inboxes{0, static_cast<Int64>(inboxAt(1))},
                 .partners = sharedFaults_ != 0 ? -1 : 0,
                 .legCount = static_cast<int>(legs_.size())};
    for (const auto& [routes, total] : {std::pair{&sends, &head.sendCount}, {&receives, &head.receiveCount}})
        for (const auto [rank, count] : *routes) {
            *total += static_cast<int>(count);
            const std::optional<int> peer = peerOf(rank);
            if (!peer) continue;
            head.partners |= static_cast<Int64>(std::uint64_t{1} << *peer);
            head.peerBytes += static_cast<Int64>(count * elementBytes_);
        }

    std::vector<Routing> table(routing_.size(), head);
    std::ranges::copy(std::as_bytes(std::span(legs_)), reinterpret_cast<std::byte*>(table.data() + 1));
    routing_.write(table);
    receivedBytes_ = head.receiveCount * elementBytes_;
    turn_ = 0;
}

void DeviceExchange::start()
{
    if (sent_.empty() && received_.empty()) return;
    turn_ ^= 1;
    Transport& transport = ranks_.transport();
    for (const std::vector<Parcel>* parcels : {&sent_, &received_})
        for (const Parcel& parcel : *parcels)
            (isStaged_ ? transport.stagedBytes : transport.directBytes) += static_cast<Int64>(parcel.size);
    if (device_.traits().backend == Backend::Host) return post();
    if (isStaged_ && !sent_.empty())
        device_.startRead(pinned_.get(), mail_, outboxAt(), sent_.back().begin + sent_.back().size);
    device_.mark();
}

void DeviceExchange::post()
{
    const auto messagesOf = [](std::span<const Parcel> parcels, std::byte* box) {
        std::vector<Message> messages;
        for (const auto [rank, begin, size] : parcels)
            messages.push_back({rank, box + begin, size});
        return messages;
    };
    auto* const mail = static_cast<std::byte*>(mail_);
    inFlight_ = ranks_.transport().post(
        messagesOf(sent_, isStaged_ ? pinned_.get() : mail + outboxAt()),
        messagesOf(received_, isStaged_ ? pinned_.get() + outboxBytes_ : mail + inboxAt(turn_)));
}

void DeviceExchange::finish(Buffer<Status>* status)
{
    if (peers_) peers_->meet(routing_, status, sharedFaults_);
    if (sent_.empty() && received_.empty()) return;
    const Phase phase(device_, "halo");
    if (!inFlight_) {
        device_.waitForMark();
        post();
    }
    std::exchange(inFlight_, nullptr)->wait();
    if (!isStaged_) return;
    for (const auto [rank, begin, size] : received_)
        device_.startWrite(mail_, inboxAt(turn_) + begin, pinned_.get() + outboxBytes_ + begin, size);
}

void DeviceExchange::fill(const void* values)
{
    if (!peers_) {
        for (size_t begin = 0; const Leg& leg : legs_) {
            const size_t end = leg.end * elementBytes_;
            device_.copyPart(mail_, leg.offsets[0] + begin, values, begin, end - begin);
            begin = end;
        }
        return;
    }
    const auto width = static_cast<int>(elementBytes_ / sizeof(UInt));
    const int itemCount = sendRoom() / wordsPerItem * width;
    program_.launch(NAMED(fillMail), itemCount, itemCount, width, values, routing_, mail_);
}

void DeviceExchange::empty(void* values)
{
    if (!peers_) {
        if (receivedBytes_ > 0) device_.copy(values, mail_, receivedBytes_);
        return;
    }
    const auto width = static_cast<int>(elementBytes_ / sizeof(UInt));
    const int itemCount = receiveRoom() / wordsPerItem * width;
    program_.launch(NAMED(emptyMail), itemCount, itemCount, width, routing_, mail_, values);
}

bool exchangesNeedHost(const Device& device, const Communicator& ranks)
{
    const std::shared_ptr<Peers> peers = peersOn(device, ranks);
    return (peers ? peers->node().size() : 1) < ranks.size();
}

ExchangedBytes exchangedBytes(const Communicator& ranks)
{
    if (ranks.isAlone()) return {};
    const Transport& transport = ranks.transport();
    const std::shared_ptr<Peers> peers = transport.peers.lock();
    return {transport.directBytes, transport.stagedBytes, peers ? peers->exchangedBytes() : 0};
}

} // namespace quadrille

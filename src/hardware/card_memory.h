#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

namespace quadrille {

/// Lets the simulations of a process onto a GPU as far as its memory goes. They state their needs beforehand,
/// because one that merely tried might take the bytes that a running one needs for its lists to grow.
class CardMemory {
public:
    /// Other ranks have a right to the rest.
    explicit CardMemory(double share = 1) : share_(share) {}

    /// Waits until there is room, or until no other claim is left, and calls `beforeWaiting` if that is not
    /// so at once. The claim lasts as long as the result. Only the first caller's `freeBytes` count.
    [[nodiscard]] std::shared_ptr<void> claim(size_t bytes, size_t freeBytes,
                                              const std::function<void()>& beforeWaiting)
    {
        std::unique_lock lock(mutex_);
        if (!room_) room_ = static_cast<size_t>(share_ * static_cast<double>(freeBytes));
        const auto fits = [&] { return claimed_ == 0 || claimed_ + bytes <= room_; };
        if (!fits()) beforeWaiting();
        freed_.wait(lock, fits);
        claimed_ += bytes;
        return {this, [bytes](CardMemory* card) { card->giveBack(bytes); }};
    }

private:
    void giveBack(size_t bytes)
    {
        const std::scoped_lock lock(mutex_);
        claimed_ -= bytes;
        freed_.notify_all();
    }

    double share_;
    std::optional<size_t> room_;
    size_t claimed_ = 0;
    std::mutex mutex_;
    std::condition_variable freed_;
};

} // namespace quadrille

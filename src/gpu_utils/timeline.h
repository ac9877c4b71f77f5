// When the host's phases and a device's kernels ran.
#pragma once

#include "gpu_utils/device.h"

#include <array>
#include <chrono>
#include <optional>
#include <vector>

namespace quadrille {

/// Keeps the first so many events of a run.
class Timeline {
public:
    /// Since the timeline was made.
    using Time = std::chrono::nanoseconds;

    struct Event {
        std::string name;
        std::optional<Stream> stream; ///< of a kernel; a phase has none
        Time start, end;
    };

    explicit Timeline(std::int64_t capacity) : room_(capacity) {}

    [[nodiscard]] Time now() const { return std::chrono::steady_clock::now() - origin_; }

    /// Once it is, kernels are no longer added, and devices go back to their full speed.
    [[nodiscard]] bool isFull() const { return room_ <= 0; }

    /// A stream's kernels must come in the order in which they ran.
    void addKernel(std::string name, Stream stream, Time start, Time end);

    /// The events that have been added since the last call.
    [[nodiscard]] std::vector<Event> take();

private:
    friend class Phase;

    std::chrono::steady_clock::time_point origin_ = std::chrono::steady_clock::now();
    std::int64_t room_;
    std::vector<Event> events_;
    std::array<Time, streamCount> busyUntil_{};
};

/// The device's timeline, if it has one with room.
inline Timeline* openTimeline(const Device& device)
{
    return device.timeline() != nullptr && !device.timeline()->isFull() ? device.timeline() : nullptr;
}

/// Its lifetime is an NVTX range, for Nsight, and an event on the timeline if there is one.
class [[nodiscard]] Phase {
public:
    Phase(Timeline* timeline, const char* name);
    /// It also counts in the device's PhaseTimes.
    Phase(Device& device, const char* name);
    ~Phase();
    Phase(const Phase&) = delete;
    Phase& operator=(const Phase&) = delete;

private:
    Timeline* timeline_;
    const char* name_;
    Timeline::Time start_{};
    PhaseTimes* times_ = nullptr;
    PhaseTimes::Duration* outer_ = nullptr; ///< the time of the phase that this one interrupts
};

} // namespace quadrille

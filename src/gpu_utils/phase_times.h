#pragma once

#include <chrono>
#include <map>
#include <string_view>
#include <utility>

namespace quadrille {

/// The time that the host has spent in each Phase, less that in the phases within it. So no moment counts
/// twice, however the device's work overlaps.
class PhaseTimes {
public:
    using Duration = std::chrono::steady_clock::duration;
    /// The names are string literals.
    using ByName = std::map<std::string_view, Duration>;

    /// Counts the time from now on towards `phase`, or towards none if that is null. Returns the phase
    /// before.
    Duration* enter(Duration* phase) noexcept
    {
        const auto now = std::chrono::steady_clock::now();
        if (current_ != nullptr) *current_ += now - since_;
        since_ = now;
        return std::exchange(current_, phase);
    }

    /// The reference stays valid.
    Duration& operator[](std::string_view name) { return byName_[name]; }

    /// Up to the last change of phase.
    [[nodiscard]] const ByName& byName() const { return byName_; }

private:
    ByName byName_;
    Duration* current_ = nullptr;
    std::chrono::steady_clock::time_point since_;
};

} // namespace quadrille

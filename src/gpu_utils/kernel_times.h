#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace quadrille {

/// The launches of one kernel, and the time of those that were timed.
struct KernelTime {
    std::int64_t launches = 0, timedLaunches = 0;
    double timedSeconds = 0;

    [[nodiscard]] double seconds() const
    {
        return timedLaunches == 0
                   ? 0
                   : timedSeconds * static_cast<double>(launches) / static_cast<double>(timedLaunches);
    }
};

class KernelTimes {
public:
    using ByName = std::map<std::string, KernelTime, std::less<>>;

    /// The reference stays valid, through a reset too.
    KernelTime& operator[](std::string_view kernel)
    {
        const auto found = byName_.find(kernel);
        return found != byName_.end() ? found->second : byName_[std::string(kernel)];
    }

    [[nodiscard]] const ByName& byName() const { return byName_; }

    void reset()
    {
        for (auto& [name, time] : byName_)
            time = {};
    }

private:
    ByName byName_;
};

} // namespace quadrille

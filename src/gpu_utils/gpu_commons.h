#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>

namespace quadrille {

/// What the GPU devices of one process share, each from a thread of its own.
class GpuCommons {
public:
    /// What `make` has returned for this key. Only one thread calls it, and those that want the same wait.
    std::shared_ptr<void> once(const std::string& key, const std::function<std::shared_ptr<void>()>& make)
    {
        Entry& entry = entryOf(key);
        const std::scoped_lock lock(entry.mutex);
        if (!entry.value) entry.value = make();
        return *entry.value;
    }

    /// A device shares it while it records a graph: see Device::undisturbed.
    std::shared_mutex recording;

private:
    struct Entry {
        std::mutex mutex;
        std::optional<std::shared_ptr<void>> value;
    };

    Entry& entryOf(const std::string& key)
    {
        const std::scoped_lock lock(mutex_);
        return entries_[key];
    }

    std::mutex mutex_;
    std::map<std::string, Entry> entries_;
};

} // namespace quadrille

#include "comm/pulse.h"

#include "comm/transport.h"

#include <fmt/format.h>

#include <atomic>
#include <condition_variable>

namespace quadrille {

Pulse::Pulse(const Communicator& node, double patience, std::function<void(const std::string&)> onSilence)
{
    if (node.isAlone()) return;
    const int ownInJob = node.rankInJob();
    thread_ = std::jthread([counts = node.transport().shareWords(node.size()), own = node.rank(),
                            names = node.allGather(std::span(&ownInJob, 1)), patience,
                            onSilence = std::move(onSilence)](const std::stop_token& stop) {
        constexpr int beatsOfPatience = 50;
        constexpr std::int64_t hasLeft = -1;
        std::vector<std::int64_t> seen(counts.size());
        std::vector<int> silentBeats(counts.size());
        std::mutex mutex;
        std::unique_lock lock(mutex);
        for (std::int64_t beat = 1; !stop.stop_requested(); ++beat) {
            std::atomic_ref(counts[own]).store(beat);
            for (size_t rank = 0; rank < counts.size(); ++rank) {
                const std::int64_t count = std::atomic_ref(counts[rank]).load();
                const bool isSilent = std::exchange(seen[rank], count) == count && count != hasLeft;
                silentBeats[rank] = isSilent ? silentBeats[rank] + 1 : 0;
                // A launcher mostly ends the others when the first has spoken.
                if (silentBeats[rank] == beatsOfPatience + 2 * std::min(own, 8))
                    onSilence(
                        fmt::format("Rank {} has stalled or died: it has given no sign of life for {:g} s.",
                                    names[rank], patience));
            }
            std::condition_variable_any().wait_for(
                lock, stop, std::chrono::duration<double>(patience / beatsOfPatience), [] { return false; });
        }
        std::atomic_ref(counts[own]).store(hasLeft);
    });
}

} // namespace quadrille

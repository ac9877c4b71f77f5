#include "comm/pulse.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>

namespace quadrille {
namespace {

/// A count for each of the node's ranks, which they can all reach. Null if any of them can't.
std::shared_ptr<std::int64_t> shareCounts(const Communicator& node)
{
    const size_t bytes = node.size() * sizeof(std::int64_t);
    const std::string name = node.broadcast(fmt::format(
        "/quadrille-{}-{}", getpid(), std::chrono::steady_clock::now().time_since_epoch().count()));
    const int file = shm_open(name.c_str(), O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);
    void* memory = file >= 0 && posix_fallocate(file, 0, static_cast<off_t>(bytes)) == 0
                       ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    if (file >= 0) close(file);
    std::shared_ptr<std::int64_t> counts;
    if (memory != MAP_FAILED) {
        counts = {static_cast<std::int64_t*>(memory), [bytes](void* mapped) { munmap(mapped, bytes); }};
        std::atomic_ref(counts.get()[node.rank()]).store(1);
    }
    node.barrier();
    shm_unlink(name.c_str());
    // Ranks in containers may each have got a file of their own.
    const bool seesAll = counts && std::count(counts.get(), counts.get() + node.size(), 1) == node.size();
    return node.sumOf(seesAll ? 0 : 1) == 0 ? counts : nullptr;
}

} // namespace

Pulse::Pulse(const Communicator& node, double patience, std::function<void(const std::string&)> onSilence)
{
    const std::shared_ptr<std::int64_t> memory = node.isAlone() ? nullptr : shareCounts(node);
    if (!memory) return;
    const int ownInJob = node.rankInJob();
    thread_ = std::jthread([memory, counts = std::span(memory.get(), node.size()), own = node.rank(),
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

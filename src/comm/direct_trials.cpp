#include "comm/direct_trials.h"

#include "comm/transport.h"
#include "core/errors.h"
#include "gpu_utils/buffer.h"
#include "gpu_utils/cuda_sharing.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <numeric>

namespace quadrille {
namespace {

/// Smaller allocations share a block of the driver's with others.
constexpr size_t trialBytes = size_t{2} << 20;

/// The kernel answers with an error where the process itself would get a signal. The byte stays as it is.
bool hostCanWrite(void* address)
{
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) return false;
    const bool can = write(ends[1], address, 1) == 1 && read(ends[0], address, 1) == 1;
    for (const int end : ends)
        close(end);
    return can;
}

/// The driver reserves a GPU buffer's addresses in the host's address space too, as pages that nobody may
/// touch. So a library that takes them for the host's crashes. While a decoy lives, they are ordinary pages
/// of zeros: such a library then copies those instead, and the GPU's memory shows that nothing came.
class Decoy {
public:
    Decoy(void* memory, size_t bytes)
        : memory_(memory), bytes_(bytes),
          isLaid_(!hostCanWrite(memory) && mprotect(memory, bytes, PROT_READ | PROT_WRITE) == 0)
    {
    }
    ~Decoy()
    {
        if (isLaid_) mprotect(memory_, bytes_, PROT_NONE);
    }
    Decoy(const Decoy&) = delete;
    Decoy& operator=(const Decoy&) = delete;

    [[nodiscard]] bool protects() const
    {
        return hostCanWrite(memory_) && hostCanWrite(static_cast<std::byte*>(memory_) + bytes_ - 1);
    }

private:
    void* memory_;
    size_t bytes_;
    bool isLaid_;
};

/// Messages leave from its first half, and arrive in its second.
struct TrialMemory {
    Buffer<int> words;
    Decoy decoy{words.handle(), trialBytes};
};

/// Libraries send short, middling and long messages by different means.
constexpr std::array<size_t, 3> trialWordCounts{16, 4096, 131'072};

std::vector<int> trialWordsOf(int rank)
{
    std::vector<int> words(std::reduce(trialWordCounts.begin(), trialWordCounts.end()));
    std::iota(words.begin(), words.end(), rank + 1);
    return words;
}

std::vector<Message> trialMessages(int rank, int* words)
{
    std::vector<Message> messages;
    messages.reserve(trialWordCounts.size());
    for (const size_t count : trialWordCounts)
        messages.push_back(
            {rank, reinterpret_cast<std::byte*>(std::exchange(words, words + count)), count * sizeof(int)});
    return messages;
}

/// The driver's sentence as a remark, and the remedy.
std::string aboutSharing(const std::string& what, const DeviceError& error)
{
    const std::string_view sentence = error.what();
    return fmt::format("{}: {} (under Slurm, give --gpus-per-node rather than --gpus-per-task)", what,
                       sentence.substr(0, sentence.rfind('.')));
}

} // namespace

std::string tryOpeningCards(Device& device, const Communicator& ranks)
{
    struct Offer {
        int rank;
        MemoryHandle handle;
    };
    const Communicator node = ranks.onThisNode();
    const Buffer<std::byte> memory(device, trialBytes);
    Offer own{ranks.rankInJob(), {}};
    std::string obstacle;
    try {
        if (!node.isAlone()) own.handle = shareCudaMemory(device, memory.handle());
    } catch (const DeviceError& error) {
        obstacle = aboutSharing(fmt::format("rank {} can't share its GPU's memory", own.rank), error);
    }
    if (obstacle = ranks.firstText(obstacle); !obstacle.empty()) return obstacle;

    for (const Offer& offer : node.allGather(std::span<const Offer>(&own, 1))) {
        try {
            if (offer.rank != own.rank && obstacle.empty()) makeCudaSharing(device)->open(offer.handle);
        } catch (const DeviceError& error) {
            obstacle = aboutSharing(
                fmt::format("rank {} can't open the GPU memory of rank {}", own.rank, offer.rank), error);
        }
    }
    return ranks.firstText(obstacle); // which also keeps the memory until all its visitors have left
}

MessageTrial tryDirectMessages(Device& device, const Communicator& ranks)
{
    constexpr size_t wordCount = trialBytes / sizeof(int), half = wordCount / 2;
    std::unique_ptr<TrialMemory> memory(new TrialMemory{{device, wordCount}});
    memory->words.write(trialWordsOf(ranks.rank()));
    device.wait();
    if (ranks.sumOf(memory->decoy.protects() ? 0 : 1) > 0)
        return {false,
                "there is no safe way here to try whether the MPI library is CUDA-aware (if it is, set "
                "GMX_FORCE_GPU_AWARE_MPI)"};

    constexpr double patience = 10; // s
    const int next = (ranks.rank() + 1) % ranks.size(),
              last = (ranks.rank() + ranks.size() - 1) % ranks.size();
    int* const words = memory->words.handle();
    std::string failure =
        ranks.transport().attempt(trialMessages(next, words), trialMessages(last, words + half), patience);
    const bool areAllOver = ranks.sumOf(failure.empty() ? 0 : 1) == 0;
    if (areAllOver) {
        const std::vector<int> expected = trialWordsOf(last), found = memory->words.read();
        if (!std::equal(expected.begin(), expected.end(), found.begin() + half))
            failure = "what was sent did not reach the GPU";
    } else {
        std::ignore = memory.release(); // MPI may yet touch it
    }
    if (!failure.empty())
        failure = fmt::format("the MPI library failed a trial with GPU memory: on rank {}, {}",
                              ranks.rankInJob(), failure);
    return {true, ranks.firstText(failure)};
}

} // namespace quadrille

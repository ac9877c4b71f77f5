// Whether bytes get from one rank's device to another's, and how fast.
#include "core/stopwatch.h"
#include "diagnostics/acceptance/checks.h"

namespace quadrille::acceptance {
namespace {

using Word = std::uint32_t;

/// So many words follow a message in the inbox, and must be left alone.
constexpr size_t margin = 3;

/// Each rank sends to the next, and receives from the one before.
class Ring {
public:
    Ring(Device& device, const Communicator& ranks, size_t wordCount)
        : ranks_(ranks), wordCount_(wordCount), sent_(device, wordCount + margin),
          received_(device, sent_.size()), exchange_(device, ranks, sizeof(Word))
    {
        const Route own{ranks.rank(), margin};
        exchange_.setRoutes(std::array{Route{(ranks.rank() + 1) % ranks.size(), wordCount}, own},
                            std::array{Route{sender(), wordCount}, own});
    }

    /// The exchange must itself wait for the payload to reach the device.
    void passNewPayload()
    {
        ++round_;
        sent_.write(payloadOf(ranks_.rank()));
        pass();
    }

    /// The mean, since a rank that lags finds single messages waiting for it.
    double secondsPerPass(int count)
    {
        sent_.device().wait();
        ranks_.barrier(); // so that they start together
        const Stopwatch watch;
        for (int n = 0; n < count; ++n) {
            pass();
            sent_.device().wait();
        }
        return watch.seconds() / count;
    }

    /// A sentence; empty if the last payload came whole.
    [[nodiscard]] std::string damage() const
    {
        std::vector<Word> expected = payloadOf(sender());
        std::copy_n(payloadOf(ranks_.rank()).rbegin(), margin, expected.rbegin());
        const std::vector<Word> found = received_.read();
        const auto [wrong, right] = std::ranges::mismatch(found, expected);
        if (wrong == found.end()) return "";
        return fmt::format(
            "A message of {} bytes from rank {} came damaged: word {} is {:#010x}, not {:#010x}.",
            wordCount_ * sizeof(Word), sender(), wrong - found.begin(), *wrong, *right);
    }

private:
    void pass()
    {
        exchange_.fillFrom(sent_);
        exchange_.run();
        exchange_.emptyInto(received_);
    }

    [[nodiscard]] int sender() const { return (ranks_.rank() + ranks_.size() - 1) % ranks_.size(); }

    /// It tells a word from those of other places, ranks, rounds and sizes, and so shows stale data too.
    [[nodiscard]] std::vector<Word> payloadOf(int rank) const
    {
        constexpr Word goldenRatio = 0x9e3779b9; // odd, so that distinct words stay distinct
        const Word seed =
            goldenRatio * (goldenRatio * (goldenRatio * rank + round_) + static_cast<Word>(wordCount_));
        std::vector<Word> words(sent_.size());
        for (Word n = 0; n < words.size(); ++n)
            words[n] = goldenRatio * (seed + n);
        return words;
    }

    Communicator ranks_;
    size_t wordCount_;
    Buffer<Word> sent_, received_;
    DeviceExchange exchange_;
    Word round_ = 0;
};

} // namespace

Finding checkExchange(Device& device, const Communicator& ranks, const DevicePath& path)
{
    // MPI libraries change their protocol several times on the way from the least to the most.
    constexpr std::array<size_t, 6> wordCounts{1, 61, 1001, 16'411, 262'147, size_t{1} << 22};
    std::string damage;
    std::vector<double> seconds;
    for (const size_t wordCount : wordCounts) {
        Ring ring(device, ranks, wordCount);
        for (const bool isTimed : {false, false, true}) {
            ring.passNewPayload();
            if (isTimed) seconds.push_back(ring.secondsPerPass(wordCount == 1 ? 100 : 5));
            if (damage.empty()) damage = ring.damage();
        }
    }
    if (!damage.empty()) return Finding::of(Outcome::Fail, "{} It went {}.", damage, path.description);

    const double latency = 1e6 * seconds.front(),
                 bandwidth = 1e-9 * sizeof(Word) * wordCounts.back() / seconds.back();
    Finding finding =
        Finding::of(Outcome::Pass, "{:.1f} us, {:.3g} GB/s, {}.", latency, bandwidth, path.description);
    finding.measured = {{"latency_us", latency},
                        {"gigabytes_per_second", bandwidth},
                        {"direct", path.isDirect ? 1 : 0},
                        {"peer_memory", path.peers ? 1 : 0}};
    return finding;
}

} // namespace quadrille::acceptance

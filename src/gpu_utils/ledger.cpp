#include "gpu_utils/ledger.h"

#include "generated/gpu_utils_kernels.h"
#include "gpu_utils/kernels/ledger_layout.h"

namespace quadrille {

void LedgerSources::add(const void* owner, const void* handle, int itemCount, bool isTotals)
{
    const int wordCount =
        isTotals ? itemCount * static_cast<int>(sizeof(WideTotal) / sizeof(Int64)) : itemCount;
    sources_.push_back(
        {owner, handle, itemCount, isTotals, std::exchange(wordCount_, wordCount_ + wordCount), wordCount});
}

std::span<const Int64> Readings::wordsOf(const void* owner) const
{
    const auto source = std::ranges::find(sources_->sources_, owner, &LedgerSources::Source::owner);
    if (source == sources_->sources_.end())
        throw std::logic_error("A report reads what its ledger does not keep.");
    return row_.subspan(source->firstWord, source->wordCount);
}

TotalValues Readings::of(const Totals& totals, const Totals::Pooling& pool) const
{
    if (sources_ == nullptr) return totals.read(pool);
    const std::span words = wordsOf(&totals);
    return totals.valuesOf({words.begin(), words.end()}, pool);
}

/// The host waits at least every thousandth step anyway, and reads all the rows.
Ledger::Ledger(Device& device, LedgerSources sources, int interval)
    : program_(device, "gpu_utils/kernels/ledger.h"), sources_(std::move(sources)), interval_(interval),
      rowCount_(static_cast<int>(std::bit_ceil(std::min(1000U / interval + 2, 128U)))),
      rows_(device, size_t{1} * rowCount_ * sources_.wordCount_)
{
}

void Ledger::enter(Buffer<Status>& status, bool isReadAtOnce)
{
    for (size_t first = 0; first < sources_.sources_.size(); first += sourcesAtOnce) {
        LedgerEntry entry{.interval = interval_,
                          .rowCount = rowCount_,
                          .rowLength = sources_.wordCount_,
                          .raisesFault = !isReadAtOnce};
        std::array<const void*, sourcesAtOnce> from{};
        int groupCount = 0;
        for (size_t n = 0; n < from.size(); ++n) {
            const bool isUsed = first + n < sources_.sources_.size();
            const LedgerSources::Source& source = sources_.sources_[isUsed ? first + n : first];
            from[n] = source.handle;
            entry.itemCounts[n] = isUsed ? source.itemCount : 0;
            entry.groupEnds[n] = groupCount += (entry.itemCounts[n] + totalsPerLine - 1) / totalsPerLine;
            entry.firstWords[n] = source.firstWord;
            entry.totalsSet |= static_cast<int>(source.isTotals) << n;
        }
        program_.launchGroups(enterInLedger, groupCount, ledgerThreads, entry, from[0], from[1], from[2],
                              from[3], from[4], from[5], from[6], from[7], rows_, status);
    }
}

Readings Ledger::at(std::span<const Int64> rows, std::int64_t step) const
{
    const size_t length = sources_.wordCount_;
    return {sources_, rows.subspan(ledgerRow(step, interval_, rowCount_) * length, length)};
}

} // namespace quadrille

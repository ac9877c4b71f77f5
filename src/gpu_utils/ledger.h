// What the host reads of a step with energies, kept on the device for many such steps, so that it need not
// wait for each.
#pragma once

#include "gpu_utils/program.h"
#include "gpu_utils/totals.h"

#include <cstring>

namespace quadrille {

struct Status;

/// The small buffers and the totals that a report is made from. Their owners must outlive it.
class LedgerSources {
public:
    template <typename T>
    void add(const Buffer<T>& buffer)
    {
        static_assert(sizeof(T) % sizeof(Int64) == 0);
        add(&buffer, buffer.handle(), static_cast<int>(buffer.size() * sizeof(T) / sizeof(Int64)), false);
    }
    void add(const Totals& totals) { add(&totals, totals.buffer().handle(), totals.slotCount(), true); }

private:
    friend class Ledger;
    friend class Readings;

    struct Source {
        const void *owner, *handle;
        int itemCount;
        bool isTotals;
        int firstWord, wordCount;
    };

    void add(const void* owner, const void* handle, int itemCount, bool isTotals);

    std::vector<Source> sources_;
    int wordCount_ = 0;
};

/// What buffers held after one step. By default that is the last, and each is read from the device.
class Readings {
public:
    Readings() = default;
    Readings(const LedgerSources& sources, std::span<const Int64> row) : sources_(&sources), row_(row) {}

    template <typename T>
    [[nodiscard]] std::vector<T> of(const Buffer<T>& buffer) const
    {
        if (sources_ == nullptr) return buffer.read();
        std::vector<T> values(buffer.size());
        std::memcpy(static_cast<void*>(values.data()), wordsOf(&buffer).data(), values.size() * sizeof(T));
        return values;
    }
    [[nodiscard]] TotalValues of(const Totals& totals, const Totals::Pooling& pool) const;

private:
    [[nodiscard]] std::span<const Int64> wordsOf(const void* owner) const;

    const LedgerSources* sources_ = nullptr;
    std::span<const Int64> row_;
};

/// For GPUs only. It is a ring of rows, one for each `interval` steps.
class Ledger {
public:
    Ledger(Device& device, LedgerSources sources, int interval);

    /// The most steps that may be entered between two fetches.
    [[nodiscard]] int capacity() const { return rowCount_; }

    /// At the end of a step. It may be replayed. If the host will not look at once, a total that has
    /// overflowed is a fault.
    void enter(Buffer<Status>& status, bool isReadAtOnce);

    /// Waits for the device.
    [[nodiscard]] std::vector<Int64> fetch() const { return rows_.read(); }
    /// Of a step that was entered before those rows were fetched.
    [[nodiscard]] Readings at(std::span<const Int64> rows, std::int64_t step) const;

private:
    Program program_;
    LedgerSources sources_;
    int interval_, rowCount_;
    Buffer<Int64> rows_;
};

} // namespace quadrille

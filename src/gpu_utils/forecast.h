#pragma once

#include "gpu_utils/buffer.h"
#include "gpu_utils/kernels/forecast.h"

namespace quadrille {

/// What the host works out ahead of time for something that acts at regular steps: noise, and annealed
/// temperatures. Kernels look up their step's row, so their arguments don't change, and nobody waits.
template <typename Entry>
class Forecast {
public:
    /// It acts `delay` steps after each multiple of `interval`. A row has `width` entries.
    Forecast(Device& device, int interval, int delay, int width)
        : interval_(interval), delay_(delay), width_(width),
          ring_(device, static_cast<size_t>(forecastRows) * width)
    {
    }

    [[nodiscard]] bool actsAt(std::int64_t step) const { return (step - delay_) % interval_ == 0; }
    [[nodiscard]] const Buffer<Entry>& ring() const { return ring_; }

    /// Readies `entryAt(step, column)` for the steps from `first` up to `end`. They are at most
    /// `forecastRows`, and may lie before those of the last call.
    template <typename Function>
    void prepare(std::int64_t first, std::int64_t end, const Function& entryAt)
    {
        assert(end - first <= forecastRows);
        if (first >= preparedFrom_ && end <= preparedUntil_) return;
        std::int64_t step = first + ((delay_ - first) % interval_ + interval_) % interval_;
        std::vector<Entry> entries(ring_.size());
        for (int n = 0; n < forecastRows; ++n, step += interval_)
            for (int column = 0; column < width_; ++column)
                entries[forecastRow(step, interval_) * width_ + column] = entryAt(step, column);
        ring_.write(entries);
        preparedFrom_ = first;
        preparedUntil_ = step;
    }

    /// Before steps whose entries are no longer those that were prepared.
    void forget() { preparedUntil_ = preparedFrom_; }

private:
    int interval_, delay_, width_;
    Buffer<Entry> ring_;
    std::int64_t preparedFrom_ = 0, preparedUntil_ = 0; ///< steps
};

} // namespace quadrille

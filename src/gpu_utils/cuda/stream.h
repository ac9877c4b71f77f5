#pragma once

#include "gpu_utils/cuda/driver.h"
#include "gpu_utils/gpus.h"
#include "gpu_utils/timeline.h"

namespace quadrille {

/// A card's primary context and its streams, with the events that order them and time their kernels.
class CudaStream {
public:
    /// Calls act on the stream that `current` names. Throws DeviceUnavailableError if the card is held or
    /// prohibited.
    CudaStream(const CudaDriver& driver, int ordinal, bool sleepsInWaits, const Stream& current);

    /// It lasts as long as any copy of this.
    [[nodiscard]] const std::shared_ptr<CUctx_st>& context() const { return context_; }

    /// Makes the context current, as the thread may be new or may have used another card.
    CUstream enter() const;

    /// The next `finish` adds the time between these two to `time`, unless that is null, and to its timeline.
    /// `name` must last until then.
    void startTiming();
    void stopTiming(KernelTime* time, const char* name);
    [[nodiscard]] size_t pendingTimings() const { return pendingCount_; }

    /// See Device::keepToCores. It replaces the streams.
    int keepToCores(double first, double share);

    void order(Stream earlier, Stream later);
    void inTurn(const std::function<void()>& work);
    void mark();
    void waitForMark();

    /// Waits for all the streams. The second reports nothing: a fault is sticky, so a later call does.
    void finish(Timeline* timeline);
    void drain() const noexcept;

    /// Whatever `work` gives to the stream, as a graph. None of it is run.
    [[nodiscard]] CudaOwned<CUgraphExec> record(const std::function<void()>& work);

    /// Within that: records `work` as a branch. `decide` gives the kernel that sets its condition.
    void recordBranch(const std::function<void(std::uint64_t condition)>& decide,
                      const std::function<void()>& work);

    /// See Device::onForeignStream.
    void lend(CUstream foreign, const std::function<void()>& work);

private:
    struct Timing {
        CudaOwned<CUevent> start, stop;
        KernelTime* time = nullptr;
        const char* name = nullptr;
        Stream stream = Stream::Main;
    };

    struct Lane {
        CudaOwned<CUstream> stream;
        CudaOwned<CUevent> handover, turn, mark;
    };

    [[nodiscard]] const Lane& lane(Stream stream) const { return lanes_[static_cast<int>(stream)]; }
    /// `create` takes the priority.
    [[nodiscard]] std::vector<Lane> makeLanes(const std::function<CUstream(int)>& create) const;
    [[nodiscard]] CUstream handleOf(Stream stream) const;
    [[nodiscard]] CUstream current() const { return handleOf(current_); }
    [[nodiscard]] CudaOwned<CUevent> makeEvent(unsigned flags = CU_EVENT_DEFAULT) const;
    [[nodiscard]] std::chrono::duration<double> timeBetween(const CudaOwned<CUevent>& earlier,
                                                            const CudaOwned<CUevent>& later) const;
    void trace(std::span<const Timing> timings, Timeline& timeline) const;

    const CudaDriver& driver_;
    std::shared_ptr<CUctx_st> context_;
    std::shared_ptr<void> greenContext_; ///< of the streams, if they keep to some of the cores
    const Stream& current_;
    std::vector<Lane> lanes_;     ///< by Stream
    std::vector<Timing> timings_; ///< the pending ones, then spare ones
    size_t pendingCount_ = 0;
    std::optional<Stream> lastTurn_;            ///< within the graph that is being recorded, if one is
    std::optional<CUstream> standIn_;           ///< for the main stream
    CudaOwned<CUevent> loan_{nullptr, nullptr}; ///< the end of the last `lend`
    mutable bool mainIsAhead_ = true;           ///< it may have had work since then
};

} // namespace quadrille

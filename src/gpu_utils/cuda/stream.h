#pragma once

#include "gpu_utils/cuda/driver.h"
#include "gpu_utils/gpus.h"

namespace quadrille {

/// A card's primary context and one stream in it, with the events that time its kernels.
class CudaStream {
public:
    /// Throws DeviceUnavailableError if the card is held or prohibited.
    CudaStream(const CudaDriver& driver, int ordinal);

    /// Makes the context current, as the thread may be new or may have used another card.
    CUstream enter() const;

    /// Adds the time between these two to `time`, at the next `finish`.
    void startTiming();
    void stopTiming(KernelTime& time);
    [[nodiscard]] size_t pendingTimings() const { return pendingCount_; }

    void finish();

    /// Whatever `work` gives to the stream, as a graph. None of it is run.
    [[nodiscard]] CudaOwned<CUgraphExec> record(const std::function<void()>& work) const;

private:
    struct Timing {
        CudaOwned<CUevent> start, stop;
        KernelTime* time = nullptr;
    };

    [[nodiscard]] CudaOwned<CUevent> makeEvent() const;

    const CudaDriver& driver_;
    std::unique_ptr<CUctx_st, std::function<void(CUcontext)>> context_;
    CudaOwned<CUstream> stream_{nullptr, nullptr};
    std::vector<Timing> timings_; ///< the pending ones, then spare ones
    size_t pendingCount_ = 0;
};

} // namespace quadrille

#include "gpu_utils/timeline.h"

#ifdef QUADRILLE_HAS_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

#include <algorithm>
#include <utility>

namespace quadrille {

void Timeline::addKernel(std::string name, Stream stream, Time start, Time end)
{
    if (isFull()) return;
    --room_;
    // A GPU's clock is set against the host's afresh at each wait, to within microseconds. Viewers drop an
    // event that this has made overlap the one before it.
    Time& busyUntil = busyUntil_[static_cast<int>(stream)];
    const Time duration = std::max(end - start, Time::zero());
    start = std::max(start, busyUntil);
    busyUntil = start + duration;
    events_.push_back({std::move(name), stream, start, busyUntil});
}

std::vector<Timeline::Event> Timeline::take()
{
    return std::exchange(events_, {});
}

Phase::Phase(Timeline* timeline, const char* name)
    : timeline_(timeline != nullptr && !timeline->isFull() ? timeline : nullptr), name_(name)
{
#ifdef QUADRILLE_HAS_CUDA
    nvtxRangePushA(name);
#endif
    if (timeline_ == nullptr) return;
    // Its place is booked now, so that a phase is kept if anything within it is.
    --timeline_->room_;
    start_ = timeline_->now();
}

Phase::Phase(Device& device, const char* name) : Phase(device.timeline(), name)
{
    PhaseTimes& times = device.phaseTimes();
    outer_ = times.enter(&times[name]);
    times_ = &times;
}

Phase::~Phase()
{
    if (times_ != nullptr) times_->enter(outer_);
    if (timeline_ != nullptr) timeline_->events_.push_back({name_, std::nullopt, start_, timeline_->now()});
#ifdef QUADRILLE_HAS_CUDA
    nvtxRangePop();
#endif
}

} // namespace quadrille

#include "gpu_utils/cuda/stream.h"

#include <utility>

namespace quadrille {

CudaStream::CudaStream(const CudaDriver& driver, int ordinal, bool sleepsInWaits, const Stream& current)
    : driver_(driver), current_(current)
{
    CUdevice card = 0;
    driver.init(0);
    driver.getDevice(&card, ordinal);
    // Waking a sleeping thread takes as long as a small step. If this is refused, waits are only slower.
    // A context that the library's caller has made, or has chosen flags for, stays as it is.
    unsigned flags = 0;
    int isActive = 0;
    driver.getContextState.attempt(card, &flags, &isActive);
    if (isActive == 0 && flags == 0)
        driver.setContextFlags.attempt(card, sleepsInWaits ? CU_CTX_SCHED_BLOCKING_SYNC : CU_CTX_SCHED_SPIN);

    CUcontext context = nullptr;
    const CUresult result = driver.retainContext.attempt(&context, card);
    // A card in exclusive mode gives either, depending on the driver.
    if (result == CUDA_ERROR_DEVICE_UNAVAILABLE || result == CUDA_ERROR_INVALID_DEVICE)
        throw DeviceUnavailableError("{}.", driver.retainContext.failure(result));
    driver.retainContext.check(result);
    context_ = {context, [release = driver.releaseContext.function, card](CUcontext) { release(card); }};

    driver.setCurrent(context);
    lanes_ = makeLanes([&](int priority) {
        CUstream stream = nullptr;
        driver.createStream(&stream, CU_STREAM_NON_BLOCKING, priority);
        return stream;
    });
}

std::vector<CudaStream::Lane> CudaStream::makeLanes(const std::function<CUstream(int)>& create) const
{
    int lowest = 0, highest = 0;
    driver_.getPriorities(&lowest, &highest);
    std::vector<Lane> lanes;
    for (int n = 0; n < streamCount; ++n) {
        const int priority = Stream{n} == Stream::Main   ? lowest
                             : Stream{n} == Stream::Halo ? (lowest + highest - 1) / 2
                                                         : highest;
        lanes.push_back({{create(priority), driver_.destroyStream.function},
                         makeEvent(CU_EVENT_DISABLE_TIMING),
                         makeEvent(CU_EVENT_DISABLE_TIMING),
                         makeEvent(CU_EVENT_DISABLE_TIMING)});
    }
    return lanes;
}

#if CUDA_VERSION >= 12050
int CudaStream::keepToCores(double first, double share)
try {
    drain();
    CUdevice card = 0;
    CUdevResource all{};
    driver_.getCurrentDevice(&card);
    driver_.getCores(card, &all, CU_DEV_RESOURCE_TYPE_SM);
    // Into the smallest groups that there are.
    unsigned groupCount = all.sm.smCount;
    std::vector<CUdevResource> groups(groupCount);
    driver_.splitCores(groups.data(), &groupCount, &all, nullptr,
                       CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, 1);

    std::vector<CUdevResource> own;
    int coreCount = 0;
    const auto begin = std::lround(first * groupCount), end = std::lround((first + share) * groupCount);
    for (auto group = begin; group < std::max(end, begin + 1); ++group)
        coreCount += static_cast<int>(own.emplace_back(groups.at(group % groupCount)).sm.smCount);
    CUdevResourceDesc description = nullptr;
    CUgreenCtx green = nullptr;
    driver_.describeCores(&description, own.data(), own.size());
    driver_.createGreenContext(&green, description, card, CU_GREEN_CTX_DEFAULT_STREAM);
    const std::shared_ptr<CUgreenCtx_st> owner(green, driver_.destroyGreenContext.function);
    lanes_ = makeLanes([&](int priority) {
        CUstream stream = nullptr;
        driver_.createGreenStream(&stream, green, CU_STREAM_NON_BLOCKING, priority);
        return stream;
    });
    greenContext_ = owner;
    lastTurn_.reset();
    return coreCount;
} catch (const DeviceError&) {
    return 0;
}
#else
int CudaStream::keepToCores(double /*first*/, double /*share*/)
{
    return 0;
}
#endif

CUstream CudaStream::handleOf(Stream stream) const
{
    if (stream == Stream::Main && standIn_) return *standIn_;
    mainIsAhead_ |= stream == Stream::Main;
    return lane(stream).stream.get();
}

CUstream CudaStream::enter() const
{
    // A failure here is reported by the next call.
    driver_.setCurrent.function(context_.get());
    return current();
}

CudaOwned<CUevent> CudaStream::makeEvent(unsigned flags) const
{
    CUevent event = nullptr;
    driver_.createEvent(&event, flags);
    return {event, driver_.destroyEvent.function};
}

void CudaStream::startTiming()
{
    if (pendingCount_ == timings_.size()) timings_.push_back({makeEvent(), makeEvent()});
    driver_.recordEvent(timings_[pendingCount_].start.get(), current());
}

void CudaStream::stopTiming(KernelTime* time, const char* name)
{
    driver_.recordEvent(timings_[pendingCount_].stop.get(), current());
    Timing& timing = timings_[pendingCount_++];
    timing.time = time;
    timing.name = name;
    timing.stream = current_;
}

std::chrono::duration<double> CudaStream::timeBetween(const CudaOwned<CUevent>& earlier,
                                                      const CudaOwned<CUevent>& later) const
{
    float milliseconds = 0;
    driver_.elapsedTime(&milliseconds, earlier.get(), later.get());
    return std::chrono::duration<double, std::milli>(milliseconds);
}

/// The driver gives only differences, in single precision. So each wait ends with an event that the idle
/// card passes while the host reads its own clock, and the kernels are dated back from that.
void CudaStream::trace(std::span<const Timing> timings, Timeline& timeline) const
{
    const CudaOwned<CUevent> anchor = makeEvent();
    driver_.recordEvent(anchor.get(), current());
    driver_.synchronize(current());
    const Timeline::Time now = timeline.now();
    for (const Timing& timing : timings) {
        const auto start = now - std::chrono::round<Timeline::Time>(timeBetween(timing.start, anchor));
        const auto duration = std::chrono::round<Timeline::Time>(timeBetween(timing.start, timing.stop));
        timeline.addKernel(timing.name, timing.stream, start, start + duration);
    }
}

void CudaStream::order(Stream earlier, Stream later)
{
    enter();
    driver_.recordEvent(lane(earlier).handover.get(), handleOf(earlier));
    driver_.waitInStream(handleOf(later), lane(earlier).handover.get(), 0);
}

void CudaStream::inTurn(const std::function<void()>& work)
{
    if (lastTurn_ && *lastTurn_ != current_) driver_.waitInStream(enter(), lane(*lastTurn_).turn.get(), 0);
    work();
    driver_.recordEvent(lane(current_).turn.get(), enter());
    lastTurn_ = current_;
}

void CudaStream::mark()
{
    driver_.recordEvent(lane(current_).mark.get(), enter());
}

void CudaStream::waitForMark()
{
    enter();
    driver_.waitForEvent(lane(current_).mark.get());
}

void CudaStream::drain() const noexcept
{
    enter();
    if (standIn_) driver_.synchronize.function(*standIn_);
    for (const Lane& lane : lanes_)
        driver_.synchronize.function(lane.stream.get());
}

void CudaStream::finish(Timeline* timeline)
{
    enter();
    for (const Lane& lane : lanes_)
        driver_.synchronize(lane.stream.get());
    if (standIn_) driver_.synchronize(*standIn_);
    const auto timings = std::span(timings_).first(std::exchange(pendingCount_, 0));
    if (timeline != nullptr && !timings.empty()) trace(timings, *timeline);
    for (const Timing& timing : timings) {
        if (timing.time == nullptr) continue;
        ++timing.time->timedLaunches;
        timing.time->timedSeconds += timeBetween(timing.start, timing.stop).count();
    }
}

CudaOwned<CUgraphExec> CudaStream::record(const std::function<void()>& work)
{
    // No event may be waited for across the edge of a graph. There is no need, as the main stream has joined
    // all.
    lastTurn_.reset();
    const ScopedValue<std::optional<Stream>> turns(lastTurn_, std::nullopt);
    const ScopedValue<std::optional<CUstream>> own(standIn_, std::nullopt);
    CUgraph graph = nullptr;
    driver_.beginCapture(enter(), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    try {
        work();
    } catch (...) {
        if (driver_.endCapture.attempt(enter(), &graph) == CUDA_SUCCESS) driver_.destroyGraph.attempt(graph);
        throw;
    }
    driver_.endCapture(enter(), &graph);
    const CudaOwned<CUgraph> owner(graph, driver_.destroyGraph.function);

    CUgraphExec instance = nullptr;
    // Without this, all its kernels would have the priority of the stream that it is launched on.
    driver_.instantiate(&instance, graph, CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
    return {instance, driver_.destroyInstance.function};
}

#if CUDA_VERSION >= 12040
void CudaStream::recordBranch(const std::function<void(std::uint64_t)>& decide,
                              const std::function<void()>& work)
{
    CUstream trunk = enter();
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUgraph graph = nullptr;
    const CUgraphNode* ends = nullptr;
    const CUgraphEdgeData* edges = nullptr;
    size_t endCount = 0;
    const auto findEnds = [&] {
        driver_.describeCapture(trunk, &status, nullptr, &graph, &ends, &edges, &endCount);
    };
    findEnds();
    CUgraphNodeParams branch{.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    branch.conditional = {.type = CU_GRAPH_COND_TYPE_IF, .size = 1, .ctx = context_.get()};
    driver_.createCondition(&branch.conditional.handle, graph, context_.get(), 0, 0);
    decide(branch.conditional.handle);
    findEnds();
    CUgraphNode node = nullptr;
    driver_.addNode(&node, graph, ends, edges, endCount, &branch);
    driver_.continueCaptureAfter(trunk, &node, nullptr, 1, CU_STREAM_SET_CAPTURE_DEPENDENCIES);

    CUstream stream = nullptr;
    driver_.createStream(&stream, CU_STREAM_NON_BLOCKING, 0);
    const CudaOwned<CUstream> owner(stream, driver_.destroyStream.function);
    CUgraph body = branch.conditional.phGraph_out[0];
    driver_.beginCaptureInto(stream, body, nullptr, nullptr, 0, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    try {
        const ScopedValue<std::optional<CUstream>> inBranch(standIn_, stream);
        work();
    } catch (...) {
        driver_.endCapture.attempt(stream, &body);
        throw;
    }
    driver_.endCapture(stream, &body);
}
#else
void CudaStream::recordBranch(const std::function<void(std::uint64_t)>& /*decide*/,
                              const std::function<void()>& /*work*/)
{
    throw DeviceError("Branches need a build with the headers of CUDA 12.4 or later.");
}
#endif

/// A GPU takes microseconds to hand over between streams, so one loan follows another directly.
void CudaStream::lend(CUstream foreign, const std::function<void()>& work)
{
    driver_.setCurrent(context_.get());
    CUstream own = lane(Stream::Main).stream.get();
    if (!loan_) loan_ = makeEvent(CU_EVENT_DISABLE_TIMING);
    if (mainIsAhead_) driver_.recordEvent(loan_.get(), own);
    driver_.waitInStream(foreign, loan_.get(), 0);
    const ScopedValue<std::optional<CUstream>> lent(standIn_, foreign);
    try {
        work();
    } catch (...) {
        drain();
        throw;
    }
    driver_.recordEvent(loan_.get(), foreign);
    driver_.waitInStream(own, loan_.get(), 0);
    mainIsAhead_ = false;
}

} // namespace quadrille

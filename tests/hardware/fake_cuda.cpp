#include "hardware/fake_cuda.h"

#include "hardware/kernels/probe.h"

#include <cuda.h>
#include <sys/mman.h>

#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <utility>

using namespace quadrille;
using Work = std::vector<std::function<void()>>;

// NOLINTBEGIN(performance-no-int-to-ptr): device addresses are integers

struct CUctx_st {
    FakeCard card;
};
struct CUstream_st {
    Work queue;
    std::optional<Work> capture;
};
struct CUgraph_st {
    Work work;
};
struct CUgraphExec_st {
    Work work;
};
struct CUevent_st {
    bool reached = false;
    CUstream stream = nullptr;
};
struct CUmod_st {};
struct CUfunc_st {
    bool isArithmetic;
};

FakeCuda& quadrille::fakeCuda()
{
    static FakeCuda fake;
    return fake;
}

namespace {

thread_local CUcontext current = nullptr;
constexpr size_t cardBytes = size_t{1} << 30;

std::vector<FakeCard> visibleCards()
{
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (visible == nullptr) return fakeCuda().cards;
    std::vector<FakeCard> cards;
    for (const char digit : std::string_view(visible))
        if (digit != ',') cards.push_back(fakeCuda().cards.at(digit - '0'));
    return cards;
}

template <typename T, typename Value>
CUresult answer(T* place, Value value)
{
    *place = value;
    return CUDA_SUCCESS;
}

template <typename T>
CUresult create(T** handle, T value = {})
{
    if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
    ++fakeCuda().liveHandles;
    return answer(handle, new T(std::move(value)));
}

/// What is destroyed after its context still counts as live.
CUresult destroy(const std::function<void()>& destruction)
{
    if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
    --fakeCuda().liveHandles;
    destruction();
    return CUDA_SUCCESS;
}

CUresult enqueue(CUstream stream, std::function<void()> work)
{
    if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
    (stream->capture ? *stream->capture : stream->queue).push_back(std::move(work));
    return CUDA_SUCCESS;
}

/// The bytes of each allocation, by the address of its reserved pages.
std::map<CUdeviceptr, std::vector<char>>& allocations()
{
    static std::map<CUdeviceptr, std::vector<char>> all;
    return all;
}

/// An address of the host's stays as it is.
void* at(CUdeviceptr address)
{
    if (auto after = allocations().upper_bound(address); after != allocations().begin())
        if (auto& [start, bytes] = *--after; address - start < bytes.size()) return &bytes[address - start];
    return reinterpret_cast<void*>(address);
}

template <typename T>
T argument(void* address)
{
    return *static_cast<T*>(address);
}

} // namespace

// cuda.h gives each of these C linkage and its versioned name.
// clang-format off
CUresult cuGetErrorString(CUresult /*error*/, const char** text) { return answer(text, "from the fake driver"); }
CUresult cuDriverGetVersion(int* version) { return answer(version, fakeCuda().driverVersion); }
CUresult cuDeviceGetCount(int* count) { return answer(count, visibleCards().size()); }
CUresult cuDeviceGet(CUdevice* card, int ordinal) { return answer(card, ordinal); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*card*/) { return answer(bytes, cardBytes); }
CUresult cuMemGetInfo(size_t* free, size_t* total) { return answer(free, *total = cardBytes); }
CUresult cuDevicePrimaryCtxSetFlags(CUdevice /*card*/, unsigned /*flags*/) { return CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxGetState(CUdevice /*card*/, unsigned* flags, int* active) { return answer(active, *flags = 0); }
CUresult cuDevicePrimaryCtxRelease(CUdevice /*card*/) { return destroy([] { delete std::exchange(current, nullptr); }); }
CUresult cuCtxSetCurrent(CUcontext context) { return answer(&current, context); }
CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) { return answer(greatest, (*least = 0) - 5); }
CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned /*flags*/, int /*priority*/) { return create(stream); }
CUresult cuStreamDestroy(CUstream stream) { return destroy([=] { delete stream; }); }
CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) { return create(event); }
CUresult cuEventDestroy(CUevent event) { return destroy([=] { delete event; }); }
CUresult cuModuleUnload(CUmodule module) { return destroy([=] { delete module; }); }
CUresult cuGraphDestroy(CUgraph graph) { return destroy([=] { delete graph; }); }
CUresult cuGraphExecDestroy(CUgraphExec graph) { return destroy([=] { delete graph; }); }
CUresult cuMemFreeHost(void* memory) { return destroy([=] { std::free(memory); }); }
CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr /*memory*/) { return answer(handle, CUipcMemHandle{}); }
CUresult cuIpcCloseMemHandle(CUdeviceptr /*memory*/) { return destroy([] {}); }
// clang-format on

/// NVRTC asks for this, to reach the driver's own cache.
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuGetErrorName(CUresult error, const char** name)
{
#define NAME(code)                                                                                           \
    if (error == (code)) return answer(name, #code)
    NAME(CUDA_ERROR_INVALID_VALUE);
    NAME(CUDA_ERROR_NOT_FOUND);
    NAME(CUDA_ERROR_DEVICE_UNAVAILABLE);
    NAME(CUDA_ERROR_INVALID_IMAGE);
    NAME(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuInit(unsigned /*flags*/)
{
    ++fakeCuda().initCalls;
    if (fakeCuda().initResult != 0) return static_cast<CUresult>(fakeCuda().initResult);
    return visibleCards().empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice card)
{
    if (visibleCards().at(card).fault == CardFault::NoAnswer) return CUDA_ERROR_UNKNOWN;
    name[visibleCards().at(card).name.copy(name, size - 1)] = '\0';
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice card)
{
    *uuid = {};
    visibleCards().at(card).name.copy(uuid->bytes, sizeof uuid->bytes);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice ordinal)
{
    const FakeCard card = visibleCards().at(ordinal);
    if (constexpr int mpsEnabled = 133; attribute == mpsEnabled)
        return answer(value, card.isUnderMps ? 1 : 0);
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return answer(value, card.capability / 10);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return answer(value, card.capability % 10);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return answer(value, card.multiprocessors);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
        return answer(value, card.fault == CardFault::Prohibited ? CU_COMPUTEMODE_PROHIBITED
                                                                 : CU_COMPUTEMODE_DEFAULT);
    default: return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice ordinal)
{
    const FakeCard card = visibleCards().at(ordinal);
    if (card.fault == CardFault::HeldByAnother) return CUDA_ERROR_DEVICE_UNAVAILABLE;
    fakeCuda().openedCards.push_back(card.name);
    ++fakeCuda().liveHandles;
    return answer(context, new CUctx_st{card});
}

CUresult cuMemAllocHost(void** memory, size_t bytes)
{
    if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
    if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
    if (bytes > cardBytes) return CUDA_ERROR_OUT_OF_MEMORY;
    ++fakeCuda().liveHandles;
    return answer(memory, std::memset(std::malloc(bytes), 0xff, bytes));
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes)
{
    if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
    if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
    if (bytes > cardBytes) return CUDA_ERROR_OUT_OF_MEMORY;
    ++fakeCuda().liveHandles;
    *address =
        reinterpret_cast<CUdeviceptr>(mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    allocations()[*address].assign(bytes, '\xff');
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr memory)
{
    return destroy(
        [=] { munmap(reinterpret_cast<void*>(memory), allocations().extract(memory).mapped().size()); });
}

/// For an MPI that is to be CUDA-aware.
extern "C" void* fakeCudaBytesAt(const void* address)
{
    return at(reinterpret_cast<CUdeviceptr>(address));
}

CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle /*handle*/, unsigned /*flags*/)
{
    if (std::getenv("FAKE_CUDA_HIDES_OTHERS") != nullptr) return CUDA_ERROR_INVALID_VALUE;
    ++fakeCuda().liveHandles;
    return answer(address, 0);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream)
{
    return enqueue(stream, [=] { std::memcpy(at(to), from, bytes); });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    return enqueue(stream, [=] { std::memcpy(to, at(from), bytes); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    return cuMemcpyDtoHAsync(at(to), from, bytes, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream)
{
    return enqueue(stream, [=] { std::memset(at(to), value, count); });
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream)
{
    return enqueue(stream, [=] { std::fill_n(static_cast<unsigned*>(at(to)), count, value); });
}

CUresult cuStreamSynchronize(CUstream stream)
{
    if (stream->capture) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    ++fakeCuda().waits;
    for (const auto& work : std::exchange(stream->queue, {}))
        work();
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image)
{
    const std::string_view start = static_cast<const char*>(image);
    const bool cubin = start.starts_with("\177ELF"), ptx = start.find(".entry") != std::string_view::npos;
    if ((!cubin && !ptx) || current->card.fault == CardFault::RejectsModules) return CUDA_ERROR_INVALID_IMAGE;
    fakeCuda().lastModuleKind = cubin ? "cubin" : "PTX";
    return create(module);
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule /*module*/, const char* name)
{
    static CUfunc_st theProbe{false}, arithmetic{true};
    if (name == std::string_view("probeArithmetic")) return answer(function, &arithmetic);
    return name == std::string_view("probe") ? answer(function, &theProbe) : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                        unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream,
                        void** arguments, void** extra)
{
    if (gridX == 0 || gridY * gridZ * blockY * blockZ != 1 || sharedBytes != 0 || extra != nullptr)
        return CUDA_ERROR_INVALID_VALUE;
    if (current->card.fault == CardFault::SkipsKernels) return CUDA_SUCCESS;
    auto items = argument<Items>(arguments[0]);
    items.end = std::min<int>(items.end, items.begin + gridX * blockX);
    if (function->isArithmetic)
        return enqueue(stream,
                       [items, operands = static_cast<Float4*>(at(argument<CUdeviceptr>(arguments[1]))),
                        results = static_cast<Operations*>(at(argument<CUdeviceptr>(arguments[2])))] {
                           probeArithmetic(items, operands, results);
                       });
    return enqueue(stream, [items, vectors = static_cast<Float4*>(at(argument<CUdeviceptr>(arguments[1]))),
                            sum = static_cast<Int64*>(at(argument<CUdeviceptr>(arguments[2]))),
                            scale = argument<float>(arguments[3])] { probe(items, vectors, sum, scale); });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/)
{
    return stream->capture ? CUDA_ERROR_ILLEGAL_STATE : answer(&stream->capture, Work{});
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph)
{
    if (!stream->capture) return CUDA_ERROR_ILLEGAL_STATE;
    return create(graph, {*std::exchange(stream->capture, std::nullopt)});
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* instance, CUgraph graph, unsigned long long /*flags*/)
{
    ++fakeCuda().graphsMade;
    return create(instance, {graph->work});
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream)
{
    ++fakeCuda().graphLaunches;
    stream->queue.insert(stream->queue.end(), graph->work.begin(), graph->work.end());
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    if (stream->capture) return CUDA_ERROR_CAPTURED_EVENT;
    *event = {false, stream};
    return enqueue(stream, [=] { event->reached = true; });
}

CUresult cuEventSynchronize(CUevent event)
{
    return event->reached || event->stream == nullptr ? CUDA_SUCCESS : cuStreamSynchronize(event->stream);
}

#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop)
{
    return start->reached && stop->reached ? answer(milliseconds, 1) : CUDA_ERROR_NOT_READY;
}

// NOLINTEND(performance-no-int-to-ptr)

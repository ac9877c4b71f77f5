#include "core/out_of_memory.h"
#include "gpu_utils/cuda/nvrtc.h"
#include "gpu_utils/cuda/stream.h"
#include "gpu_utils/gpu_device.h"
#include "gpu_utils/kernel_cache.h"
#include "gpu_utils/kernel_source.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <list>
#include <set>
#include <utility>

namespace quadrille {
namespace {

CUdeviceptr addressOf(const void* handle)
{
    return std::bit_cast<CUdeviceptr>(handle);
}

class CudaDevice final : public GpuDevice {
public:
    CudaDevice(const GpuDescription& gpu, const GpuOptions& options)
        : GpuDevice(gpu, options), gpu_(gpu), cache_(options.cacheFolder),
          nvrtc_(Nvrtc::suiting(gpu.computeCapability, gpu.cudaDriverVersion)),
          stream_(driver_, gpu.ordinal, options.sleepsInWaits, currentStream_),
          usesPool_(options.sharerCount > 1 && hasPool())
    {
        staging_ = allocatePinned(stagingBytes);
    }

    ~CudaDevice() override { stream_.drain(); }

    void* allocate(size_t bytes) override
    {
        refuseInReplay("allocate");
        CUstream stream = stream_.enter();
        CUdeviceptr address = 0;
        const CUresult result = usesPool_ ? driver_.allocateFromPool.attempt(&address, bytes, stream)
                                          : driver_.allocate.attempt(&address, bytes);
        if (result == CUDA_ERROR_OUT_OF_MEMORY) {
            size_t free = 0, total = 0;
            driver_.getFreeMemory(&free, &total);
            throw outOfMemory(bytes, fmt::format("{} of {} are free", free, total));
        }
        driver_.allocate.check(result);
        if (usesPool_) stream_.drain(); // so that any stream may use it
        return std::bit_cast<void*>(address);
    }

    void release(void* memory) noexcept override
    {
        stream_.drain();
        if (usesPool_)
            driver_.releaseToPool.function(addressOf(memory), stream_.enter());
        else
            driver_.release.function(addressOf(memory));
        for (auto& [owner, graphs] : graphsOf_)
            graphs.areStale |= graphs.buffers.contains(memory);
    }

    void copyPart(void* to, size_t toOffset, const void* from, size_t fromOffset, size_t bytes) override
    {
        noteUse({to, from});
        driver_.copy(addressOf(to) + toOffset, addressOf(from) + fromOffset, bytes, stream_.enter());
    }

    void zero(void* memory, size_t bytes) override
    {
        noteUse({memory});
        if (bytes % 4 == 0)
            driver_.fillWords(addressOf(memory), 0, bytes / 4, stream_.enter());
        else
            driver_.fillBytes(addressOf(memory), 0, bytes, stream_.enter());
    }

    void mark() override
    {
        refuseInReplay("mark");
        stream_.mark();
    }

    size_t freeBytes() override
    {
        size_t free = 0, total = 0;
        stream_.enter();
        driver_.getFreeMemory(&free, &total);
        return free;
    }

    void inTurn(const std::function<void()>& work) override { stream_.inTurn(work); }
    void onForeignStream(void* stream, const std::function<void()>& work) override
    {
        stream_.lend(static_cast<CUstream>(stream), work);
    }

    [[nodiscard]] bool hasBranches() const override
    {
        return std::min({CUDA_VERSION, gpu_.cudaDriverVersion, gpu_.compiler.version}) >= 12040;
    }

    void when(const void* flags, int index, const std::function<void()>& work) override
    {
        const auto bytesOf = [](const auto& value) {
            return KernelArgument(std::as_bytes(std::span(&value, 1)));
        };
        const auto decide = [&](std::uint64_t condition) {
            compile("gpu_utils/kernels/branch.h", {})
                ->launch("decideBranch", 1, 1,
                         std::array{bytesOf(condition), bytesOf(flags), bytesOf(index)});
        };
        stream_.recordBranch(decide, work);
    }

    int keepToCores(double first, double share) override { return stream_.keepToCores(first, share); }
    void waitForMark() override { stream_.waitForMark(); }
    void* nativeQueue() override { return stream_.enter(); }

    void runLibrary(const char* name, std::initializer_list<const void*> buffers,
                    const std::function<void()>& work) override
    {
        noteUse(buffers);
        if (openTimeline(*this) == nullptr) return work();
        stream_.enter();
        stream_.startTiming();
        work();
        stream_.stopTiming(nullptr, name);
    }

    std::shared_ptr<std::byte> allocatePinned(size_t bytes) override
    {
        stream_.enter();
        void* pinned = nullptr;
        const CUresult result = driver_.allocatePinned.attempt(&pinned, bytes);
        if (result == CUDA_ERROR_OUT_OF_MEMORY) throw OutOfHostMemory(bytes, ", pinned");
        driver_.allocatePinned.check(result);
        return {static_cast<std::byte*>(pinned), [this](std::byte* memory) {
                    stream_.drain();
                    driver_.releasePinned.function(memory);
                }};
    }

    void startWrite(void* to, size_t toOffset, const void* from, size_t bytes) override
    {
        noteUse({to});
        driver_.write(addressOf(to) + toOffset, from, bytes, stream_.enter());
    }

    void startRead(void* to, const void* from, size_t fromOffset, size_t bytes) override
    {
        noteUse({from});
        driver_.read(to, addressOf(from) + fromOffset, bytes, stream_.enter());
    }

private:
    struct Kernel {
        CUfunction function;
        KernelTime* time;
    };

    struct CudaModule final : Module {
        CudaModule(CudaDevice& owner, CUmodule loaded) : device(owner), module(loaded) {}

        void start(const char* kernel, int groupCount, int groupSize,
                   std::span<const KernelArgument> arguments) override
        {
            device.launch(*this, kernel, groupCount, groupSize, arguments);
        }

        CudaDevice& device;
        CUmodule module; ///< which the commons own
        std::map<std::string, Kernel, std::less<>> kernels;
    };

    /// The work of one key.
    struct Recording {
        CudaOwned<CUgraphExec> graph{nullptr, nullptr};
        std::vector<KernelTime*> launches;
        std::int64_t uses = 0;
    };

    /// The work of one owner.
    struct Graphs {
        std::map<std::string, Recording, std::less<>> byKey;
        std::set<const void*> buffers; ///< that any of them uses
        bool areStale = false;
    };

    [[nodiscard]] bool hasPool() const
    {
        CUdevice card = 0;
        int answer = 0;
        driver_.getDevice(&card, gpu_.ordinal);
        driver_.getAttribute.attempt(&answer, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, card);
        return answer != 0;
    }

    void noteUse(std::initializer_list<const void*> buffers)
    {
        if (capturing_ != nullptr) capturing_->buffers.insert(buffers);
    }

    std::byte* staging() override { return staging_.get(); }

    void order(Stream earlier, Stream later) override { stream_.order(earlier, later); }
    void finish() override { stream_.finish(openTimeline(*this)); }

    /// Simulations that share a card run the very same code, and so share its place in the card's caches.
    Module& build(std::string_view file, const Defines& defines) override
    {
        const std::vector<std::string> options = nvrtc_.optionsFor(gpu_.computeCapability, defines);
        const std::shared_ptr<void> module =
            commons_->once(fmt::format("{} {} {}", gpu_.ordinal, file, fmt::join(options, " ")),
                           [&] { return load(file, options); });
        return loadedModules_.emplace_back(*this, static_cast<CUmodule>(module.get()));
    }

    std::shared_ptr<void> load(std::string_view file, const std::vector<std::string>& options)
    {
        const std::string source = kernelSource(file, Backend::Cuda);
        const std::string key = fmt::format("{}, driver {}, NVRTC {}\n{}\n{}", gpu_.name, gpu_.driverVersion,
                                            gpu_.compiler.version, fmt::join(options, " "), source);
        stream_.enter();
        CUmodule module = nullptr;
        const std::optional<std::string> cached = cache_.find(key);
        if (!cached || driver_.loadModule.attempt(&module, cached->data()) != CUDA_SUCCESS) {
            const std::string binary = nvrtc_.compile(file, source, options);
            driver_.loadModule(&module, binary.data());
            cache_.store(key, binary);
        }
        return {module, [context = stream_.context(), enter = driver_.setCurrent.function,
                         unload = driver_.unloadModule.function](CUmodule loaded) {
                    enter(context.get());
                    unload(loaded);
                }};
    }

    void launch(CudaModule& module, const char* name, int groupCount, int groupSize,
                std::span<const KernelArgument> arguments)
    {
        CUstream stream = stream_.enter();
        auto found = module.kernels.find(name);
        if (found == module.kernels.end()) {
            CUfunction function = nullptr;
            driver_.getFunction(&function, module.module, name);
            found = module.kernels.emplace(name, Kernel{function, &kernelTimes_[name]}).first;
        }
        const Kernel& kernel = found->second;

        argumentAddresses_.clear();
        for (const KernelArgument& argument : arguments) {
            argumentAddresses_.push_back(const_cast<std::byte*>(argument.data()));
            // A number that is taken for a buffer here can do no more than have a graph recorded again.
            if (const void* buffer = nullptr; capturing_ != nullptr && argument.size() == sizeof buffer) {
                std::memcpy(&buffer, argument.data(), sizeof buffer);
                noteUse({buffer});
            }
        }

        const bool timed = shouldTime(*kernel.time);
        if (timed) stream_.startTiming();
        driver_.launch(kernel.function, groupCount, 1, 1, groupSize, 1, 1, 0, stream,
                       argumentAddresses_.data(), nullptr);
        if (timed) stream_.stopTiming(kernel.time, found->first.c_str());
        if (timed && stream_.pendingTimings() >= mostPendingTraces) finish();
        if (running_ != nullptr) running_->launches.push_back(kernel.time);
        if (capturing_ == nullptr) ++kernel.time->launches;
    }

    [[nodiscard]] bool shouldTime(const KernelTime& time) const
    {
        if (openTimeline(*this) != nullptr) return true;
        if (capturing_ != nullptr || stream_.pendingTimings() >= mostPendingTimings) return false;
        // Replayed work that runs directly is itself a sample. If it is many steps long, timing all of it
        // would leave the GPU waiting for the host, which slows the run and inflates the times.
        constexpr int periodWithinWork = 7;
        return isDueForTiming(time) || (running_ != nullptr && time.launches % periodWithinWork == 0);
    }

    void replay(const Recordings& owner, std::string_view key, const std::function<void()>& work) override
    {
        if (openTimeline(*this) != nullptr) return work(); // so that every kernel can be timed
        Graphs& graphs = graphsOf_[&owner];
        Recording& recording = recordingOf(graphs, key);
        const auto run = [&] {
            const ScopedValue running(running_, &recording);
            recording.launches.clear();
            work();
        };

        // Kernels in a graph can't be timed, so now and then the work runs directly. It does so the first
        // time, which spares a graph for work that never recurs, and after the times have been reset.
        // Threads that share a card take turns at each direct launch, and so have only those samples.
        const auto wasReset = [](const KernelTime* time) { return time->launches == 0; };
        const bool isSample =
            (traits().sharerCount > 1 ? recording.uses : recording.uses % timingPeriod) == 0;
        ++recording.uses;
        if (!owner.branches() && (isSample || std::ranges::any_of(recording.launches, wasReset)))
            return run();

        if (!recording.graph) {
            const ScopedValue capturing(capturing_, &graphs);
            const std::shared_lock lock(commons_->recording);
            recording.graph = stream_.record(run);
        }
        driver_.launchGraph(recording.graph.get(), stream_.enter());
        for (KernelTime* time : recording.launches)
            ++time->launches;
    }

    Recording& recordingOf(Graphs& graphs, std::string_view key)
    {
        constexpr size_t mostRecordings = 128;
        if (graphs.areStale || graphs.byKey.size() > mostRecordings) {
            stream_.enter();
            graphs = {}; // the driver lets a running graph finish
        }
        const auto found = graphs.byKey.find(key);
        return found != graphs.byKey.end() ? found->second : graphs.byKey[std::string(key)];
    }

    void forget(const Recordings& owner) noexcept override
    {
        stream_.enter();
        graphsOf_.erase(&owner);
    }

    GpuDescription gpu_;
    KernelCache cache_;
    Nvrtc nvrtc_;
    CudaDriver driver_;
    CudaStream stream_; // holds the context, and so must outlive what follows
    /// Memory from elsewhere can't be freed without a wait for the work of all that share the card.
    bool usesPool_;
    std::shared_ptr<std::byte> staging_;
    std::list<CudaModule> loadedModules_;
    std::map<const Recordings*, Graphs> graphsOf_;
    std::vector<void*> argumentAddresses_;
    Recording* running_ = nullptr; ///< the one whose work is being called
    Graphs* capturing_ = nullptr;  ///< those that gain a graph by that work
};

} // namespace

std::unique_ptr<Device> openCudaDevice(const GpuDescription& gpu, const GpuOptions& options)
{
    return std::make_unique<CudaDevice>(gpu, options);
}

} // namespace quadrille

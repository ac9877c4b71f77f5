#include "core/out_of_memory.h"
#include "gpu_utils/gpu_device.h"
#include "gpu_utils/kernel_source.h"
#include "gpu_utils/opencl/compiler.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <list>
#include <utility>

namespace quadrille {
namespace {

cl_mem memoryOf(const void* handle)
{
    return static_cast<cl_mem>(const_cast<void*>(handle));
}

OpenCLOwned<cl_context> makeContext(cl_device_id device)
{
    cl_int status = CL_SUCCESS;
    OpenCLOwned<cl_context> context(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status));
    // The second is how NVIDIA reports a card in exclusive mode.
    if (status == CL_DEVICE_NOT_AVAILABLE || status == CL_INVALID_DEVICE)
        throw DeviceUnavailableError("{}.", failureOf("clCreateContext", status));
    check("clCreateContext", status);
    return context;
}

class OpenCLDevice final : public GpuDevice {
public:
    OpenCLDevice(const GpuDescription& gpu, const GpuOptions& options)
        : GpuDevice(gpu, options), gpu_(gpu),
          // PoCL has a cache of its own, and would compile each kernel once more to give us a binary.
          cache_(gpu.vendor == Vendor::Other ? "" : options.cacheFolder), context_(makeContext(id()))
    {
        queue_ = CREATED(clCreateCommandQueue, context_.get(), id(), CL_QUEUE_PROFILING_ENABLE);
        staging_ = allocatePinned(stagingBytes);
    }

    void* allocate(size_t bytes) override
    {
        refuseInReplay("allocate");
        cl_int status = CL_SUCCESS;
        cl_mem memory = clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
        checkForMemory("clCreateBuffer", status, bytes);
        return memory;
    }

    void release(void* memory) noexcept override
    {
        clReleaseMemObject(memoryOf(memory));
        // A new buffer may get the same handle, which would pass for an unchanged argument.
        for (OpenCLModule& module : builtModules_)
            for (auto& [name, kernel] : module.kernels)
                kernel.arguments.clear();
    }

    void copyPart(void* to, size_t toOffset, const void* from, size_t fromOffset, size_t bytes) override
    {
        CHECKED(clEnqueueCopyBuffer, queue_.get(), memoryOf(from), memoryOf(to), fromOffset, toOffset, bytes,
                0, nullptr, nullptr);
    }

    void zero(void* memory, size_t bytes) override
    {
        const cl_uint pattern = 0;
        const cl_int status = clEnqueueFillBuffer(queue_.get(), memoryOf(memory), &pattern,
                                                  bytes % 4 == 0 ? 4 : 1, 0, bytes, 0, nullptr, nullptr);
        // Drivers put off allocating until a buffer's first use, which is this.
        checkForMemory("clEnqueueFillBuffer", status, bytes);
    }

    // There is one queue, as OpenCL 1.2 does not say what happens if two write to one buffer at once.
    void mark() override
    {
        refuseInReplay("mark");
        marks_[static_cast<int>(currentStream_)] = enqueueMarker();
        CHECKED(clFlush, queue_.get());
    }

    void waitForMark() override
    {
        flush();
        cl_event event = marks_[static_cast<int>(currentStream_)].get();
        CHECKED(clWaitForEvents, 1, &event);
    }

    size_t freeBytes() override { return gpu_.memoryBytes; }
    void* nativeQueue() override { return queue_.get(); }

    void runLibrary(const char* name, std::initializer_list<const void*> /*buffers*/,
                    const std::function<void()>& work) override
    {
        const Timeline* timeline = openTimeline(*this);
        if (timeline == nullptr) return work();
        OpenCLOwned<cl_event> before = enqueueMarker();
        work();
        const Timeline::Time now = timeline->now();
        timings_.push_back({enqueueMarker(), nullptr, name, now, std::move(before)});
    }

    /// A mapped buffer is OpenCL's way to pinned memory.
    std::shared_ptr<std::byte> allocatePinned(size_t bytes) override
    {
        cl_int status = CL_SUCCESS;
        const auto checkPinning = [&](const char* call) {
            if (status == CL_OUT_OF_HOST_MEMORY || status == CL_MEM_OBJECT_ALLOCATION_FAILURE)
                throw OutOfHostMemory(bytes, ", pinned");
            check(call, status);
        };
        OpenCLOwned<cl_mem> buffer(
            clCreateBuffer(context_.get(), CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &status));
        checkPinning("clCreateBuffer");
        void* mapped = clEnqueueMapBuffer(queue_.get(), buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                          bytes, 0, nullptr, nullptr, &status);
        checkPinning("clEnqueueMapBuffer");
        return {static_cast<std::byte*>(mapped), [this, owned = buffer.release()](std::byte* memory) {
                    clEnqueueUnmapMemObject(queue_.get(), owned, memory, 0, nullptr, nullptr);
                    clFinish(queue_.get());
                    clReleaseMemObject(owned);
                }};
    }

    void startWrite(void* to, size_t toOffset, const void* from, size_t bytes) override
    {
        CHECKED(clEnqueueWriteBuffer, queue_.get(), memoryOf(to), CL_FALSE, toOffset, bytes, from, 0, nullptr,
                nullptr);
    }

    void startRead(void* to, const void* from, size_t fromOffset, size_t bytes) override
    {
        CHECKED(clEnqueueReadBuffer, queue_.get(), memoryOf(from), CL_FALSE, fromOffset, bytes, to, 0,
                nullptr, nullptr);
    }

private:
    struct Kernel {
        OpenCLOwned<cl_kernel> handle;
        KernelTime* time;
        std::vector<std::vector<std::byte>> arguments; ///< as the driver has them

        void setArguments(std::span<const KernelArgument> wanted)
        {
            arguments.resize(wanted.size());
            for (size_t n = 0; n < wanted.size(); ++n) {
                if (std::ranges::equal(wanted[n], arguments[n])) continue;
                CHECKED(clSetKernelArg, handle.get(), n, wanted[n].size(), wanted[n].data());
                arguments[n].assign(wanted[n].begin(), wanted[n].end());
            }
        }
    };

    struct OpenCLModule final : Module {
        OpenCLModule(OpenCLDevice& owner, OpenCLOwned<cl_program> built)
            : device(owner), program(std::move(built))
        {
        }

        void start(const char* name, int groupCount, int groupSize,
                   std::span<const KernelArgument> arguments) override
        {
            auto found = kernels.find(name);
            if (found == kernels.end()) {
                Kernel kernel{CREATED(clCreateKernel, program.get(), name), &device.kernelTimes_[name]};
                found = kernels.emplace(name, std::move(kernel)).first;
            }
            found->second.setArguments(arguments);
            device.launch(found->first.c_str(), found->second, groupCount, groupSize);
        }

        OpenCLDevice& device;
        OpenCLOwned<cl_program> program;
        std::map<std::string, Kernel, std::less<>> kernels;
    };

    struct Timing {
        OpenCLOwned<cl_event> event;
        KernelTime* time; ///< null for a library's kernels
        const char* name;
        Timeline::Time enqueued;      ///< by the host's clock, just before the call
        OpenCLOwned<cl_event> before; ///< a library's kernels lie between this marker and `event`
    };

    /// By the device's clock. A missing time is no reason to stop a run.
    static std::optional<Timeline::Time> timeOf(const OpenCLOwned<cl_event>& event, cl_profiling_info what)
    {
        cl_ulong nanoseconds = 0;
        if (clGetEventProfilingInfo(event.get(), what, sizeof nanoseconds, &nanoseconds, nullptr) !=
            CL_SUCCESS)
            return std::nullopt;
        return Timeline::Time(nanoseconds);
    }

    static constexpr Timeline::Time noOffset = Timeline::Time::min();

    /// What to add to the device's clock to get the host's. Each command gives a lower bound.
    static Timeline::Time clockOffset(std::span<const Timing> timings)
    {
        Timeline::Time offset = noOffset;
        for (const Timing& timing : timings)
            if (const auto queued = timeOf(timing.event, CL_PROFILING_COMMAND_QUEUED))
                offset = std::max(offset, timing.enqueued - *queued);
        return offset;
    }

    OpenCLOwned<cl_event> enqueueMarker()
    {
        cl_event event = nullptr;
        CHECKED(clEnqueueMarkerWithWaitList, queue_.get(), 0, nullptr, &event);
        return OpenCLOwned<cl_event>(event);
    }

    [[nodiscard]] cl_device_id id() const { return static_cast<cl_device_id>(gpu_.openclId); }
    std::byte* staging() override { return staging_.get(); }

    void checkForMemory(const char* call, cl_int status, size_t bytes) const
    {
        if (status == CL_OUT_OF_HOST_MEMORY) throw OutOfHostMemory(bytes, " by OpenCL");
        if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_INVALID_BUFFER_SIZE)
            throw outOfMemory(bytes, fmt::format("{}; it has {}, and allows {} in one buffer",
                                                 failureOf(call, status), gpu_.memoryBytes,
                                                 queryDevice<cl_ulong>(id(), CL_DEVICE_MAX_MEM_ALLOC_SIZE)));
        check(call, status);
    }

    void finish() override
    {
        CHECKED(clFinish, queue_.get());
        unflushedLaunches_ = 0;
        Timeline* timeline = openTimeline(*this);
        const Timeline::Time offset = timeline != nullptr ? clockOffset(timings_) : noOffset;
        for (const Timing& timing : std::exchange(timings_, {})) {
            const auto start = timing.before ? timeOf(timing.before, CL_PROFILING_COMMAND_END)
                                             : timeOf(timing.event, CL_PROFILING_COMMAND_START);
            const auto end = timeOf(timing.event, CL_PROFILING_COMMAND_END);
            if (!start || !end) continue;
            if (offset != noOffset)
                timeline->addKernel(timing.name, Stream::Main, *start + offset, *end + offset);
            if (timing.time == nullptr) continue;
            ++timing.time->timedLaunches;
            timing.time->timedSeconds += std::chrono::duration<double>(*end - *start).count();
        }
    }

    Module& build(std::string_view file, const Defines& defines) override
    {
        // A program belongs to one context. The first device compiles it, and the others find it in a cache.
        OpenCLOwned<cl_program> program;
        const auto make = [&] {
            program = buildProgram(context_.get(), gpu_, cache_, file, defines);
            return nullptr;
        };
        commons_->once(fmt::format("{} {} {}", gpu_.name, file, fmt::join(asOptions(defines), " ")), make);
        if (!program) make();
        return builtModules_.emplace_back(*this, std::move(program));
    }

    void launch(const char* name, const Kernel& kernel, size_t groupCount, size_t groupSize)
    {
        const Timeline* timeline = openTimeline(*this);
        const bool timed =
            timeline != nullptr || (isDueForTiming(*kernel.time) && timings_.size() < mostPendingTimings);
        const Timeline::Time now = timeline != nullptr ? timeline->now() : Timeline::Time::zero();
        const size_t threadCount = groupCount * groupSize;
        cl_event event = nullptr;
        CHECKED(clEnqueueNDRangeKernel, queue_.get(), kernel.handle.get(), 1, nullptr, &threadCount,
                &groupSize, 0, nullptr, timed ? &event : nullptr);
        if (event != nullptr) timings_.push_back({OpenCLOwned<cl_event>(event), kernel.time, name, now});
        if (timings_.size() >= mostPendingTraces) finish();
        ++kernel.time->launches;

        // A driver may sit on work until it is flushed, and a flush costs about as much as a launch.
        constexpr int launchesPerFlush = 8;
        if (++unflushedLaunches_ == launchesPerFlush) flush();
    }

    void replay(const Recordings& /*owner*/, std::string_view /*key*/,
                const std::function<void()>& work) override
    {
        work();
        flush();
    }

    void flush()
    {
        if (std::exchange(unflushedLaunches_, 0) > 0) CHECKED(clFlush, queue_.get());
    }

    GpuDescription gpu_;
    KernelCache cache_;
    OpenCLOwned<cl_context> context_;
    OpenCLOwned<cl_command_queue> queue_;
    std::shared_ptr<std::byte> staging_; ///< its release waits for the queue
    std::array<OpenCLOwned<cl_event>, streamCount> marks_;
    std::list<OpenCLModule> builtModules_;
    std::vector<Timing> timings_;
    int unflushedLaunches_ = 0;
};

} // namespace

std::unique_ptr<Device> openOpenCLDevice(const GpuDescription& gpu, const GpuOptions& options)
{
    return std::make_unique<OpenCLDevice>(gpu, options);
}

} // namespace quadrille

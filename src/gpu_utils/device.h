// One interface over a CUDA device, an OpenCL device and the host's own threads.
#pragma once

#include "gpu_utils/kernel_times.h"
#include "gpu_utils/phase_times.h"
#include "gpu_utils/scoped_value.h"

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace quadrille {

class Recordings;
class Timeline;

enum class Backend { Host, Cuda, OpenCL };

/// Work on different streams may run at once. Those beside the main one have a higher priority, and of
/// those the halo's, which has long kernels, the lowest. Only CUDA really has several: elsewhere all work
/// runs in the order it is given.
enum class Stream { Main, Halo, Mesh, Bonded, Kinetics, Perturbed, Bias };
constexpr int streamCount = 7;

/// How the lanes of a team pass values to each other.
enum class LaneExchange { CudaIntrinsics, InlinePtx, LocalMemory };

/// What kernels have to know about a device.
struct DeviceTraits {
    Backend backend = Backend::Host;
    std::string name;
    int clusterSize = 4; ///< atoms in a cluster of the pair list: 4 or 8
    int laneCount = 1;   ///< threads in a team, such as a warp: 16, 32 or 64 on a GPU
    LaneExchange laneExchange = LaneExchange::LocalMemory;
    /// Arithmetic is done exactly as it is written, and every module gives the same bits however its work is
    /// shared out. See docs/reproducibility.md.
    bool reproducible = false;
    /// The simulations of this process that run on the GPU at once. Together they fill it, so each should
    /// do the least work rather than take the shortest time.
    int sharerCount = 1;
};

/// Preprocessor definitions that choose a variant of a kernel file.
using Defines = std::map<std::string, int>;

/// A reproducible GPU adds this one to every file's, and its compiler then changes no arithmetic.
inline constexpr const char* reproducibleDefine = "REPRODUCIBLE";

/// The bytes of one argument of a kernel.
using KernelArgument = std::span<const std::byte>;

/// A kernel file compiled for a GPU.
class Module {
public:
    virtual ~Module() = default;
    /// For Program, which checks the arguments. An error names the launch.
    void launch(const char* kernel, int groupCount, int groupSize, std::span<const KernelArgument> arguments);

private:
    virtual void start(const char* kernel, int groupCount, int groupSize,
                       std::span<const KernelArgument> arguments) = 0;
};

/// Work runs in the order it is given to its stream. `read`, `wait` and `kernelTimes` wait for all streams.
/// Clients use Buffer and Program rather than the untyped calls. Failures throw DeviceError.
class Device {
public:
    explicit Device(DeviceTraits traits) : traits_(std::move(traits)) {}
    virtual ~Device() = default;
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    [[nodiscard]] const DeviceTraits& traits() const { return traits_; }

    /// A handle to uninitialised memory, as kernels take it. Only on the host is it an address.
    virtual void* allocate(size_t bytes) = 0;
    /// Work already given may still use the memory.
    virtual void release(void* memory) noexcept = 0;
    /// The caller may reuse `from` at once.
    virtual void write(void* to, const void* from, size_t bytes) = 0;
    virtual void read(void* to, const void* from, size_t bytes) = 0;
    void copy(void* to, const void* from, size_t bytes) { copyPart(to, 0, from, 0, bytes); }
    virtual void copyPart(void* to, size_t toOffset, const void* from, size_t fromOffset, size_t bytes) = 0;
    virtual void zero(void* memory, size_t bytes) = 0;
    virtual void wait() = 0;

    /// Gives `work` to `stream`. Alone, this orders it with no work on other streams.
    template <typename Work>
    void onStream(Stream stream, const Work& work)
    {
        const ScopedValue current(currentStream_, stream);
        work();
    }
    /// Later work on `side` follows all that the main stream has been given so far. It may be replayed, if
    /// `join` follows in the same replay.
    void fork(Stream side) { order(Stream::Main, side); }
    /// Later work on the main stream follows all that `side` has been given so far.
    void join(Stream side) { order(side, Stream::Main); }

    /// Gives `work` to the current stream, to run after all that this function has given to any other.
    virtual void inTurn(const std::function<void()>& work) { work(); }
    /// Whether `when` may be used within Recordings::replay. That takes CUDA 12.4.
    [[nodiscard]] virtual bool hasBranches() const { return false; }
    /// Has the effect of `work()` if the int at this index of a buffer is not zero once the main stream has
    /// got here. The host does not wait. Work that branches is always a graph, and keeps to the main stream
    /// within the branch.
    virtual void when(const void* /*flags*/, int /*index*/, const std::function<void()>& /*work*/) {}
    /// Whether work is being given within Recordings::replay.
    [[nodiscard]] bool isInReplay() const { return isInReplay_; }
    /// A GPU calls `check` each time that it has waited for its work. It may throw, or be empty.
    void checkAfterWaits(std::function<void()> check) { afterWaits_ = std::move(check); }

    /// From now on kernels keep to about this `share` of a GPU's cores, from `first` on and round the end.
    /// Both are fractions. Returns how many cores those are, or zero if the device can't do that.
    virtual int keepToCores(double /*first*/, double /*share*/) { return 0; }

    /// Calls `work` while no other device of the process records a graph. A library that plans or frees may
    /// wait for the whole GPU, which would spoil the recording.
    virtual void undisturbed(const std::function<void()>& work) { work(); }
    /// Of a GPU's memory, or all that it has if the driver does not say.
    [[nodiscard]] virtual size_t freeBytes() { return 0; }

    /// Marks the present end of the current stream's work, and waits for that and for nothing later.
    virtual void mark() {}
    virtual void waitForMark() {}

    /// Host memory that is pinned. A kernel of CUDA's or of the host's can reach it at this address.
    virtual std::shared_ptr<std::byte> allocatePinned(size_t bytes) = 0;
    // For GPUs only: transfers that don't wait, between the device and such memory.
    virtual void startRead(void* /*to*/, const void* /*from*/, size_t /*fromOffset*/, size_t /*bytes*/) {}
    virtual void startWrite(void* /*to*/, size_t /*toOffset*/, const void* /*from*/, size_t /*bytes*/) {}

    /// For CUDA only: gives the main stream's part of `work` to a CUstream of the library's caller instead,
    /// after all earlier work, and before all later.
    virtual void onForeignStream(void* /*stream*/, const std::function<void()>& work) { work(); }
    /// For other libraries: the current stream as a CUstream, whose context becomes current, or as a
    /// cl_command_queue.
    virtual void* nativeQueue() { return nullptr; }
    /// Calls `work`, in which a library gives kernels to that queue. A timeline shows them as one, by `name`.
    /// They use the `buffers`, and any memory of the library's own must last as long as those do.
    virtual void runLibrary(const char* /*name*/, std::initializer_list<const void*> /*buffers*/,
                            const std::function<void()>& work)
    {
        work();
    }

    /// `file` is a path under src/. The module lives as long as the device. The host returns null: its
    /// kernels are linked in.
    virtual Module* compile(std::string_view file, const Defines& defines) = 0;

    /// The time spent in each kernel, which GPUs estimate from a sample of the launches. The caller may reset
    /// it.
    virtual KernelTimes& kernelTimes() { return kernelTimes_; }

    /// The host's time in each phase of its work with this device. It waits for nothing.
    [[nodiscard]] PhaseTimes& phaseTimes() { return phaseTimes_; }

    /// From now on every kernel and phase goes on `timeline`, which must outlive the device. A GPU's kernels
    /// arrive there when the host waits.
    void traceTo(Timeline& timeline) { timeline_ = &timeline; }
    /// Null unless it is traced.
    [[nodiscard]] Timeline* timeline() const { return timeline_; }

    /// The most memory that buffers have held at once.
    [[nodiscard]] size_t peakBytes() const { return peakBytes_; }

protected:
    virtual void order(Stream /*earlier*/, Stream /*later*/) {}
    virtual void replay(const Recordings& /*owner*/, std::string_view /*key*/,
                        const std::function<void()>& work)
    {
        work();
    }
    virtual void forget(const Recordings& /*owner*/) noexcept {}

    KernelTimes kernelTimes_;
    Stream currentStream_ = Stream::Main;
    std::function<void()> afterWaits_;

private:
    template <typename T>
    friend class Buffer;
    friend class Recordings;

    DeviceTraits traits_;
    PhaseTimes phaseTimes_;
    Timeline* timeline_ = nullptr;
    size_t heldBytes_ = 0, peakBytes_ = 0;
    bool isInReplay_ = false;
};

/// The work that one owner gives a device again and again, which CUDA records as graphs. They are forgotten
/// together, when this is destroyed or a buffer that any of them uses is released. Other owners keep theirs.
class Recordings {
public:
    explicit Recordings(Device& device, bool branches = false) : device_(device), branches_(branches) {}
    ~Recordings() { device_.forget(*this); }
    Recordings(const Recordings&) = delete;
    Recordings& operator=(const Recordings&) = delete;

    /// Has the effect of `work()`, which may only launch kernels, copy and zero. Until one of the buffers
    /// that it uses is released, equal keys must mean equal calls with equal arguments.
    void replay(std::string_view key, const std::function<void()>& work)
    {
        if (device_.isInReplay_) return work();
        const ScopedValue replaying(device_.isInReplay_, true);
        device_.replay(*this, key, work);
    }

    /// Whether the work may use Device::when.
    [[nodiscard]] bool branches() const { return branches_; }

private:
    Device& device_;
    bool branches_;
};

} // namespace quadrille

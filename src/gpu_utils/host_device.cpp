#include "gpu_utils/host_device.h"

#include "core/out_of_memory.h"
#include "gpu_utils/forks.h"
#include "gpu_utils/host_builds.h"
#include "gpu_utils/timeline.h"

#include <sys/mman.h>

#include <chrono>
#include <cstdlib>
#include <cstring>

namespace quadrille {
namespace {

class HostDevice final : public Device {
public:
    HostDevice(int threadCount, bool reproducible)
        : Device({.name = "CPU", .reproducible = reproducible}), threadCount_(threadCount)
    {
    }

    void* allocate(size_t bytes) override { return allocateOnHost(bytes); }
    void release(void* memory) noexcept override { std::free(memory); }
    void write(void* to, const void* from, size_t bytes) override { copy(to, from, bytes); }
    void read(void* to, const void* from, size_t bytes) override { copy(to, from, bytes); }
    void copyPart(void* to, size_t toOffset, const void* from, size_t fromOffset, size_t bytes) override
    {
        std::memcpy(static_cast<std::byte*>(to) + toOffset, static_cast<const std::byte*>(from) + fromOffset,
                    bytes);
    }
    void zero(void* memory, size_t bytes) override { std::memset(memory, 0, bytes); }
    void wait() override {}
    std::shared_ptr<std::byte> allocatePinned(size_t bytes) override
    {
        return {static_cast<std::byte*>(allocateOnHost(bytes)), std::free};
    }
    Module* compile(std::string_view /*file*/, const Defines& /*defines*/) override { return nullptr; }

    [[nodiscard]] int threadCount() const { return threadCount_; }

private:
    int threadCount_;
};

/// The threads that OpenMP really gives, which its own variables may limit.
int threadsGranted(int wanted)
{
    int granted = 1;
    omp_set_dynamic(0);
    if (wanted == 1) return granted;
    leadTeam([&] {
#pragma omp parallel num_threads(wanted)
        {
            prepareToThrow();
#pragma omp single
            granted = omp_get_num_threads();
        }
    });
    return granted;
}

void runOnThreads(Device& host, const char* name, int threadCount, const std::function<void(int)>& work)
{
    const auto start = std::chrono::steady_clock::now();
    if (threadCount == 1) {
        work(0);
    } else {
        std::exception_ptr error; // one that left a parallel region would end the process
        const auto region = [&] {
#pragma omp parallel num_threads(threadCount)
            try {
                prepareToThrow();
                work(omp_get_thread_num());
            } catch (...) {
#pragma omp critical
                error = std::current_exception();
            }
        };
        leadTeam(std::cref(region));
        if (error) std::rethrow_exception(error);
    }
    const auto duration = std::chrono::steady_clock::now() - start;
    if (Timeline* timeline = openTimeline(host)) {
        const Timeline::Time end = timeline->now();
        timeline->addKernel(name, Stream::Main, end - duration, end);
    }
    KernelTime& time = host.kernelTimes()[name];
    ++time.launches;
    ++time.timedLaunches;
    time.timedSeconds += std::chrono::duration<double>(duration).count();
}

} // namespace

void* allocateOnHost(size_t bytes)
{
    // With small pages, most rows of a large pair list cost a walk of the page tables.
    constexpr size_t cacheLine = 64, hugePage = size_t{2} << 20;
    const size_t alignment = bytes < hugePage ? cacheLine : hugePage;
    void* memory = std::aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
    if (memory == nullptr) throw OutOfHostMemory(bytes);
    if (alignment == hugePage) madvise(memory, bytes, MADV_HUGEPAGE); // only advice, so it may fail
    return memory;
}

bool runsFastBuilds()
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#else
    return true;
#endif
}

std::unique_ptr<Device> makeHostDevice(int threadCount, bool reproducible)
{
    return std::make_unique<HostDevice>(threadsGranted(threadCount), reproducible);
}

int hostThreadCount(const Device& host)
{
    return dynamic_cast<const HostDevice&>(host).threadCount();
}

void onEveryThread(Device& host, const char* name, const std::function<void(int)>& work)
{
    runOnThreads(host, name, hostThreadCount(host), work);
}

void shareOutItems(Device& host, const char* name, int count, const std::function<void(Items)>& work,
                   int fewestShared)
{
    const int threadCount = count < fewestShared ? 1 : hostThreadCount(host);
    runOnThreads(host, name, threadCount, [&](int thread) { work(shareOf(count, thread, threadCount)); });
}

} // namespace quadrille

#include "hardware/cpu.h"

#include "core/errors.h"

#include <hwloc.h>
#include <hwy/targets.h>
#include <omp.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

namespace quadrille {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap emptyBitmap()
{
    return {hwloc_bitmap_alloc(), hwloc_bitmap_free};
}

Bitmap affinityMask(hwloc_topology_t topology)
{
    Bitmap mask = emptyBitmap();
    if (hwloc_get_cpubind(topology, mask.get(), HWLOC_CPUBIND_PROCESS) != 0) hwloc_bitmap_fill(mask.get());
    // If OpenMP pins, it has narrowed the mask before main(). Its places hold what we were given.
    for (int place = 0; place < omp_get_num_places(); ++place) {
        std::vector<int> threads(omp_get_place_num_procs(place));
        omp_get_place_proc_ids(place, threads.data());
        for (const int thread : threads)
            hwloc_bitmap_set(mask.get(), thread);
    }
    return mask;
}

std::string simdLevel()
{
    // Highway gives the lowest bits to the best targets.
    const auto targets = hwy::SupportedTargets();
    const std::string name = hwy::TargetName(targets & -targets);
    return name.starts_with("AVX3") ? "AVX-512" : name;
}

/// From cgroup v2, whose file holds "max" in place of the first number if there is no limit.
int quota()
{
    long granted = 0, period = 0; // microseconds
    std::ifstream file("/sys/fs/cgroup/cpu.max");
    file.imbue(std::locale::classic()); // a host program's may take the space for a separator of thousands
    if (!(file >> granted >> period) || period <= 0) return 0;
    return static_cast<int>(std::max(1L, granted / period));
}

} // namespace

int CpuDescription::allowedThreadCount() const
{
    size_t count = 0;
    for (const std::vector<int>& core : allowedCores)
        count += core.size();
    return static_cast<int>(count);
}

Cpu::Cpu()
{
    hwloc_topology_t topology = nullptr;
    if (hwloc_topology_init(&topology) == 0) topology_.reset(topology, hwloc_topology_destroy);
    // That part of hwloc moves the thread to each processor in turn, and adds nothing to what Linux says.
    if (topology_) hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (topology_ && hwloc_topology_load(topology) == 0) return;
    if (errno == ENOMEM) throw std::bad_alloc();
    throw DeviceError("hwloc can't describe this machine's processors: {}.", std::strerror(errno));
}

CpuDescription Cpu::describe() const
{
    hwloc_topology_t topology = topology_.get();
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const char* model = package != nullptr ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
    const int coreDepth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);

    CpuDescription cpu{.model = model != nullptr ? model : "unknown",
                       .simdLevel = simdLevel(),
                       .coreCount = static_cast<int>(hwloc_get_nbobjs_by_depth(topology, coreDepth)),
                       .threadCount = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU),
                       .numaNodeCount = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE),
                       .quota = quota()};
    cpu.model.erase(cpu.model.find_last_not_of(' ') + 1);

    const Bitmap mask = affinityMask(topology);
    for (int n = 0; n < cpu.coreCount; ++n) {
        hwloc_const_cpuset_t core = hwloc_get_obj_by_depth(topology, coreDepth, n)->cpuset;
        std::vector<int> allowed;
        for (int thread = hwloc_bitmap_first(core); thread >= 0; thread = hwloc_bitmap_next(core, thread))
            if (hwloc_bitmap_isset(mask.get(), thread)) allowed.push_back(thread);
        if (!allowed.empty()) cpu.allowedCores.push_back(std::move(allowed));
    }
    return cpu;
}

bool Cpu::pin(std::span<const int> places) const
{
    bool pinned = true;
#pragma omp parallel num_threads(places.size()) reduction(&& : pinned)
    {
        const Bitmap place = emptyBitmap();
        hwloc_bitmap_only(place.get(), places[omp_get_thread_num()]);
        pinned = hwloc_set_cpubind(topology_.get(), place.get(), HWLOC_CPUBIND_THREAD) == 0;
    }
    return pinned;
}

void Cpu::confine(int threadCount, const CpuDescription& share) const
{
    const Bitmap places = emptyBitmap();
    for (const std::vector<int>& core : share.allowedCores)
        for (const int thread : core)
            hwloc_bitmap_set(places.get(), thread);
#pragma omp parallel num_threads(threadCount)
    hwloc_set_cpubind(topology_.get(), places.get(), HWLOC_CPUBIND_THREAD);
}

} // namespace quadrille

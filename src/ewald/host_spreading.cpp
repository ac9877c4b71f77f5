#include "ewald/host_spreading.h"

#include "ewald/kernels/splines.h"
#include "gpu_utils/host_device.h"

namespace quadrille {
namespace {

constexpr int runLength = 16;

Items slotsOf(int run, AtomOrder atoms)
{
    return {run * runLength, std::min((run + 1) * runLength, atoms.slotCount)};
}

std::uint64_t bitOf(int thread)
{
    return std::uint64_t{1} << thread % 64;
}

/// Returns the threads that take any of them. `takersFrom` has those of an atom, by its first plane.
KERNEL std::uint64_t locateRun(Items items, int order, MeshWindow w, PeriodicBox box, const int* atomInSlot,
                               const Float4* positions, const std::uint64_t* takersFrom, Float4* coordinates)
{
    std::uint64_t takers = 0;
    FOR_EACH_ITEM (slot) {
        if (atomInSlot[slot] < 0) continue;
        const Float3 u = meshCoordinates(box, w.mesh, positions[atomInSlot[slot]]);
        coordinates[slot] = withW(u, 0);
        takers |= takersFrom[firstPoint(order, u.x, w.mesh.x, w.origin.x, w.size.x)];
    }
    return takers;
}

FUNCTION void spreadAtom(int order, Float4 u, float source, const MeshWindow& w, Items planes, int* sums)
{
    const Spline x = splineAt(order, u.x, w.mesh.x, w.origin.x, w.size.x);
    const Spline y = splineAt(order, u.y, w.mesh.y, w.origin.y, w.size.y);
    const Spline z = splineAt(order, u.z, w.mesh.z, w.origin.z, w.size.z);
    const auto overRows = [&](const auto& addRow) __attribute__((always_inline))
    {
        UNROLL
        for (int i = 0; i < order; ++i) {
            if (x.points[i] < planes.begin || x.points[i] >= planes.end) continue;
            UNROLL
            for (int j = 0; j < order; ++j)
                addRow(sums + Int64{x.points[i] * w.size.y + y.points[j]} * w.size.z,
                       source * x.weights[i] * y.weights[j]);
        }
    };

    // Unsigned sums wrap around as a GPU's do. No weight is negative, so adding a half rounds to nearest.
    using Floats [[gnu::vector_size(16)]] = float;
    using Ints [[gnu::vector_size(16)]] = int;
    using Words [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = UInt;
    const float half = std::copysign(0.5F, source);
    const auto addPoints = [&](int from, int* row, float weight) __attribute__((always_inline))
    {
        UNROLL
        for (int k = from; k < order; ++k)
            reinterpret_cast<UInt*>(row)[z.points[k]] += static_cast<int>(weight * z.weights[k] + half);
    };
    if (!isUnbroken(order, &z))
        return overRows([&](int* row, float weight)
                            __attribute__((always_inline)) { addPoints(0, row, weight); });

    const Floats firstFour{z.weights[0], z.weights[1], z.weights[2], z.weights[3]};
    overRows([&](int* row, float weight) __attribute__((always_inline)) {
        *reinterpret_cast<Words*>(row + z.points[0]) +=
            __builtin_convertvector(__builtin_convertvector(weight * firstFour + half, Ints), Words);
        addPoints(4, row, weight);
    });
}

KERNEL void spreadRun(Items items, int order, MeshWindow window, Items planes, float scale,
                      const int* atomInSlot, const Float4* coordinates, const float* sources, int* sums)
{
    FOR_EACH_ITEM (slot) {
        const int atom = atomInSlot[slot];
        if (atom >= 0 && sources[atom] != 0)
            WITH_ORDER(order, spreadAtom, coordinates[slot], scale * sources[atom], window, planes, sums);
    }
}

} // namespace

void HostSpreading::locate(const Particles& particles, AtomOrder atoms, int order, const MeshWindow& window)
{
    Device& host = particles.positions.device();
    order_ = order;
    window_ = window;
    coordinates_.resize(atoms.slotCount);
    takers_.resize((atoms.slotCount + runLength - 1) / runLength);

    const int threadCount = hostThreadCount(host), period = window.mesh.x;
    std::vector<std::uint64_t> takersFrom(period);
    for (int thread = 0; thread < threadCount; ++thread) {
        const Items planes = shareOf(window.size.x, thread, threadCount);
        for (int first = planes.begin - order + 1; first < planes.end && planes.begin < planes.end; ++first)
            takersFrom[wrapped(first + period, period)] |= bitOf(thread);
    }
    shareOutItems(host, "locateOnMesh", static_cast<int>(takers_.size()), [&](Items items) {
        FOR_EACH_ITEM (run)
            takers_[run] = locateRun(slotsOf(run, atoms), order, window, *particles.box.handle(),
                                     atoms.atomInSlot.handle(), particles.positions.handle(),
                                     takersFrom.data(), coordinates_.data());
    });
}

void HostSpreading::spread(AtomOrder atoms, const Buffer<float>& sources, float scale,
                           Buffer<int>& sums) const
{
    const int threadCount = hostThreadCount(sums.device());
    onEveryThread(sums.device(), "spreadOnMesh", [&](int thread) {
        const Items planes = shareOf(window_.size.x, thread, threadCount);
        for (int run = 0; run < std::ssize(takers_); ++run)
            if ((takers_[run] & bitOf(thread)) != 0)
                spreadRun(slotsOf(run, atoms), order_, window_, planes, scale, atoms.atomInSlot.handle(),
                          coordinates_.data(), sources.handle(), sums.handle());
    });
}

} // namespace quadrille

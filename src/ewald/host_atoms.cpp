#include "ewald/host_atoms.h"

#include "ewald/kernels/atoms.h"
#include "gpu_utils/host_builds.h"
#include "gpu_utils/host_device.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace quadrille {

constexpr int runLength = 64;

/// The atoms in some consecutive slots. Each loop over them does one thing, so that it is either vectorised
/// or has many cache misses in flight.
struct LocatedRun {
    int atoms[runLength];          ///< -1 for none
    float fractions[3][runLength]; ///< of a cell, along each axis
    int firstPoints[3][runLength]; ///< in the window
    std::uint64_t takers;          ///< a bit for each thread, modulo 64, whose slab they reach
};

namespace {

struct Layout {
    int order, period; ///< the second is along z
    const int *planes, *rows;
};

/// A potential, and by atom the sources that feel it.
struct Felt {
    const float *sources, *potential;
};

std::uint64_t bitOf(int thread)
{
    return std::uint64_t{1} << thread % 64;
}

/// `takersFrom` has the takers of an atom, by its first plane.
KERNEL void locateRun(std::span<const int> atoms, int order, MeshWindow w, PeriodicBox box,
                      const Float4* positions, const std::uint64_t* takersFrom, LocatedRun* RESTRICT run)
{
    std::fill(std::ranges::copy(atoms, run->atoms).out, std::end(run->atoms), -1);
    Float4 own[runLength];
    for (int n = 0; n < runLength; ++n)
        own[n] = run->atoms[n] < 0 ? Float4{} : positions[run->atoms[n]];
    for (int n = 0; n < runLength; ++n) {
        const Float3 u = meshCoordinates(box, w.mesh, makeFloat4(own[n].x, own[n].y, own[n].z, 0));
        const auto place = [&](int axis, float coordinate, int meshSize, int origin, int size) {
            run->fractions[axis][n] = fractionOfCell(coordinate, meshSize);
            run->firstPoints[axis][n] = firstPoint(order, coordinate, meshSize, origin, size);
        };
        place(alongX, u.x, w.mesh.x, w.origin.x, w.size.x);
        place(alongY, u.y, w.mesh.y, w.origin.y, w.size.y);
        place(alongZ, u.z, w.mesh.z, w.origin.z, w.size.z);
    }
    std::uint64_t takers = 0;
    for (int n = 0; n < runLength; ++n)
        if (run->atoms[n] >= 0) takers |= takersFrom[run->firstPoints[alongX][n]];
    run->takers = takers;
}

FUNCTION std::array<float, runLength> sourcesOf(const LocatedRun& run, const float* sources)
{
    std::array<float, runLength> own;
    for (int n = 0; n < runLength; ++n)
        own[n] = run.atoms[n] < 0 ? 0 : sources[run.atoms[n]];
    return own;
}

/// Returns whether the points of each of its rows follow each other in memory.
FUNCTION bool findSplinesOf(int order, const LocatedRun& run, int n, const Layout& layout, Splines& s)
{
    findWeights(order, Quad{run.fractions[alongX][n], run.fractions[alongY][n], run.fractions[alongZ][n]},
                &s);
    const int* planes = layout.planes + run.firstPoints[alongX][n];
    const int* rows = layout.rows + run.firstPoints[alongY][n];
    const int column = run.firstPoints[alongZ][n];
    UNROLL
    for (int k = 0; k < order; ++k) {
        s.planes[k] = planes[k];
        s.rows[k] = rows[k];
        s.columns[k] = k == 0 ? column : wrapped(column + k, layout.period);
    }
    return column + order <= layout.period;
}

/// Unsigned, so that sums wrap around as a GPU's do.
using Words [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = UInt;

/// As `roundToInt`, in one instruction.
FUNCTION Words rounded(Quad q)
{
#ifdef __SSE2__
    return reinterpret_cast<Words>(_mm_cvtps_epi32(q));
#else
    return Words{UInt(roundToInt(q[0])), UInt(roundToInt(q[1])), UInt(roundToInt(q[2])),
                 UInt(roundToInt(q[3]))};
#endif
}

/// `owned` is a range of points.
FUNCTION void addToRows(int order, bool unbroken, const Splines& s, float source, Items owned, int* sums)
{
    const Quad inLayers[2] = {source * quadAlongZ(s.weights),
                              source *
                                  Quad{s.weights[min(4, order - 1)][alongZ], s.weights[order - 1][alongZ]}};
    UNROLL
    for (int i = 0; i < order; ++i) {
        if (s.planes[i] < owned.begin || s.planes[i] >= owned.end) continue;
        UInt* plane = reinterpret_cast<UInt*>(sums) + s.planes[i];
        UNROLL
        for (int j = 0; j < order; ++j) {
            const auto sharesOf = [&](int quad) __attribute__((always_inline))
            {
                return rounded(SHARE_OF_POINT(inLayers[quad], s.weights[i][alongX], s.weights[j][alongY]));
            };
            if (unbroken) *reinterpret_cast<Words*>(plane + s.columns[0] + s.rows[j]) += sharesOf(0);
            UNROLL
            for (int k = unbroken ? 4 : 0; k < order; ++k)
                plane[s.rows[j] + s.columns[k]] += sharesOf(k / 4)[k % 4];
        }
    }
}

FUNCTION void spreadAtOrder(int order, const LocatedRun& run, Layout layout, Items owned, float scale,
                            const float* sources, int* sums)
{
    const std::array own = sourcesOf(run, sources);
    for (unsigned turn = 0; turn < runLength; ++turn) {
        // Neighbours share points, and a load has to wait for a recent store that it partly overlaps.
        const int n = turn % 4 * (runLength / 4) + turn / 4;
        if (own[n] == 0) continue;
        Splines s;
        if (findSplinesOf(order, run, n, layout, s))
            addToRows(order, true, s, scale * own[n], owned, sums);
        else
            addToRows(order, false, s, scale * own[n], owned, sums);
    }
}

KERNEL void spreadRun(const LocatedRun& run, Layout layout, Items owned, float scale, const float* sources,
                      int* sums)
{
    WITH_ORDER(layout.order, spreadAtOrder(fixedOrder, run, layout, owned, scale, sources, sums));
}

FUNCTION void gatherAtOrder(int order, const LocatedRun& run, Layout layout, Int4 mesh, PeriodicBox box,
                            const std::array<float, runLength>& own, const float* potential, Float4* forces)
{
    Float3 gradients[runLength];
    for (int n = 0; n < runLength; ++n) {
        if (own[n] == 0) continue;
        __builtin_prefetch(forces + run.atoms[n], 1);
        Splines s;
        gradients[n] = findSplinesOf(order, run, n, layout, s) ? sumGradient(order, true, &s, potential)
                                                               : sumGradient(order, false, &s, potential);
    }
    for (int n = 0; n < runLength; ++n)
        if (own[n] != 0)
            forces[run.atoms[n]] = forces[run.atoms[n]] + meshForce(box, mesh, own[n], gradients[n]);
}

/// It leaves out the atoms that have one of the `changes`, unless those are null. Returns whether there are
/// any.
KERNEL bool gatherRun(const LocatedRun& run, Layout layout, Int4 mesh, const PeriodicBox& box, Felt felt,
                      const float* changes, Float4* forces)
{
    std::array own = sourcesOf(run, felt.sources);
    bool hasChanges = false;
    for (int n = 0; changes != nullptr && n < runLength; ++n) {
        if (run.atoms[n] < 0 || changes[run.atoms[n]] == 0) continue;
        own[n] = 0;
        hasChanges = true;
    }
    WITH_ORDER(layout.order, gatherAtOrder(fixedOrder, run, layout, mesh, box, own, felt.potential, forces));
    return hasChanges;
}

/// For the atoms that have a change, which are few. It copies what each feels to a small mesh of its own.
KERNEL void gatherChanges(const LocatedRun& run, Layout layout, Int4 mesh, const PeriodicBox& box,
                          Felt ofSources, Felt ofChanges, Float4* forces)
{
    const int order = std::clamp<int>(layout.order, lowestOrder, highestOrder);
    for (int n = 0; n < runLength; ++n) {
        const int atom = run.atoms[n];
        if (atom < 0 || ofChanges.sources[atom] == 0) continue;
        const Float2 shares{ofSources.sources[atom], ofChanges.sources[atom]};
        Splines s{};
        findSplinesOf(order, run, n, layout, s);
        float mixed[highestOrder * highestOrder * highestOrder], *next = mixed;
        for (int i = 0; i < order; ++i)
            for (int j = 0; j < order; ++j)
                for (int k = 0; k < order; ++k) {
                    const int point = s.planes[i] + s.rows[j] + s.columns[k];
                    *next++ = mixedPotential(shares, ofSources.potential[point], ofChanges.potential[point]);
                }
        for (int k = 0; k < order; ++k) {
            s.planes[k] = k * order * order;
            s.rows[k] = k * order;
            s.columns[k] = k;
        }
        forces[atom] = forces[atom] + meshForce(box, mesh, 1, sumGradient(order, true, &s, mixed));
    }
}

void listStarts(int count, int period, int stride, std::vector<int>& starts)
{
    starts.resize(count);
    for (int n = 0; n < count; ++n)
        starts[n] = n % period * stride;
}

} // namespace

HostAtoms::HostAtoms() = default;
HostAtoms::~HostAtoms() = default;

void HostAtoms::locate(const Particles& particles, AtomOrder atoms, int order, const MeshWindow& window)
{
    Device& host = particles.positions.device();
    order_ = order;
    window_ = window;
    listStarts(window.size.x + order, window.mesh.x, window.size.y * window.size.z, planes_);
    listStarts(window.size.y + order, window.mesh.y, window.size.z, rows_);
    const size_t runCount = (atoms.slotCount + runLength - 1) / runLength;
    runs_.reserve(runCount);
    runs_.resize(runCount);

    const int threadCount = hostThreadCount(host), period = window.mesh.x;
    std::vector<std::uint64_t> takersFrom(period);
    for (int thread = 0; thread < threadCount; ++thread) {
        const Items planes = shareOf(window.size.x, thread, threadCount);
        for (int first = planes.begin - order + 1; first < planes.end && planes.begin < planes.end; ++first)
            takersFrom[wrapped(first + period, period)] |= bitOf(thread);
    }
    shareOutItems(host, "locateOnMesh", static_cast<int>(runCount), [&](Items items) {
        FOR_EACH_ITEM (run) {
            const int first = run * runLength;
            HostBuilds<locateRun>::on(host)(
                std::span(atoms.atomInSlot->handle() + first, std::min(runLength, atoms.slotCount - first)),
                order, window, *particles.box.handle(), particles.positions.handle(), takersFrom.data(),
                &runs_[run]);
        }
    });
}

void HostAtoms::spread(const Buffer<float>& sources, float scale, Buffer<int>& sums) const
{
    Device& host = sums.device();
    const Layout layout{order_, window_.mesh.z, planes_.data(), rows_.data()};
    const int threadCount = hostThreadCount(host), area = window_.size.y * window_.size.z;
    onEveryThread(host, "spreadOnMesh", [&](int thread) {
        const Items planes = shareOf(window_.size.x, thread, threadCount);
        for (const LocatedRun& run : runs_)
            if ((run.takers & bitOf(thread)) != 0)
                HostBuilds<spreadRun>::on(host)(run, layout, {planes.begin * area, planes.end * area}, scale,
                                                sources.handle(), sums.handle());
    });
}

void HostAtoms::gather(const Buffer<float>& sources, const Buffer<float>& potential, Particles& particles,
                       const Buffer<float>* weightedChanges, const Buffer<float>* ofChanges) const
{
    Device& host = potential.device();
    const Layout layout{order_, window_.mesh.z, planes_.data(), rows_.data()};
    const Felt felt{sources.handle(), potential.handle()};
    const Felt changes = ofChanges != nullptr ? Felt{weightedChanges->handle(), ofChanges->handle()} : Felt{};
    const PeriodicBox& box = *particles.box.handle();
    Float4* forces = particles.forces.handle();
    shareOutItems(host, "gatherFromMesh", static_cast<int>(runs_.size()), [&](Items items) {
        FOR_EACH_ITEM (run)
            if (HostBuilds<gatherRun>::on(host)(runs_[run], layout, window_.mesh, box, felt, changes.sources,
                                                forces))
                HostBuilds<gatherChanges>::on(host)(runs_[run], layout, window_.mesh, box, felt, changes,
                                                    forces);
    });
}

} // namespace quadrille

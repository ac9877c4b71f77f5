// Quadrille's own transform on a CPU. A thread copies a few lines at a time into a tile, with one line in
// each SIMD lane, and so each line gets just the operations that a GPU gives it.
#include "ewald/fft/libraries.h"
#include "ewald/kernels/butterflies.h"
#include "ewald/line_plan.h"
#include "gpu_utils/host_builds.h"
#include "gpu_utils/host_device.h"

#include <cstring>

namespace quadrille {
namespace {

/// A build that may fuse operations is of no use here, and would only take time to compile.
template <auto kernel>
auto asWritten()
{
    return runsFastBuilds() ? HostBuilds<kernel>::asWritten : HostBuilds<kernel>::portable;
}

/// A `fixedRadix` of zero stands for any that is larger than `largestRadix`.
template <int fixedRadix>
KERNEL void passOverTile(int length, int done, int radix, const Float2* RESTRICT roots,
                         const Complex* RESTRICT from, Complex* RESTRICT to)
{
    if (fixedRadix != 0) radix = fixedRadix;
    const int count = length / radix;
    for (int place = 0; place < done; ++place)
        for (int number = place; number < count; number += done) {
            const Butterfly b{radix, count, done, 1, number, place};
            if constexpr (fixedRadix != 0)
                wholeButterfly(b, roots, from, to);
            else
                for (int k = 0; 2 * k <= radix; ++k)
                    partOfButterfly(b, k, roots, from, to);
        }
}

/// Processors from before AVX2 take every radix as a large one, which saves compiling it.
template <int fixedRadix = largestRadix>
auto passFor(int radix)
{
    if constexpr (fixedRadix == 1)
        return asWritten<passOverTile<0>>();
    else
        return radix == fixedRadix && runsFastBuilds() ? HostBuilds<passOverTile<fixedRadix>>::asWritten
                                                       : passFor<fixedRadix - 1>(radix);
}

/// One thread's arrays.
struct Tiles {
    std::vector<Complex> present, next;
};

/// The transform along one axis.
class TilePlan {
public:
    explicit TilePlan(int length) : length(length), roots_(rootsOf(length))
    {
        for (const int radix : radicesOf(length))
            passes_.emplace_back(radix, passFor(radix));
    }

    void transform(Tiles& tiles) const
    {
        for (int done = 1; const auto& [radix, pass] : passes_) {
            pass(length, done, radix, roots_.data(), tiles.present.data(), tiles.next.data());
            std::swap(tiles.present, tiles.next);
            done *= radix;
        }
    }

    int length;

private:
    std::vector<Float2> roots_;
    std::vector<std::pair<int, HostBuilds<passOverTile<0>>::Function>> passes_;
};

/// Some lines of the spectrum that lie side by side.
struct Columns {
    Float2* first;
    int count, length;
    ptrdiff_t pitch;
    bool areSwapped; ///< in the tile
};

KERNEL void takeColumns(Columns columns, Complex* RESTRICT tile)
{
    for (int k = 0; k < columns.length; ++k) {
        const auto* waves = &columns.first[k * columns.pitch].x;
        OfEachLine low, high;
        if (columns.count == linesInTile) {
            std::memcpy(&low, waves, sizeof low);
            std::memcpy(&high, waves + linesInTile, sizeof high);
        } else {
            // Reading on would meet another thread's lines, or the end of the spectrum.
            const auto at = [&](int n) { return waves[std::min(n, 2 * columns.count - 1)]; };
            low = OfEachLine{at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)};
            high = OfEachLine{at(8), at(9), at(10), at(11), at(12), at(13), at(14), at(15)};
        }
        // The lines may be in any order, and this one is the quickest to get.
        const Complex point{__builtin_shufflevector(low, high, 0, 2, 8, 10, 4, 6, 12, 14),
                            __builtin_shufflevector(low, high, 1, 3, 9, 11, 5, 7, 13, 15)};
        tile[k] = columns.areSwapped ? swapped(point) : point;
    }
}

KERNEL void giveColumns(Columns columns, const Complex* RESTRICT tile)
{
    for (int k = 0; k < columns.length; ++k) {
        const Complex point = columns.areSwapped ? swapped(tile[k]) : tile[k];
        const OfEachLine low = __builtin_shufflevector(point.x, point.y, 0, 8, 1, 9, 4, 12, 5, 13),
                         high = __builtin_shufflevector(point.x, point.y, 2, 10, 3, 11, 6, 14, 7, 15);
        Float2* waves = columns.first + k * columns.pitch;
        if (columns.count == linesInTile) {
            std::memcpy(&waves[0].x, &low, sizeof low);
            std::memcpy(&waves[linesInTile / 2].x, &high, sizeof high);
            continue;
        }
        UNROLL
        for (int n = 0; n < linesInTile - 1; ++n)
            if (const int at = 2 * n % linesInTile; n < columns.count)
                waves[n] =
                    n < linesInTile / 2 ? Float2{low[at], low[at + 1]} : Float2{high[at], high[at + 1]};
    }
}

/// Up to two rows of a plane for each line of a tile.
struct Rows {
    float* points;
    Float2* waves;
    int count, length;

    [[nodiscard]] int waveCount() const { return length / 2 + 1; }
};

FUNCTION float* partOfTile(Complex* tile, int row, bool isSwapped = false)
{
    return reinterpret_cast<float*>(tile) + (row % 2 != int{isSwapped} ? linesInTile : 0) + row / 2;
}

constexpr ptrdiff_t floatsInPoint = sizeof(Complex) / sizeof(float);

KERNEL void takePoints(Rows rows, Complex* RESTRICT tile)
{
    if (rows.count < floatsInPoint) std::fill_n(tile, rows.length, complexZero());
    for (int row = 0; row < rows.count; ++row, rows.points += rows.length) {
        float* part = partOfTile(tile, row);
        UNROLL
        for (int z = 0; z < rows.length; ++z)
            part[z * floatsInPoint] = rows.points[z];
    }
}

KERNEL void givePoints(Rows rows, Complex* RESTRICT tile)
{
    for (int row = 0; row < rows.count; ++row, rows.points += rows.length) {
        const float* part = partOfTile(tile, row, /*isSwapped=*/true);
        UNROLL
        for (int z = 0; z < rows.length; ++z)
            rows.points[z] = part[z * floatsInPoint];
    }
}

KERNEL void giveWaves(Rows rows, const Complex* RESTRICT tile)
{
    for (int k = 0; k < rows.waveCount(); ++k)
        for (const int second : {0, 1}) {
            const Complex wave = waveOfRow(tile[k], tile[k > 0 ? rows.length - k : 0], second);
            UNROLL
            for (int line = 0; line < linesInTile; ++line)
                if (const ptrdiff_t row = 2 * line + second; row < rows.count)
                    rows.waves[row * rows.waveCount() + k] = {wave.x[line], wave.y[line]};
        }
}

/// It goes through `spare`, which gets the waves of the first rows and of the second in turn.
KERNEL void takeWaves(Rows rows, Complex* RESTRICT spare, Complex* RESTRICT tile)
{
    const int count = rows.waveCount();
    if (rows.count < floatsInPoint) std::fill_n(spare, 2 * count, complexZero());
    for (int row = 0; row < rows.count; ++row, rows.waves += count) {
        float* parts = partOfTile(spare + row % 2, row - row % 2);
        for (int k = 0; k < count; ++k, parts += 2 * floatsInPoint) {
            parts[0] = rows.waves[k].x;
            parts[linesInTile] = rows.waves[k].y;
        }
    }
    for (int k = 0; k < count; ++k, spare += 2) {
        const Mirrored points = pointsOfLine(spare[0], spare[1], k == 0 || 2 * k == rows.length);
        tile[k] = points.own;
        tile[k > 0 ? rows.length - k : 0] = points.mirrored;
    }
}

class OwnOnHost final : public Fft {
public:
    OwnOnHost(Device& host, FftShape shape)
        : host_(host), shape_(shape), planeWaves_(shape.y * shape.rowLength()), alongX_(shape.x),
          alongY_(shape.y), alongZ_(shape.z)
    {
        const std::vector<Complex> tile(std::max({shape.x, shape.y, shape.z + 2}));
        tiles_.assign(hostThreadCount(host), {tile, tile});
    }

    void run(FftWay way, Buffer<float>& real, Buffer<Float2>& spectrum) override
    {
        const int threadCount = hostThreadCount(host_), tileCount = (planeWaves_ - 1) / linesInTile + 1;
        onEveryThread(host_, "transformMesh", [&](int thread) {
            // Neighbours in `tiles_` share a cache line, which each pass would write to.
            Tiles tiles = std::move(tiles_[thread]);
            const auto transformPlanes = [&] {
                const Items planes = shareOf(shape_.x, thread, threadCount);
                for (ptrdiff_t x = planes.begin; x < planes.end; ++x)
                    transformPlane(way, real.handle() + x * shape_.y * shape_.z,
                                   spectrum.handle() + x * planeWaves_, tiles);
            };
            if (way == FftWay::ToSpectrum) {
                transformPlanes();
#pragma omp barrier
            }
            const Items own = shareOf(tileCount, thread, threadCount);
            transformColumns(way, alongX_, spectrum.handle(), planeWaves_,
                             {own.begin * linesInTile, std::min(own.end * linesInTile, planeWaves_)}, tiles);
            if (way == FftWay::FromSpectrum) {
#pragma omp barrier
                transformPlanes();
            }
            tiles_[thread] = std::move(tiles);
        });
    }

private:
    static void transformColumns(FftWay way, const TilePlan& plan, Float2* waves, int pitch, Items lines,
                                 Tiles& tiles)
    {
        for (int first = lines.begin; first < lines.end; first += linesInTile) {
            const Columns columns{waves + first, std::min<int>(linesInTile, lines.end - first), plan.length,
                                  pitch, way == FftWay::FromSpectrum};
            asWritten<takeColumns>()(columns, tiles.present.data());
            plan.transform(tiles);
            asWritten<giveColumns>()(columns, tiles.present.data());
        }
    }

    void transformPlane(FftWay way, float* points, Float2* waves, Tiles& tiles) const
    {
        const int rowLength = shape_.rowLength();
        if (way == FftWay::FromSpectrum)
            transformColumns(way, alongY_, waves, rowLength, {0, rowLength}, tiles);
        for (ptrdiff_t y = 0; y < shape_.y; y += floatsInPoint) {
            const Rows rows{points + y * shape_.z, waves + y * rowLength,
                            static_cast<int>(std::min(floatsInPoint, shape_.y - y)), shape_.z};
            if (way == FftWay::ToSpectrum) {
                asWritten<takePoints>()(rows, tiles.present.data());
                alongZ_.transform(tiles);
                asWritten<giveWaves>()(rows, tiles.present.data());
            } else {
                asWritten<takeWaves>()(rows, tiles.next.data(), tiles.present.data());
                alongZ_.transform(tiles);
                asWritten<givePoints>()(rows, tiles.present.data());
            }
        }
        if (way == FftWay::ToSpectrum)
            transformColumns(way, alongY_, waves, rowLength, {0, rowLength}, tiles);
    }

    Device& host_;
    FftShape shape_;
    int planeWaves_;
    TilePlan alongX_, alongY_, alongZ_;
    std::vector<Tiles> tiles_; ///< by thread
};

} // namespace

std::unique_ptr<Fft> makeOwnOnHost(Device& host, FftShape shape)
{
    return std::make_unique<OwnOnHost>(host, shape);
}

} // namespace quadrille

// Untimed, FFTW plans well only for complex transforms along one axis, from one small array to another: its
// own real and in-place transforms of a mesh take up to three times as long. So each thread copies a plane at
// a time to arrays of its own. All planes then have one plan, and the bits are the same for any number of
// threads.
#include "core/errors.h"
#include "ewald/fft/libraries.h"
#include "gpu_utils/forks.h"
#include "gpu_utils/host_builds.h"
#include "gpu_utils/host_device.h"

#include <fftw3.h>

namespace quadrille {
namespace {

/// FFTW aborts if it can't allocate. So this takes more than it needs for lines of this length, or throws,
/// and gives that back.
void requireRoomForFftw(int length)
{
    constexpr size_t forPlanner = 1 << 20, forEachPoint = 256;
    std::free(allocateOnHost(forPlanner + forEachPoint * length));
}

/// One thread's arrays.
struct Bench {
    Buffer<Float2> from, to;
};

fftwf_complex* complexIn(Buffer<Float2>& values)
{
    return reinterpret_cast<fftwf_complex*>(values.handle());
}

/// The transforms of `count` lines, whose points are `stride` apart and whose starts are `distance` apart.
class Lines {
public:
    Lines(Bench& bench, int length, int count, int stride, int distance)
    {
        const auto lock = lockSharedState(); // FFTW has one planner for the whole process
        requireRoomForFftw(length);
        for (const FftWay way : {FftWay::ToSpectrum, FftWay::FromSpectrum}) {
            fftwf_plan plan =
                fftwf_plan_many_dft(1, &length, count, complexIn(bench.from), nullptr, stride, distance,
                                    complexIn(bench.to), nullptr, stride, distance,
                                    way == FftWay::ToSpectrum ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
            if (plan == nullptr) throw DeviceError("FFTW can't plan a transform of the PME mesh.");
            plans_[static_cast<int>(way)].reset(plan, [](fftwf_plan old) {
                const auto lock = lockSharedState();
                fftwf_destroy_plan(old);
            });
        }
    }

    void run(FftWay way, Bench& bench) const
    {
        fftwf_execute_dft(plans_[static_cast<int>(way)].get(), complexIn(bench.from), complexIn(bench.to));
    }

private:
    std::array<std::shared_ptr<fftwf_plan_s>, 2> plans_;
};

// Two real rows a and b are transformed as one complex row, c = a + i b. The spectrum of a real row is the
// conjugate of its mirror image, which tells the two apart.

KERNEL void separateSpectra(int length, const Float2* RESTRICT c, Float2* RESTRICT a, Float2* RESTRICT b)
{
    a[0] = {c[0].x, 0};
    b[0] = {c[0].y, 0};
    for (int k = 1; k <= length / 2; ++k) {
        a[k] = {0.5F * (c[k].x + c[length - k].x), 0.5F * (c[k].y - c[length - k].y)};
        b[k] = {0.5F * (c[k].y + c[length - k].y), 0.5F * (c[length - k].x - c[k].x)};
    }
}

KERNEL void joinSpectra(int length, const Float2* RESTRICT a, const Float2* RESTRICT b, Float2* RESTRICT c)
{
    for (int k = 1; k <= length / 2; ++k)
        c[k] = {a[k].x - b[k].y, a[k].y + b[k].x};
    for (int k = 1; k <= length / 2; ++k)
        c[length - k] = {a[k].x + b[k].y, b[k].x - a[k].y};
    // These waves are their own mirror images, so only their real parts count.
    c[0] = {a[0].x, b[0].x};
    if (length % 2 == 0) c[length / 2] = {a[length / 2].x, b[length / 2].x};
}

class Fftw final : public Fft {
public:
    Fftw(Device& host, FftShape shape)
        : host_(host), shape_(shape), rowLength_(shape.rowLength()), planeWaves_(shape.y * rowLength_),
          benches_(makeBenches(host, shape)),
          alongX_(benches_[0], shape.x, shape.rowLength(), shape.rowLength(), 1),
          alongY_(benches_[0], shape.y, shape.rowLength(), shape.rowLength(), 1),
          alongZ_(benches_[0], shape.z, (shape.y + 1) / 2, 1, shape.z)
    {
    }

    void run(FftWay way, Buffer<float>& real, Buffer<Float2>& spectrum) override
    {
        const int threadCount = hostThreadCount(host_);
        const ptrdiff_t planePoints = ptrdiff_t{shape_.y} * shape_.z;
        onEveryThread(host_, "transformMesh", [&](int thread) {
            Bench& bench = benches_[thread];
            const Items planes =
                shareOf(shape_.axes == FftShape::Axes::X ? 0 : shape_.x, thread, threadCount);
            const Items sheets =
                shareOf(shape_.axes == FftShape::Axes::YZ ? 0 : shape_.y, thread, threadCount);
            if (way == FftWay::ToSpectrum) {
                for (int x = planes.begin; x < planes.end; ++x)
                    planeToSpectrum(real.handle() + x * planePoints, spectrum.handle() + x * planeWaves_,
                                    bench);
#pragma omp barrier
            }
            for (int y = sheets.begin; y < sheets.end; ++y)
                transformSheet(way, spectrum.handle() + y * rowLength_, bench);
            if (way == FftWay::FromSpectrum) {
#pragma omp barrier
                for (int x = planes.begin; x < planes.end; ++x)
                    planeFromSpectrum(spectrum.handle() + x * planeWaves_, real.handle() + x * planePoints,
                                      bench);
            }
        });
    }

private:
    static std::vector<Bench> makeBenches(Device& host, FftShape shape)
    {
        const size_t size = size_t{1} * std::max(shape.x, shape.y + 1) * shape.rowLength();
        std::vector<Bench> benches;
        while (std::ssize(benches) < hostThreadCount(host))
            benches.push_back({{host, size}, {host, size}});
        return benches;
    }

    /// An odd row at the end is paired with itself.
    [[nodiscard]] ptrdiff_t partnerOf(ptrdiff_t y) const
    {
        return std::min<ptrdiff_t>(y + 1, shape_.y - 1);
    }

    void planeToSpectrum(const float* points, Float2* waves, Bench& bench) const
    {
        const int length = shape_.z;
        Float2 *from = bench.from.handle(), *to = bench.to.handle();
        for (ptrdiff_t y = 0; y < shape_.y; y += 2) {
            const float *a = points + y * length, *b = points + partnerOf(y) * length;
            std::transform(a, a + length, b, from + y / 2 * length, [](float p, float q) {
                return Float2{p, q};
            });
        }
        alongZ_.run(FftWay::ToSpectrum, bench);
        for (ptrdiff_t y = 0; y < shape_.y; y += 2)
            HostBuilds<separateSpectra>::on(host_)(length, to + y / 2 * length, from + y * rowLength_,
                                                   from + (y + 1) * rowLength_);
        alongY_.run(FftWay::ToSpectrum, bench);
        std::copy_n(to, planeWaves_, waves);
    }

    void planeFromSpectrum(const Float2* waves, float* points, Bench& bench) const
    {
        const int length = shape_.z;
        Float2 *from = bench.from.handle(), *to = bench.to.handle();
        std::copy_n(waves, planeWaves_, from);
        alongY_.run(FftWay::FromSpectrum, bench);
        for (ptrdiff_t y = 0; y < shape_.y; y += 2)
            HostBuilds<joinSpectra>::on(host_)(length, to + y * rowLength_, to + partnerOf(y) * rowLength_,
                                               from + y / 2 * length);
        alongZ_.run(FftWay::FromSpectrum, bench);
        for (ptrdiff_t y = 0; y < shape_.y; y += 2) {
            const std::span both(to + y / 2 * length, length);
            std::ranges::transform(both, points + partnerOf(y) * length, [](const Float2& c) { return c.y; });
            std::ranges::transform(both, points + y * length, [](const Float2& c) { return c.x; });
        }
    }

    /// The waves of one y.
    void transformSheet(FftWay way, Float2* waves, Bench& bench) const
    {
        for (int x = 0; x < shape_.x; ++x)
            std::copy_n(waves + x * planeWaves_, rowLength_, bench.from.handle() + x * rowLength_);
        alongX_.run(way, bench);
        for (int x = 0; x < shape_.x; ++x)
            std::copy_n(bench.to.handle() + x * rowLength_, rowLength_, waves + x * planeWaves_);
    }

    Device& host_;
    FftShape shape_;
    ptrdiff_t rowLength_, planeWaves_;
    std::vector<Bench> benches_; ///< by thread
    Lines alongX_, alongY_, alongZ_;
};

} // namespace

std::unique_ptr<Fft> makeFftw(Device& host, FftShape shape)
{
    return std::make_unique<Fftw>(host, shape);
}

} // namespace quadrille

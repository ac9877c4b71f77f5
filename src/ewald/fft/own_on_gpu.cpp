// Quadrille's own transform on a GPU, for the meshes that are beyond a Convolution.
#include "ewald/fft/libraries.h"
#include "ewald/kernels/line_tile.h"
#include "ewald/line_plan.h"
#include "generated/ewald_kernels.h"

namespace quadrille {
namespace {

class OwnOnGpu final : public Fft {
public:
    OwnOnGpu(Device& gpu, FftShape shape)
        : mesh_{shape.x, shape.y, shape.z, 0}, rowLength_(shape.rowLength()),
          lineCount_(shape.x * ((shape.y + 1) / 2)), waveCount_(static_cast<int>(shape.waveCount())),
          program_(gpu, "ewald/kernels/mesh_passes.h"),
          alongX_(gpu, shape.x, shape.y * rowLength_, waveCount_),
          alongY_(gpu, shape.y, rowLength_, waveCount_), alongZ_(gpu, shape.z, 1, lineCount_ * shape.z),
          present_(gpu, std::max(waveCount_, alongZ_.pointCount)), next_(gpu, present_.size())
    {
    }

    void run(FftWay way, Buffer<float>& real, Buffer<Float2>& spectrum) override
    {
        if (way == FftWay::ToSpectrum) {
            launch(pairRows, alongZ_.pointCount, mesh_, real, present_);
            transform(alongZ_);
            advance(separateWaves, lineCount_ * rowLength_, mesh_);
            transform(alongY_);
            transform(alongX_);
            spectrum.device().copy(spectrum.handle(), present_.handle(), waveCount_ * sizeof(Float2));
        } else {
            launch(swapWaves, waveCount_, spectrum, present_);
            transform(alongX_);
            transform(alongY_);
            advance(joinWaves, lineCount_ * rowLength_, mesh_);
            transform(alongZ_);
            launch(unpairRows, alongZ_.pointCount, mesh_, present_, real);
        }
    }

private:
    /// All those along one axis.
    struct Lines {
        Lines(Device& gpu, int length, int pitch, int pointCount)
            : length(length), pitch(pitch), pointCount(pointCount), radices(radicesOf(length)),
              roots(gpu, rootsOf(length))
        {
        }

        int length, pitch, pointCount;
        std::vector<int> radices;
        Buffer<Float2> roots;
    };

    void launch(auto kernel, int count, auto&&... arguments) const
    {
        program_.launchGroups(kernel, (count + lineThreads - 1) / lineThreads, lineThreads, count,
                              arguments...);
    }

    /// Runs a kernel whose last arguments are the present array and the next, which then takes its place.
    void advance(auto kernel, int count, auto&&... arguments)
    {
        launch(kernel, count, arguments..., present_, next_);
        std::swap(present_, next_);
    }

    void transform(const Lines& lines)
    {
        for (int done = 1; const int radix : lines.radices) {
            advance(passOverLines, lines.pointCount / radix * (radix / 2 + 1), lines.length, lines.pitch,
                    done, radix, lines.roots);
            done *= radix;
        }
    }

    Int4 mesh_;
    int rowLength_, lineCount_, waveCount_; ///< the lines are those along z
    Program program_;
    Lines alongX_, alongY_, alongZ_;
    Buffer<Float2> present_, next_;
};

} // namespace

std::unique_ptr<Fft> makeOwnOnGpu(Device& gpu, FftShape shape)
{
    return std::make_unique<OwnOnGpu>(gpu, shape);
}

} // namespace quadrille

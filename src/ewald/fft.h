// Fourier transforms by each back end's library: FFTW, cuFFT or VkFFT. A reproducible device has Quadrille's
// own instead, which is that of kernels/butterflies.h. None is normalised.
#pragma once

#include "gpu_utils/buffer.h"
#include "gpu_utils/kernels/dialect.h"

namespace quadrille {

/// A real array is x by y by z, with z running fastest. Its spectrum has z/2 + 1 in place of z.
struct FftShape {
    /// `X` works within a spectrum, and leaves the real array alone.
    enum class Axes { All, YZ, X };

    int x, y, z;
    Axes axes;

    [[nodiscard]] int rowLength() const { return z / 2 + 1; }
    [[nodiscard]] size_t pointCount() const { return size_t{1} * x * y * z; }
    [[nodiscard]] size_t waveCount() const { return size_t{1} * x * y * rowLength(); }
};

enum class FftWay { ToSpectrum, FromSpectrum };

class Fft {
public:
    virtual ~Fft() = default;

    /// On the device's current stream. It may be replayed, and may spoil its input.
    virtual void run(FftWay way, Buffer<float>& real, Buffer<Float2>& spectrum) = 0;
};

/// Null for an empty shape. A reproducible device transforms only along all the axes.
std::unique_ptr<Fft> makeFft(Device& device, FftShape shape);

} // namespace quadrille

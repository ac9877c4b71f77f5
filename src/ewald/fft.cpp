#include "ewald/fft/libraries.h"

namespace quadrille {

std::unique_ptr<Fft> makeFft(Device& device, FftShape shape)
{
    if (shape.pointCount() == 0) return nullptr;
    if (device.traits().reproducible) {
        if (shape.axes != FftShape::Axes::All) throw std::logic_error("A reproducible mesh is never cut.");
        return (device.traits().backend == Backend::Host ? makeOwnOnHost : makeOwnOnGpu)(device, shape);
    }
#ifdef QUADRILLE_HAS_CUDA
    if (device.traits().backend == Backend::Cuda) return makeCufft(device, shape);
#endif
#ifdef QUADRILLE_HAS_OPENCL
    if (device.traits().backend == Backend::OpenCL) return makeVkfft(device, shape);
#endif
    return makeFftw(device, shape);
}

} // namespace quadrille

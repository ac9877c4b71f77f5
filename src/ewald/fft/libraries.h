// The transforms that makeFft chooses from. A library's exists only if its back end is built.
#pragma once

#include "ewald/fft.h"

namespace quadrille {

std::unique_ptr<Fft> makeFftw(Device& host, FftShape shape);
std::unique_ptr<Fft> makeCufft(Device& device, FftShape shape);
std::unique_ptr<Fft> makeVkfft(Device& device, FftShape shape);

/// These two give the same bits as each other, and as a reproducible Convolution.
std::unique_ptr<Fft> makeOwnOnHost(Device& host, FftShape shape);
std::unique_ptr<Fft> makeOwnOnGpu(Device& gpu, FftShape shape);

} // namespace quadrille

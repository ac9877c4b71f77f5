// Each exists only if its back end is built.
#pragma once

#include "ewald/fft.h"

namespace quadrille {

std::unique_ptr<Fft> makeFftw(Device& host, FftShape shape);
std::unique_ptr<Fft> makeCufft(Device& device, FftShape shape);
std::unique_ptr<Fft> makeVkfft(Device& device, FftShape shape);

} // namespace quadrille

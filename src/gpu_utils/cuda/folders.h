#pragma once

#include <string>
#include <vector>

namespace quadrille {

/// Where to look for NVRTC and cuFFT, in order, as prefixes of a file's name: the folders of
/// QUADRILLE_CUDA_PATH, the loader's own path, and the toolkit.
std::vector<std::string> cudaFolders();

} // namespace quadrille

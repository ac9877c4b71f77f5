#pragma once

#include "gpu_utils/device.h"
#include "gpu_utils/kernel_files.h"

#include <vector>

namespace quadrille {

/// The text of `path` with every `#include "..."` replaced by its file, and with the back end's dialect for
/// dialect.h. Compilers get one text because PoCL caches nothing else, and it is all that a cache key needs.
std::string kernelSource(std::string_view path, Backend backend,
                         std::span<const KernelFile> files = kernelFiles());

/// -DNAME=value for each.
std::vector<std::string> asOptions(const Defines& defines);

} // namespace quadrille

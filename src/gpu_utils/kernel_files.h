// The kernel sources that are embedded in the binary.
#pragma once

#include <span>
#include <string_view>

namespace quadrille {

struct KernelFile {
    std::string_view path; ///< under src/
    std::string_view text;
};

std::span<const KernelFile> kernelFiles();

} // namespace quadrille

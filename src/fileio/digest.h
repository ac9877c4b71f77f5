#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace quadrille {

inline constexpr size_t digestSize = 16;

/// The MD5 sum, which GROMACS's checkpoints use. It guards against accidents, not against malice.
std::string digestOf(std::string_view bytes);

/// Tells files apart by their contents, however long. Throws InputError if the file can't be read.
std::string digestOfFile(const std::filesystem::path& path);

} // namespace quadrille

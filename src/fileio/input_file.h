#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace quadrille {

/// Both throw an InputError that leaves it to the caller to name the file.
std::int64_t sizeOfFile(const std::filesystem::path& path);
std::string readBytes(const std::filesystem::path& path, std::int64_t offset, std::int64_t count);

} // namespace quadrille

// An entry is a line with the format's version and a checksum, then the whole key, then the binary.
#include "gpu_utils/kernel_cache.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace quadrille {
namespace {

/// 64-bit FNV-1a.
std::uint64_t hashOf(std::string_view bytes)
{
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : bytes)
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    return hash;
}

std::string preamble(std::string_view key, std::string_view binary)
{
    return fmt::format("quadrille kernel 1 {:016x} {}\n{}", hashOf(binary), key.size(), key);
}

} // namespace

std::string KernelCache::pathOf(std::string_view key) const
{
    return fmt::format("{}/{:016x}.kernel", folder_, hashOf(key));
}

std::optional<std::string> KernelCache::find(std::string_view key) const
{
    if (!enabled()) return std::nullopt;
    std::ostringstream contents;
    contents << std::ifstream(pathOf(key), std::ios::binary).rdbuf();
    const std::string entry = contents.str();

    std::string binary = entry.substr(std::min(preamble(key, "").size(), entry.size()));
    if (!entry.starts_with(preamble(key, binary))) return std::nullopt;
    return binary;
}

void KernelCache::store(std::string_view key, std::string_view binary) const
{
    if (!enabled()) return;
    std::error_code failure;
    std::filesystem::create_directories(folder_, failure);

    // Renaming is atomic, so that readers see either a whole entry or none.
    const std::string path = pathOf(key);
    std::string draft = path + ".XXXXXX";
    const int descriptor = mkstemp(draft.data());
    if (descriptor < 0) return;
    close(descriptor);
    if (std::ofstream(draft, std::ios::binary) << preamble(key, binary) << binary << std::flush)
        std::filesystem::rename(draft, path, failure);
    std::filesystem::remove(draft, failure);
}

} // namespace quadrille

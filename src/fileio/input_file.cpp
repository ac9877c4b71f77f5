#include "fileio/input_file.h"

#include "core/errors.h"

#include <cerrno>
#include <cstring>
#include <fstream>

namespace quadrille {

std::int64_t sizeOfFile(const std::filesystem::path& path)
{
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (error) throw InputError("The file can't be read: {}.", error.message());
    return static_cast<std::int64_t>(size);
}

std::string readBytes(const std::filesystem::path& path, std::int64_t offset, std::int64_t count)
{
    if (const std::int64_t size = sizeOfFile(path); count < 0 || count > size - offset)
        throw InputError("The file is cut off or damaged: it ends too soon (at byte {}).", size);
    std::string bytes(count, '\0');
    if (!std::ifstream(path, std::ios::binary).seekg(offset).read(bytes.data(), count))
        throw InputError("The file can't be read: {}.", std::strerror(errno));
    return bytes;
}

} // namespace quadrille

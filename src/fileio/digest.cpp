#include "fileio/digest.h"

#include "fileio/input_file.h"

#include <boost/uuid/detail/md5.hpp>

#include <algorithm>

namespace quadrille {

std::string digestOf(std::string_view bytes)
{
    boost::uuids::detail::md5 md5;
    if (!bytes.empty()) md5.process_bytes(bytes.data(), bytes.size()); // Boost would copy from a null
    boost::uuids::detail::md5::digest_type words;
    md5.get_digest(words);
    std::string digest;
    for (const auto word : words)
        for (size_t byte = sizeof word; byte-- > 0;)
            digest.push_back(static_cast<char>(word >> (8 * byte)));
    return digest;
}

std::string digestOfFile(const std::filesystem::path& path)
{
    constexpr std::int64_t pieceSize = 1 << 20;
    const InputFile file(path);
    std::string digests;
    for (std::int64_t offset = 0; offset < file.size(); offset += pieceSize)
        digests += digestOf(file.read(offset, std::min(pieceSize, file.size() - offset)));
    return digestOf(digests);
}

} // namespace quadrille

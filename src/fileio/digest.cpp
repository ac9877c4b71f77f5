#include "fileio/digest.h"

#include <boost/uuid/detail/md5.hpp>

namespace quadrille {

std::string digestOf(std::string_view bytes)
{
    boost::uuids::detail::md5 md5;
    md5.process_bytes(bytes.data(), bytes.size());
    boost::uuids::detail::md5::digest_type words;
    md5.get_digest(words);
    std::string digest;
    for (const auto word : words)
        for (size_t byte = sizeof word; byte-- > 0;)
            digest.push_back(static_cast<char>(word >> (8 * byte)));
    return digest;
}

} // namespace quadrille

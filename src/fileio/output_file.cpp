#include "fileio/output_file.h"

#include "core/errors.h"

#include <cerrno>
#include <cstring>

namespace quadrille {

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wb"))
{
    if (!file_) throw OutputError("Can't create {}: {}.", path_.string(), std::strerror(errno));
}

void OutputFile::write(std::string_view bytes)
{
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
        std::fflush(file_.get()) != 0)
        throw OutputError("Can't write to {}: {}.", path_.string(), std::strerror(errno));
}

} // namespace quadrille

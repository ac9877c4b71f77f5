#include "fileio/input_file.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace quadrille {
namespace {

[[noreturn]] void failToRead(std::string_view reason)
{
    throw InputError("The file can't be read: {}.", reason);
}

} // namespace

InputFile::InputFile(const std::filesystem::path& path)
{
    // Before it is opened, as opening a pipe waits for a writer.
    struct stat status = {};
    if (stat(path.c_str(), &status) != 0) failToRead(std::strerror(errno));
    if (S_ISDIR(status.st_mode)) failToRead("it is a directory");
    if (!S_ISREG(status.st_mode)) failToRead("it is a pipe or a device");

    // A running job may replace its checkpoint at any moment, so the size is that of the file that is open.
    file_.reset(std::fopen(path.c_str(), "rbe"));
    if (!file_ || fstat(fileno(file_.get()), &status) != 0) failToRead(std::strerror(errno));
    size_ = status.st_size;
}

void InputFile::expect(std::int64_t offset, std::int64_t count) const
{
    if (offset < 0 || count < 0 || count > size_ - offset)
        throw InputError("The file is cut off or damaged: it ends too soon (at byte {}).", size_);
}

std::string InputFile::read(std::int64_t offset, std::int64_t count) const
{
    expect(offset, count);
    std::string bytes(count, '\0');
    if (fseeko(file_.get(), offset, SEEK_SET) != 0 ||
        std::fread(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size())
        failToRead(std::feof(file_.get()) ? "it has shrunk since it was opened" : std::strerror(errno));
    return bytes;
}

std::string InputFile::start(std::int64_t count) const
{
    return read(0, std::min(count, size_));
}

std::int64_t sizeOfFile(const std::filesystem::path& path)
{
    return InputFile(path).size();
}

std::string readBytes(const std::filesystem::path& path, std::int64_t offset, std::int64_t count)
{
    return InputFile(path).read(offset, count);
}

} // namespace quadrille

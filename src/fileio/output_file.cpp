#include "fileio/output_file.h"

#include "core/errors.h"
#include "fileio/digest.h"
#include "fileio/input_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace quadrille {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void failToWrite(const fs::path& path)
{
    throw OutputError("Can't write to {}: {}.", path.string(), std::strerror(errno));
}

/// The lock lasts until this descriptor is closed. A file system without locks is no reason not to run.
void lock(std::FILE* file, const fs::path& path, short kind)
{
    struct flock whole = {.l_type = kind, .l_whence = SEEK_SET};
    if (fcntl(fileno(file), F_OFD_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES))
        throw OutputError("Another run is writing {}. Wait for it to end, or choose other names.",
                          path.string());
}

} // namespace

void OutputMark::check(const fs::path& path) const
{
    std::error_code error;
    if (!fs::exists(path, error)) throw InputError("{} is missing.", path.string());
    try {
        if (sizeOfFile(path) < size) throw InputError("It is shorter than it was at the checkpoint.");
        if (digestOf(readBytes(path, size - digestedSize, digestedSize)) != digest)
            throw InputError("It has been changed or replaced since the checkpoint.");
    } catch (const InputError& problem) {
        throw InputError("{}: {}", path.string(), problem.what());
    }
}

OutputFile::OutputFile(fs::path path, std::int64_t keptBytes)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "ab")), size_(keptBytes)
{
    if (!file_) throw OutputError("Can't create {}: {}.", path_.string(), std::strerror(errno));
    isRegular_ = fs::is_regular_file(path_);
    if (!isRegular_) return;
    lock(file_.get(), path_, F_WRLCK);
    if (ftruncate(fileno(file_.get()), keptBytes) != 0) failToWrite(path_);
}

void OutputFile::refuseIfLocked(const fs::path& path)
{
    std::error_code absent;
    if (!fs::is_regular_file(path, absent)) return;
    if (const std::unique_ptr<std::FILE, Closer> file(std::fopen(path.c_str(), "rb")); file)
        lock(file.get(), path, F_RDLCK);
}

void OutputFile::write(std::string_view bytes)
{
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
        std::fflush(file_.get()) != 0)
        failToWrite(path_);
    size_ += std::ssize(bytes);
}

void OutputFile::sync() const
{
    if (isRegular_ && fsync(fileno(file_.get())) != 0) failToWrite(path_);
}

OutputMark OutputFile::mark() const
{
    constexpr std::int64_t mostDigested = 1 << 20; // as GROMACS expects
    sync();
    OutputMark mark{path_, isRegular_ ? size_ : 0};
    mark.digestedSize = std::min(mark.size, mostDigested);
    try {
        mark.digest =
            digestOf(isRegular_ ? readBytes(path_, size_ - mark.digestedSize, mark.digestedSize) : "");
    } catch (const InputError& problem) {
        throw OutputError("{} was moved or changed during the run. {}", path_.string(), problem.what());
    }
    return mark;
}

void replaceFile(const fs::path& path, std::string_view bytes)
{
    const fs::path aside = path.string() + ".tmp";
    OutputFile file(aside);
    try {
        file.write(bytes);
        file.sync();
        if (std::rename(aside.c_str(), path.c_str()) != 0) failToWrite(path);
    } catch (const OutputError&) {
        std::remove(aside.c_str());
        throw;
    }
}

} // namespace quadrille

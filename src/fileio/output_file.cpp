#include "fileio/output_file.h"

#include "core/errors.h"
#include "fileio/digest.h"
#include "fileio/input_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

// The headers of glibc 2.17, which the wheel is built with, lack this command of Linux's.
#ifndef F_OFD_SETLK
#define F_OFD_SETLK 37
#endif

namespace quadrille {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void failToWrite(const fs::path& path, int cause = errno)
{
    throw OutputError("Can't write to {}: {}.", path.string(), std::strerror(cause));
}

[[noreturn]] void failToCreate(const fs::path& path)
{
    throw OutputError("Can't create {}: {}.", path.string(), std::strerror(errno));
}

/// A new name outlives the machine only once its folder is synced. Not every folder can be opened, or synced.
void syncFolderOf(const fs::path& path)
{
    const int folder = open((path.parent_path() / ".").c_str(), O_RDONLY | O_CLOEXEC);
    if (folder < 0) return;
    const int cause = fsync(folder) == 0 ? 0 : errno;
    close(folder);
    if (cause != 0 && cause != EINVAL) failToWrite(path, cause);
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
    namingFile(path, [&] {
        if (sizeOfFile(path) < size) throw InputError("It is shorter than it was at the checkpoint.");
        if (digestOf(readBytes(path, size - digestedSize, digestedSize)) != digest)
            throw InputError("It has been changed or replaced since the checkpoint.");
    });
}

OutputFile::OutputFile(fs::path path, std::int64_t keptBytes)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "abe")), size_(keptBytes)
{
    if (!file_) failToCreate(path_);
    std::setbuf(file_.get(), nullptr);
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
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
        const int cause = errno;
        std::ignore = ftruncate(fileno(file_.get()), size_);
        failToWrite(path_, cause);
    }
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

void replaceFile(const fs::path& path, const std::function<void(OutputFile&)>& fill)
{
    const fs::path aside = path.string() + ".tmp";
    OutputFile file(aside);
    try {
        fill(file);
        file.sync();
        if (std::rename(aside.c_str(), path.c_str()) != 0) failToWrite(path);
    } catch (...) {
        std::remove(aside.c_str());
        throw;
    }
    syncFolderOf(path);
}

void replaceFile(const fs::path& path, std::string_view bytes)
{
    replaceFile(path, [&](OutputFile& file) { file.write(bytes); });
}

fs::path claimFreeName(const fs::path& path)
{
    fs::path name = path;
    for (int number = 2;; ++number) {
        if (std::FILE* file = std::fopen(name.c_str(), "wx")) {
            std::fclose(file);
            return name;
        }
        if (errno != EEXIST) failToCreate(name);
        name = fs::path(path).replace_extension(fmt::format(".{}{}", number, path.extension().string()));
    }
}

} // namespace quadrille

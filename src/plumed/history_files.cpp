#include "plumed/history_files.h"

#include "core/errors.h"
#include "fileio/digest.h"
#include "fileio/input_file.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cstring>

namespace quadrille {
namespace {

namespace fs = std::filesystem;

/// A file's array in the history has its size and then the bytes of the digest of its end.
constexpr std::string_view filePrefix = "plumed-file ";
constexpr std::int64_t mostDigested = 4096;

/// Our own outputs are closed on exec, which tells them from PLUMED's.
std::set<fs::path> filesOpenForWriting()
{
    std::set<fs::path> paths;
    for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd")) {
        const int descriptor = std::stoi(entry.path().filename());
        const int mode = fcntl(descriptor, F_GETFL), flags = fcntl(descriptor, F_GETFD);
        if (mode < 0 || (mode & O_ACCMODE) == O_RDONLY || (flags & FD_CLOEXEC) != 0) continue;
        std::error_code closed;
        if (const fs::path path = fs::read_symlink(entry, closed); fs::is_regular_file(path, closed))
            paths.insert(path);
    }
    return paths;
}

/// PLUMED writes through the C library, but flushes only at steps at which it has work.
void flushAllStreams()
{
    if (std::fflush(nullptr) != 0) throw OutputError("Can't write PLUMED's files: {}.", std::strerror(errno));
}

void syncFile(const fs::path& path)
{
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const int cause = descriptor >= 0 && fsync(descriptor) == 0 ? 0 : errno;
    if (descriptor >= 0) close(descriptor);
    if (cause != 0) throw OutputError("Can't write to {}: {}.", path.string(), std::strerror(cause));
}

/// Walkers that share hills through files stamp each with the clock. The others keep their places in such a
/// file while they run, so it must never shrink.
bool isReadByWalkers(const fs::path& path)
{
    const std::string start = InputFile(path).start(mostDigested);
    return start.starts_with("#! FIELDS") && start.substr(0, start.find('\n')).ends_with(" clock");
}

bool holds(const OutputMark& mark)
try {
    mark.check(mark.name);
    return true;
} catch (const InputError&) {
    return false;
}

void cutTo(const OutputMark& mark)
{
    std::error_code error;
    fs::resize_file(mark.name, mark.size, error);
    if (error)
        throw OutputError("Can't cut {} back to the checkpoint: {}.", mark.name.string(), error.message());
}

} // namespace

void PlumedFiles::findThoseOpenedBy(const std::function<void()>& work)
{
    const std::set<fs::path> before = filesOpenForWriting();
    work();
    std::ranges::set_difference(filesOpenForWriting(), before, std::inserter(paths_, paths_.end()));
}

void PlumedFiles::save(ForceHistory& history) const
{
    flushAllStreams();
    for (const fs::path& path : paths_) {
        if (std::error_code unknown; !fs::exists(path, unknown)) continue;
        syncFile(path);
        const std::int64_t size = sizeOfFile(path), digested = std::min(size, mostDigested);
        std::vector<double> numbers{static_cast<double>(size)};
        for (const unsigned char byte : digestOf(readBytes(path, size - digested, digested)))
            numbers.push_back(byte);
        history[std::string(filePrefix) + path.lexically_relative(folder_).string()] = std::move(numbers);
    }
}

std::string PlumedFiles::cutBack(const ForceHistory& history)
{
    std::vector<std::string> left;
    for (const auto& [key, numbers] : history) {
        if (!key.starts_with(filePrefix)) continue;
        const std::string name = key.substr(filePrefix.size());
        const auto isWithin = [](double most) { return [=](double x) { return x >= 0 && x <= most; }; };
        if (numbers.size() != 1 + digestSize || !isWithin(0x1p62)(numbers[0]) ||
            !std::all_of(numbers.begin() + 1, numbers.end(), isWithin(255)))
            throw InputError("The checkpoint's record of PLUMED's file {} is damaged.", name);
        OutputMark mark{folder_ / name, static_cast<std::int64_t>(numbers[0])};
        mark.digestedSize = std::min(mark.size, mostDigested);
        for (const double byte : std::span(numbers).subspan(1))
            mark.digest += static_cast<char>(static_cast<unsigned char>(byte));

        // PLUMED itself misses a file that it needs.
        if (std::error_code unknown; !fs::is_regular_file(mark.name, unknown) || isReadByWalkers(mark.name))
            continue;
        if (mark.name.extension() == ".gz" || !holds(mark)) {
            left.push_back(name);
            continue;
        }
        cutTo(mark);
        marks_.push_back(std::move(mark));
    }
    if (left.empty()) return {};
    return fmt::format(
        "Warning: these files of PLUMED's are compressed or have been rewritten, and so can't be cut\n"
        "back to the checkpoint: {}. A bias that restarts from one may hold later samples.",
        fmt::join(left, ", "));
}

/// A file that PLUMED has begun anew no longer holds its mark.
void PlumedFiles::cutBackAgain() const
{
    flushAllStreams();
    for (const OutputMark& mark : marks_)
        if (mark.size > 0 && holds(mark)) cutTo(mark);
}

} // namespace quadrille

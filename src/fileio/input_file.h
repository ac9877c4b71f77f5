// Each of these throws an InputError that leaves it to the caller to name the file.
#pragma once

#include "core/errors.h"

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

namespace quadrille {

/// A regular file, as long as it was when it was opened.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& path);

    [[nodiscard]] std::int64_t size() const { return size_; }

    /// Throws unless the file has so many bytes from `offset` on.
    void expect(std::int64_t offset, std::int64_t count) const;

    [[nodiscard]] std::string read(std::int64_t offset, std::int64_t count) const;

    /// The first `count` bytes, or all if there are fewer.
    [[nodiscard]] std::string start(std::int64_t count) const;

private:
    struct Closer {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    std::unique_ptr<std::FILE, Closer> file_;
    std::int64_t size_ = 0;
};

/// Returns what `work` does. Any InputError of it gets the name of the file in front.
template <typename Work>
auto namingFile(const std::filesystem::path& path, const Work& work)
try {
    return work();
} catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
}

std::int64_t sizeOfFile(const std::filesystem::path& path);
std::string readBytes(const std::filesystem::path& path, std::int64_t offset, std::int64_t count);

} // namespace quadrille

#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace quadrille {

/// A file that is written from its start. Every failure throws an OutputError that names it.
class OutputFile {
public:
    /// Creates the file, or empties it.
    explicit OutputFile(std::filesystem::path path);

    /// Appends the bytes and hands them to the operating system, so that they outlive a killed run.
    void write(std::string_view bytes);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    struct Closer {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    std::filesystem::path path_;
    std::unique_ptr<std::FILE, Closer> file_;
};

} // namespace quadrille

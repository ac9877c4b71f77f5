// How mdrun's flags name its files.
#pragma once

#include "cli/options.h"

#include <array>
#include <filesystem>

namespace quadrille::cli {

enum class RunFile {
    Input,
    Continuation,
    Rerun,
    Trajectory,
    CompressedTrajectory,
    Energies,
    FinalConfiguration,
    Log,
    Checkpoint,
    Trace
};

class FileNames {
public:
    void addTo(Options& options);

    /// The name given, with its extension added if need be; else that of `-deffnm`; else the default.
    /// Throws InputError if the name has the extension of another of GROMACS's formats.
    [[nodiscard]] std::filesystem::path operator[](RunFile file) const;

    /// After parsing. Throws as above for any file, whether or not the run will make it.
    void take(const Options& options);

    /// Whether the file's flag was given, with or without a name.
    [[nodiscard]] bool isGiven(RunFile file) const { return isGiven_[static_cast<size_t>(file)]; }

private:
    std::string stem_;
    std::array<std::string, 10> given_;
    std::array<bool, 10> isGiven_{};
};

/// For the other commands' `-s`, which may leave out `.tpr` as mdrun's may, but takes a file of any name.
std::filesystem::path runInputNamed(const std::string& name);

/// With `suffix` before the extension.
std::filesystem::path withSuffix(const std::filesystem::path& path, const std::string& suffix);

} // namespace quadrille::cli

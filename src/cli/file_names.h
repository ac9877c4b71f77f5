// How mdrun's flags name its files.
#pragma once

#include "cli/options.h"

#include <array>
#include <filesystem>

namespace quadrille::cli {

enum class RunFile { Input, Trajectory, CompressedTrajectory, Energies, FinalConfiguration, Log };

class FileNames {
public:
    void addTo(Options& options);

    /// The name given, with its extension added if need be; else that of `-deffnm`; else the default.
    /// Throws InputError if the name has the extension of another of GROMACS's formats.
    [[nodiscard]] std::filesystem::path operator[](RunFile file) const;

    /// Throws as above for any file, whether or not the run will make it.
    void check() const;

private:
    std::string stem_;
    std::array<std::string, 6> given_;
};

} // namespace quadrille::cli

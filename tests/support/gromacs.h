// Running the real GROMACS tools on the inputs in tests/data.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace quadrille::test {

/// A new, empty folder that is removed with this object.
class ScratchFolder {
public:
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

private:
    std::filesystem::path path_;
};

std::string readFile(const std::filesystem::path& path);
void writeFile(const std::filesystem::path& path, std::string_view content);

/// The path of a file in tests/data.
std::filesystem::path dataFile(const std::string& name);

struct CommandResult {
    int status = 0;  ///< the exit status, or 128 plus the signal that ended it
    std::string out; ///< standard output
    std::string err; ///< standard error
};

/// Runs a program in the folder, with `input` as its standard input. Each word is passed as it is.
/// To set a variable, begin with {"env", "NAME=value"}.
CommandResult runCommand(const ScratchFolder& folder, const std::vector<std::string>& words,
                         std::string_view input = "");

/// Runs a tool, such as {"check", "-f", "traj.trr"}, in the folder. Throws, with its messages, if it fails.
CommandResult gmx(const ScratchFolder& folder, const std::vector<std::string>& arguments,
                  std::string_view input = "");

struct GromppOptions {
    std::string mdp; ///< lines that replace or add to those of tests/data/base.mdp
    std::string output = "topol.tpr";
    std::string program = "gmx";        ///< or "gmx_d"
    std::vector<std::string> arguments; ///< further ones for grompp
    std::string reference; ///< a structure to restrain positions to, if not the one to start from
};

/// Makes a run input in the folder from tests/data/SYSTEM.top and SYSTEM.gro, and returns its path.
/// The systems are "argon", "water" (with SETTLE) "mixture" (with the interactions of atomistic force
/// fields) and "beads" (with CMAP, restraints and Martini's). "tetramer" is four beads with known PMFs.
std::filesystem::path grompp(const ScratchFolder& folder, const std::string& system,
                             const GromppOptions& options = {});

/// The values of one term, such as "Potential" or "LJ (SR)", in each frame of an energy file.
std::vector<double> energyTerm(const ScratchFolder& folder, const std::string& edr, const std::string& name);

} // namespace quadrille::test

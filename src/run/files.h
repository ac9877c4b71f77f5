// How a run's files are named.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace quadrille {

/// The part that a file plays in a run.
struct FileRole {
    const char *flag, *defaultStem;
    const char* extensions; ///< those that it may have, between spaces; the default comes first
    const char* help;
    /// Under -deffnm, it adds its default stem to a name that another output has too, as in md_pullx.xvg.
    bool avoidsClashes = false;
};

inline constexpr FileRole runInputRole{"s", "topol", ".tpr", "Run input"},
    continuationRole{"cpi", "state", ".cpt", "Checkpoint to continue from, if it exists"},
    rerunRole{"rerun", "rerun", ".xtc .trr .cpt .gro .g96 .pdb .ent .brk",
              "Trajectory, structure or checkpoint to evaluate"},
    awhRole{"awh", "awhinit", ".xvg", "First PMF and target of a bias with awh-user-data"},
    plumedRole{"plumed", "plumed", ".dat", "Input of PLUMED, if the flag is given"},
    logRole{"g", "md", ".log", "Log"}, energiesRole{"e", "ener", ".edr", "Energies"},
    checkpointRole{"cpo", "state", ".cpt", "Checkpoint"},
    traceRole{"trace", "trace", ".json", "Timeline for Perfetto, if the flag is given"};

struct RunFiles {
    std::filesystem::path folder;             ///< that the names are relative to, if not the process's own
    std::string stem;                         ///< of every file that is given no name
    std::map<std::string, std::string> given; ///< the names by flag; an empty one asks for the default
    std::vector<std::string> bondedTables;    ///< the names of -tableb

    [[nodiscard]] bool isGiven(const FileRole& role) const { return given.contains(role.flag); }

    /// The path to open, with its extension added if need be. Throws InputError if the name has the extension
    /// of another of GROMACS's formats.
    [[nodiscard]] std::filesystem::path operator[](const FileRole& role) const;

    /// The path to open for a name.
    [[nodiscard]] std::filesystem::path resolve(const std::filesystem::path& name) const;

    /// Takes the folder off any such paths in the text. Messages, logs and checkpoints name files as the user
    /// did, so that a folder may be moved, and a run may be continued from within it.
    [[nodiscard]] std::string asNamed(std::string text) const;
};

/// For the other commands' `-s`, which may leave out `.tpr` as mdrun's may, but takes a file of any name.
std::filesystem::path runInputNamed(const std::string& name);

/// With `suffix` before the extension.
std::filesystem::path withSuffix(const std::filesystem::path& path, const std::string& suffix);

/// The word as one would type it into a shell.
std::string quotedForShell(const std::string& word);

} // namespace quadrille

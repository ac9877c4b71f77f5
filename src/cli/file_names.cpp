#include "cli/file_names.h"

#include "core/errors.h"
#include "fileio/file_kind.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace quadrille::cli {
namespace {

struct FileFlag {
    const char *flag, *defaultStem, *extension, *help;
};

/// In the order of RunFile.
constexpr std::array<FileFlag, 10> fileFlags = {{
    {"s", "topol", ".tpr", "Run input"},
    {"cpi", "state", ".cpt", "Checkpoint to continue from, if it exists"},
    {"rerun", "rerun", ".xtc", "Trajectory, structure or checkpoint to evaluate"},
    {"o", "traj", ".trr", "Full-precision trajectory"},
    {"x", "traj_comp", ".xtc", "Compressed trajectory"},
    {"e", "ener", ".edr", "Energies"},
    {"c", "confout", ".gro", "Final configuration, as .gro, .pdb or .g96"},
    {"g", "md", ".log", "Log"},
    {"cpo", "state", ".cpt", "Checkpoint"},
    {"trace", "trace", ".json", "Timeline for Perfetto, if the flag is given"},
}};

/// Any other ending, as in `md.1`, is part of the name.
constexpr std::array knownExtensions = {".brk", ".cpt", ".csv", ".dat", ".edi",  ".edr", ".ent",
                                        ".eps", ".esp", ".g96", ".gro", ".h5md", ".itp", ".log",
                                        ".mdp", ".mtx", ".ndx", ".out", ".pdb",  ".pqr", ".tng",
                                        ".top", ".tpr", ".trr", ".xpm", ".xtc",  ".xvg"};

/// The default comes first. For a name without one, -rerun takes the first that exists.
std::vector<std::string_view> extensionsOf(RunFile file)
{
    if (file == RunFile::Rerun) return {".xtc", ".trr", ".cpt", ".gro", ".g96", ".pdb", ".ent", ".brk"};
    if (file == RunFile::FinalConfiguration) return {".gro", ".g96", ".pdb", ".ent", ".brk"};
    return {fileFlags[static_cast<size_t>(file)].extension};
}

} // namespace

void FileNames::addTo(Options& options)
{
    for (size_t n = 0; n < fileFlags.size(); ++n) {
        const FileFlag& file = fileFlags[n];
        options.file(file.flag, given_[n],
                     fmt::format("{} ({}{})", file.help, file.defaultStem, file.extension));
    }
    options.text("deffnm", stem_, "NAME", "Default name of every file, without its extension");
}

std::filesystem::path FileNames::operator[](RunFile file) const
{
    const FileFlag& kind = fileFlags[static_cast<size_t>(file)];
    const std::string& name = given_[static_cast<size_t>(file)];
    const std::vector<std::string_view> allowed = extensionsOf(file);
    const std::string extension = extensionOf(name);
    if (std::ranges::count(allowed, extension) > 0) return name;
    if (std::ranges::find(knownExtensions, extension) != knownExtensions.end())
        throw InputError("-{} takes only a {}{}{} file, not '{}'.{}", kind.flag,
                         fmt::join(allowed.begin(), allowed.end() - 1, ", "),
                         allowed.size() > 1 ? " or " : "", allowed.back(), name,
                         file == RunFile::Input ? fmt::format(" {}", howToMake(FileKind::RunInput)) : "");

    const std::string stem = !name.empty() ? name : !stem_.empty() ? stem_ : kind.defaultStem;
    std::error_code unknown;
    for (const std::string_view ending : allowed)
        if (file == RunFile::Rerun && std::filesystem::exists(stem + std::string(ending), unknown))
            return stem + std::string(ending);
    return stem + kind.extension;
}

void FileNames::take(const Options& options)
{
    for (size_t n = 0; n < fileFlags.size(); ++n) {
        isGiven_[n] = options.given(fileFlags[n].flag).has_value();
        std::ignore = (*this)[static_cast<RunFile>(n)];
    }
}

std::filesystem::path runInputNamed(const std::string& name)
{
    std::error_code unknown;
    return !name.ends_with(".tpr") && std::filesystem::exists(name + ".tpr", unknown) ? name + ".tpr" : name;
}

std::filesystem::path withSuffix(const std::filesystem::path& path, const std::string& suffix)
{
    return path.parent_path() / (path.stem().string() + suffix + path.extension().string());
}

} // namespace quadrille::cli

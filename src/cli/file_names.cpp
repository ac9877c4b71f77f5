#include "cli/file_names.h"

#include "core/errors.h"

#include <algorithm>

namespace quadrille::cli {
namespace {

struct FileFlag {
    const char *flag, *defaultStem, *extension, *help;
};

/// In the order of RunFile.
constexpr std::array<FileFlag, 6> fileFlags = {{
    {"s", "topol", ".tpr", "Run input"},
    {"o", "traj", ".trr", "Full-precision trajectory"},
    {"x", "traj_comp", ".xtc", "Compressed trajectory"},
    {"e", "ener", ".edr", "Energies"},
    {"c", "confout", ".gro", "Final configuration"},
    {"g", "md", ".log", "Log"},
}};

/// Any other ending, as in `md.1`, is part of the name.
constexpr std::array knownExtensions = {".brk", ".cpt", ".csv", ".dat", ".edi",  ".edr", ".ent",
                                        ".eps", ".esp", ".g96", ".gro", ".h5md", ".itp", ".log",
                                        ".mdp", ".mtx", ".ndx", ".out", ".pdb",  ".pqr", ".tng",
                                        ".top", ".tpr", ".trr", ".xpm", ".xtc",  ".xvg"};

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
    if (name.empty()) return (stem_.empty() ? kind.defaultStem : stem_) + kind.extension;

    const std::string extension = std::filesystem::path(name).extension();
    if (extension == kind.extension) return name;
    if (std::ranges::find(knownExtensions, extension) != knownExtensions.end())
        throw InputError("-{} takes only a {} file, not '{}'.", kind.flag, kind.extension, name);
    return name + kind.extension;
}

void FileNames::check() const
{
    for (size_t n = 0; n < fileFlags.size(); ++n)
        std::ignore = (*this)[static_cast<RunFile>(n)];
}

} // namespace quadrille::cli

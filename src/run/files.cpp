#include "run/files.h"

#include "core/errors.h"
#include "fileio/file_kind.h"
#include "fileio/text_reader.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include <algorithm>

namespace quadrille {

std::filesystem::path RunFiles::operator[](const FileRole& role) const
{
    // Any other ending, as in `md.1`, is part of the name.
    constexpr std::array knownExtensions = {".brk", ".cpt", ".csv", ".dat", ".edi",  ".edr", ".ent",
                                            ".eps", ".esp", ".g96", ".gro", ".h5md", ".itp", ".log",
                                            ".mdp", ".mtx", ".ndx", ".out", ".pdb",  ".pqr", ".tng",
                                            ".top", ".tpr", ".trr", ".xpm", ".xtc",  ".xvg"};
    const std::string flag = role.flag, name = isGiven(role) ? given.at(flag) : "";
    const std::vector<std::string_view> allowed = wordsOf(role.extensions);
    const std::string extension = extensionOf(name);
    if (std::ranges::count(allowed, extension) > 0) return resolve(name);
    if (std::ranges::find(knownExtensions, extension) != knownExtensions.end())
        throw InputError("-{} takes only a {}{}{} file, not '{}'.{}", flag,
                         fmt::join(allowed.begin(), allowed.end() - 1, ", "),
                         allowed.size() > 1 ? " or " : "", allowed.back(), name,
                         flag == runInputRole.flag ? fmt::format(" {}", howToMake(FileKind::RunInput)) : "");

    const auto endingIn = [&](std::string_view ending) {
        return resolve((!name.empty()   ? name
                        : !stem.empty() ? stem
                                        : role.defaultStem) +
                       std::string(ending));
    };
    std::error_code unknown;
    for (const std::string_view ending : allowed)
        if (flag == rerunRole.flag && exists(endingIn(ending), unknown)) return endingIn(ending);
    return endingIn(allowed.front());
}

/// The dot tells these paths from any that the user has spelt out in full.
std::filesystem::path RunFiles::resolve(const std::filesystem::path& name) const
{
    return folder.empty() ? name : folder / "." / name;
}

std::string RunFiles::asNamed(std::string text) const
{
    if (!folder.empty()) boost::replace_all(text, resolve("").string(), "");
    return text;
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

std::string quotedForShell(const std::string& word)
{
    const auto plain = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("+,-./:=@_").find(c) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, plain)) return word;
    return "'" + boost::replace_all_copy(word, "'", "'\\''") + "'";
}

} // namespace quadrille

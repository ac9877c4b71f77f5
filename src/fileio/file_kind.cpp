#include "fileio/file_kind.h"

#include "core/errors.h"

#include <boost/algorithm/string/case_conv.hpp>

#include <algorithm>
#include <optional>

namespace quadrille {
namespace {

using namespace std::string_view_literals;

struct Signature {
    size_t place;
    std::string_view bytes, name;
    std::optional<FileKind> kind; ///< if it is one that we read
};

constexpr Signature signatures[] = {
    {0, "\x00\x02\x9f\x29"sv, "a checkpoint (.cpt)", FileKind::Checkpoint},
    {0, "\x00\x00\x07\xc9"sv, "a trajectory (.trr)", FileKind::Trajectory},
    {0, "\x00\x00\x07\xcb"sv, "a trajectory (.xtc)", FileKind::Trajectory},
    {0, "\x00\x00\x07\xe7"sv, "a trajectory (.xtc)", FileKind::Trajectory},
    {0, "PK\x03\x04", "a dump (.npz) or another zip archive", FileKind::Dump},
    {0, "\xff\xff\x26\xfd", "an energy file (.edr)"},
    {0, "\x1f\x8b", "compressed with gzip"},
    {0, "\xff\xfe", "text in UTF-16 (`iconv -f UTF-16 -t UTF-8` converts it)"},
    {0, "\xfe\xff", "text in UTF-16 (`iconv -f UTF-16 -t UTF-8` converts it)"},
    {8, "VERSION", "a run input (.tpr)", FileKind::RunInput},
};

struct Description {
    std::string_view name, source;
};

/// In the order of FileKind.
constexpr Description descriptions[] = {
    {"a run input (.tpr)", "`gmx grompp` makes one from an .mdp, a .gro and a .top file."},
    {"a checkpoint (.cpt)", "`mdrun` writes one under the name of its -cpo."},
    {"a .trr or .xtc trajectory", "`gmx trjconv` converts other formats."},
    {"a dump (.npz)", "`quadrille dump` makes one."},
    {"a .gro, .pdb or .g96 file in plain text", "The extension must tell the format."},
    {"a table (.xvg) in plain text", "`gmx awh -more -kt` makes one."},
};

/// In UTF-8 or any 8-bit encoding. `gmx trjconv` 2022 writes the bytes of a stray pointer as a .g96 file's
/// title.
bool isText(std::string_view start)
{
    constexpr int mostStrayBytes = 6;
    return start.find('\0') == std::string_view::npos &&
           std::ranges::count_if(start, [](unsigned char byte) { return byte < '\t'; }) <= mostStrayBytes;
}

} // namespace

void requireKind(const InputFile& file, FileKind wanted)
{
    if (file.size() == 0) throw InputError("The file is empty. Copy it again, or remake it.");
    const std::string start = file.start(64);
    const auto* found = std::ranges::find_if(signatures, [&](const Signature& any) {
        return any.place < start.size() && start.substr(any.place).starts_with(any.bytes) &&
               (any.place == 0 || !isText(start));
    });
    const bool isKnown = found != std::end(signatures);
    const bool wantsText = wanted == FileKind::Structure || wanted == FileKind::Table;
    if (isKnown ? found->kind == wanted : wantsText && isText(start)) return;

    const auto [name, source] = descriptions[static_cast<size_t>(wanted)];
    if (isKnown || isText(start))
        throw InputError("The file is {}, not {}. {}", isKnown ? found->name : "text", name, source);
    throw InputError("The file is damaged, or is not {}. {}", name, source);
}

std::string extensionOf(const std::filesystem::path& path)
{
    return boost::to_lower_copy(path.extension().string(), std::locale::classic());
}

std::string_view howToMake(FileKind kind)
{
    return descriptions[static_cast<size_t>(kind)].source;
}

} // namespace quadrille

#include "fileio/structure_file.h"

#include "core/errors.h"
#include "fileio/file_kind.h"
#include "fileio/g96.h"
#include "fileio/gro.h"
#include "fileio/pdb.h"

namespace quadrille {

std::optional<StructureFormat> structureFormatOf(const std::filesystem::path& path)
{
    const std::string extension = extensionOf(path);
    if (extension == ".gro") return StructureFormat::Gro;
    if (extension == ".g96") return StructureFormat::G96;
    if (extension == ".pdb" || extension == ".ent" || extension == ".brk") return StructureFormat::Pdb;
    return {};
}

void writeStructure(const std::filesystem::path& path, const Topology& topology, const Frame& frame)
{
    switch (structureFormatOf(path).value_or(StructureFormat::Gro)) {
    case StructureFormat::Gro: return writeGro(path, topology, frame);
    case StructureFormat::Pdb: return writePdb(path, topology, frame);
    case StructureFormat::G96: return writeG96(path, topology, frame);
    }
}

StructureReader::StructureReader(std::filesystem::path path, StructureFormat format, int atomCount,
                                 std::int64_t firstStep)
    : path_(std::move(path)), format_(format), atomCount_(atomCount)
{
    namingFile(path_, [&] {
        file_ = std::make_unique<InputFile>(path_);
        requireKind(*file_, FileKind::Structure);
        Pass survey{TextReader(*file_), firstStep};
        pass_ = std::make_unique<Pass>(survey);
        if (!readFrame(survey)) throw InputError("The file has no frame with positions.");
        while (readFrame(survey)) {
        }
    });
}

std::optional<Frame> StructureReader::next()
{
    return namingFile(path_, [&] { return readFrame(*pass_); });
}

std::optional<Frame> StructureReader::readFrame(Pass& pass) const
{
    const bool isPdb = format_ == StructureFormat::Pdb;
    const auto read = isPdb ? readPdbFrame : format_ == StructureFormat::Gro ? readGroFrame : readG96Frame;
    std::optional<TextFrame> found = read(pass.text, atomCount_);
    if (!found) return {};

    // A .pdb file may give one cell for all its models. Once it has given a second, each model needs its own.
    if (found->box) {
        pass.box = *found->box;
        pass.boxCount = std::min(pass.boxCount + 1, 2);
    } else if (!isPdb || pass.boxCount != 1) {
        throw InputError("The frame that ends at line {} has no box: it lacks {}. `gmx editconf -box` or "
                         "`gmx trjconv -box` adds one.",
                         pass.text.lineNumber(), isPdb ? "a CRYST1 record" : "a BOX block");
    }
    const std::int64_t step = found->step.value_or(pass.nextStep);
    pass.nextStep = step + 1;
    return Frame{step, found->time.value_or(static_cast<double>(step)), pass.box,
                 std::move(found->positions)};
}

} // namespace quadrille

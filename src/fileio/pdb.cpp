#include "fileio/pdb.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <numbers>

namespace quadrille {
namespace {

constexpr double angstromsPerNm = 10, degreesPerRadian = 180 / std::numbers::pi;

std::string cellRecordOf(const Box& box)
{
    const auto length = [](Vec3 side) { return angstromsPerNm * norm(side); };
    const auto angle = [](Vec3 u, Vec3 v) {
        return degreesPerRadian * std::atan2(norm(cross(u, v)), dot(u, v));
    };
    const auto& [a, b, c] = box;
    return fmt::format("CRYST1{:9.3f}{:9.3f}{:9.3f}{:7.2f}{:7.2f}{:7.2f} P 1           1\n", length(a),
                       length(b), length(c), angle(b, c), angle(a, c), angle(a, b));
}

/// Serial and residue numbers wrap, and a coordinate that is too long gives up decimals, to keep the columns.
void appendAtomRecord(std::string& text, const AtomNames& names, int atom, Vec3 position)
{
    const auto out = std::back_inserter(text);
    std::string name(names.atom.substr(0, 4)), residue(names.residue.substr(0, 4));
    if (name.size() < 4) name = fmt::format(" {}", name);
    if (residue.size() < 4) residue = std::string(3 - residue.size(), ' ') + residue + ' ';
    name.resize(4, ' ');
    fmt::format_to(out, "ATOM  {:5} {} {} {:4}    ", (atom + 1) % 100000, name, residue,
                   names.label.residueNumber % 10000);
    for (int axis = 0; axis < 3; ++axis)
        text += fmt::format("{:8.3f}", angstromsPerNm * position[axis]).substr(0, 8);
    text += "  1.00  0.00            ";
}

/// Three lengths and three angles. The record's own columns serve where its numbers touch.
Box readCellRecord(const TextReader& text)
{
    const std::vector<std::string_view> words = wordsOf(text.line());
    std::optional<Vec3> lengths = parseColumns(text.line(), 6, 9), angles = parseColumns(text.line(), 33, 7);
    if (!lengths || !angles) {
        lengths = parseVector(words, 1);
        angles = parseVector(words, 4);
    }
    if (!lengths || !angles) text.fail("should give the three lengths and the three angles of the box");
    // The format gives a structure that has no cell a cube of 1 angstrom.
    if (*lengths == Vec3{1, 1, 1} || std::min({lengths->x, lengths->y, lengths->z}) <= 0)
        text.fail("gives no box. `gmx editconf -box` or `gmx trjconv -box` adds one");

    const auto [a, b, c] = (1 / angstromsPerNm) * *lengths;
    const auto cosine = [](double angle) { return angle == 90 ? 0 : std::cos(angle / degreesPerRadian); };
    const double cosAlpha = cosine(angles->x), cosBeta = cosine(angles->y), cosGamma = cosine(angles->z);
    const double sinGamma = std::sqrt(1 - cosGamma * cosGamma);
    const double lean = sinGamma > 0 ? (cosAlpha - cosBeta * cosGamma) / sinGamma : 1;
    const double heightSquared = 1 - cosBeta * cosBeta - lean * lean;
    if (heightSquared <= 0) text.fail("gives angles that no box can have");
    return {{a, 0, 0}, b * Vec3{cosGamma, sinGamma, 0}, c * Vec3{cosBeta, lean, std::sqrt(heightSquared)}};
}

Vec3 readAtomRecord(const TextReader& text)
{
    constexpr size_t mostLabels = 6; // the record, the serial number, two names, the chain and the residue
    std::optional<Vec3> position = parseColumns(text.line(), 30, 8);
    if (!position) position = parseLooseAtom(text.line(), mostLabels, 2);
    if (!position) text.fail("should give an atom's x, y and z in columns 31 to 54");
    return (1 / angstromsPerNm) * *position;
}

} // namespace

void writePdb(const std::filesystem::path& path, const Topology& topology, const Frame& frame)
{
    const std::vector<Vec3> positions = positionsToWrite(topology, frame);
    writeAtOnce(path, [&](OutputFile& file) {
        file.write(fmt::format("TITLE     {}\n{}MODEL        1\n", topology.title, cellRecordOf(frame.box)));
        writeAtoms(file, topology.atomCount(), [&](std::string& text, int atom) {
            appendAtomRecord(text, namesOf(topology, atom), atom, positions[atom]);
        });
        file.write("TER\nENDMDL\n");
    });
}

std::optional<TextFrame> readPdbFrame(TextReader& text, int atomCount)
{
    TextFrame frame;
    std::int64_t count = 0;
    while (text.advance()) {
        const std::string_view record = firstWordOf(text.line()); // a long serial number may touch it
        if (record.starts_with("ATOM") || record.starts_with("HETATM")) {
            const Vec3 position = readAtomRecord(text);
            if (++count <= atomCount) frame.positions.push_back(position);
        } else if (count > 0 && (record == "ENDMDL" || record == "END")) {
            break;
        } else if (count > 0 &&
                   (record.starts_with("MODEL") || (record.starts_with("CRYST1") && frame.box))) {
            text.fail("starts another frame, but no ENDMDL or END has closed the one before");
        } else if (record.starts_with("CRYST1")) {
            frame.box = readCellRecord(text);
        } else if (record == "TITLE" || record == "HEADER") {
            frame.readTitle(text.line());
        }
    }
    if (count == 0) return {};
    checkFrameSize(count, atomCount, text.lineNumber());
    return frame;
}

} // namespace quadrille

// A frame is a title, the number of atoms, a line for each atom, and the box.
#include "fileio/gro.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

namespace quadrille {
namespace {

/// Names and numbers have five columns each, and are cut or wrapped to fit.
void appendGroLabel(std::string& text, const Topology& topology, int atom)
{
    constexpr int wrap = 100000;
    const AtomNames names = namesOf(topology, atom);
    const std::string_view residue = names.residue.substr(0, 5), name = names.atom.substr(0, 5);
    fmt::format_to(std::back_inserter(text), "{:5}{}{}{}{:5}", names.label.residueNumber % wrap, residue,
                   std::string(10 - residue.size() - name.size(), ' '), name, (atom + 1) % wrap);
}

/// The distance between two decimal points gives the width of the numbers.
std::optional<Vec3> parseGroAtom(std::string_view line)
{
    constexpr size_t labelWidth = 20, mostLabels = 4;
    const size_t point = line.find('.', labelWidth);
    const size_t next = point == std::string_view::npos ? point : line.find('.', point + 1);
    const auto numberCount = std::ranges::count(line.substr(std::min(labelWidth, line.size())), '.');
    if (numberCount == 3 || numberCount == 6) // or else a velocity might pass for a lost coordinate
        if (const std::optional<Vec3> position = parseColumns(line, labelWidth, next - point))
            return position;
    return parseLooseAtom(line, mostLabels, 3);
}

std::optional<std::int64_t> parseGroCount(std::string_view line)
{
    return parseGroAtom(line) ? std::nullopt : parseInteger(firstWordOf(line));
}

} // namespace

void writeGro(const std::filesystem::path& path, const Topology& topology, const Frame& frame)
{
    const std::vector<Vec3> positions = positionsToWrite(topology, frame);
    const auto appendAtom = [&](std::string& text, int atom) {
        const auto out = std::back_inserter(text);
        appendGroLabel(text, topology, atom);
        fmt::format_to(out, "{:8.3f}{:8.3f}{:8.3f}", positions[atom].x, positions[atom].y, positions[atom].z);
        if (frame.velocities.empty()) return;
        const Vec3 v = frame.velocities[atom];
        fmt::format_to(out, "{:8.4f}{:8.4f}{:8.4f}", v.x, v.y, v.z);
    };
    writeAtOnce(path, [&](OutputFile& file) {
        file.write(fmt::format("{}\n{:5}\n", topology.title, topology.atomCount()));
        writeAtoms(file, topology.atomCount(), appendAtom);
        const std::vector<double> box = boxLineOf(frame.box);
        file.write(fmt::format("{:10.5f} {:9.5f}\n", box.front(), fmt::join(std::span(box).subspan(1), " ")));
    });
}

std::optional<TextFrame> readGroFrame(TextReader& text, int atomCount)
{
    if (!text.advance()) return {};
    const std::string title(text.line());
    text.advanceTo("the atoms of a frame");
    TextFrame frame;
    if (const auto count = parseGroCount(text.line())) {
        frame.readTitle(title);
        checkFrameSize(*count, atomCount, text.lineNumber());
    } else if (const auto untitled = parseGroCount(title); untitled && parseGroAtom(text.line())) {
        checkFrameSize(*untitled, atomCount, text.lineNumber() - 1); // an empty title has been passed over
        text.putBack();
    } else {
        text.fail("should give the number of atoms, which follows one line of title in a .gro file");
    }

    for (int atom = 1; atom <= atomCount; ++atom) {
        text.advanceTo("the last atom of a frame");
        const std::optional<Vec3> position = parseGroAtom(text.line());
        if (!position)
            text.fail(
                fmt::format("should give atom {} of {}, with three numbers of one width from column 21 on",
                            atom, atomCount));
        frame.positions.push_back(*position);
    }
    text.advanceTo("the box of a frame");
    frame.box = readBoxLine(text);
    return frame;
}

} // namespace quadrille

// A file is a series of blocks, each from a line with its name to a line with END. Comments start with #.
#include "fileio/g96.h"

#include <fmt/ranges.h>

#include <iterator>

namespace quadrille {
namespace {

void writeVectorBlock(OutputFile& file, std::string_view name, const Topology& topology,
                      std::span<const Vec3> vectors)
{
    const auto padded = [](std::string_view label) { return std::string(label).append(5, ' ').substr(0, 5); };
    file.write(fmt::format("{}\n", name));
    writeAtoms(file, topology.atomCount(), [&](std::string& text, int atom) {
        const AtomNames names = namesOf(topology, atom);
        fmt::format_to(std::back_inserter(text), "{:5} {} {}{:7}{:15.9f}{:15.9f}{:15.9f}",
                       names.label.residueNumber % 100000, padded(names.residue), padded(names.atom),
                       (atom + 1) % 10000000, vectors[atom].x, vectors[atom].y, vectors[atom].z);
    });
    file.write("END\n");
}

/// Moves on to the block's next line, and is false at its end.
bool advanceInBlock(TextReader& text)
{
    do
        text.advanceTo("the END of a block");
    while (firstWordOf(text.line()).starts_with('#'));
    return firstWordOf(text.line()) != "END" || wordsOf(text.line()).size() > 1;
}

/// A reduced block has the numbers alone. Any other has four labels first, in 24 columns.
std::optional<Vec3> parseG96Atom(std::string_view line, bool isReduced)
{
    const std::vector<std::string_view> words = wordsOf(line);
    if (words.size() == (isReduced ? 3 : 7))
        if (const std::optional<Vec3> position = parseVector(words, words.size() - 3)) return position;
    return parseColumns(line, isReduced ? 0 : 24, 15);
}

std::vector<Vec3> readPositionBlock(TextReader& text, int atomCount, bool isReduced)
{
    std::vector<Vec3> positions;
    std::int64_t count = 0;
    while (advanceInBlock(text)) {
        const std::optional<Vec3> position = parseG96Atom(text.line(), isReduced);
        if (!position) text.fail("should give an atom's x, y and z, or END");
        if (++count <= atomCount) positions.push_back(*position);
    }
    checkFrameSize(count, atomCount, text.lineNumber());
    return positions;
}

void readTimeStepLine(const TextReader& text, TextFrame& frame)
{
    const std::vector<std::string_view> words = wordsOf(text.line());
    if (words.size() == 2) {
        frame.step = parseStep(words[0]);
        frame.time = parseReal(words[1]);
    } else if (constexpr size_t width = 15; words.size() == 1 && text.line().size() >= 2 * width) {
        frame.step = parseStep(firstWordOf(text.line().substr(0, width)));
        frame.time = parseReal(text.line().substr(width)); // from 100 microseconds on, it touches the step
    }
    if (!frame.step || !frame.time) text.fail("should give the step and the time");
}

void skipBlock(TextReader& text)
{
    while (advanceInBlock(text))
        if (text.line() == "POSITION" || text.line() == "POSITIONRED" || text.line() == "TIMESTEP")
            text.fail("starts a block, but no END has closed the one before");
}

bool isBlockName(std::string_view line)
{
    const std::string_view word = firstWordOf(line);
    return word != "END" && wordsOf(line).size() == 1 && word[0] >= 'A' && word[0] <= 'Z';
}

} // namespace

void writeG96(const std::filesystem::path& path, const Topology& topology, const Frame& frame)
{
    const std::vector<Vec3> positions = positionsToWrite(topology, frame);
    writeAtOnce(path, [&](OutputFile& file) {
        file.write(fmt::format("TITLE\n{}\nEND\n", topology.title));
        writeVectorBlock(file, "POSITION", topology, positions);
        if (!frame.velocities.empty()) writeVectorBlock(file, "VELOCITY", topology, frame.velocities);
        file.write(fmt::format("BOX\n{:15.9f}\nEND\n", fmt::join(boxLineOf(frame.box), "")));
    });
}

std::optional<TextFrame> readG96Frame(TextReader& text, int atomCount)
{
    TextFrame frame;
    while (text.advance()) {
        const std::string block(firstWordOf(text.line()));
        if (block.starts_with('#')) continue;
        if (!isBlockName(text.line())) text.fail("should name a block of a .g96 file, such as POSITION");
        const bool isPositions = block == "POSITION" || block == "POSITIONRED";
        const bool isHeading = block == "TITLE" || block == "TIMESTEP";
        if (!frame.positions.empty() && (isHeading || isPositions || (block == "BOX" && frame.box))) {
            text.putBack();
            break;
        }
        if (isHeading) frame = {}; // what came before had no positions

        if (isPositions) {
            frame.positions = readPositionBlock(text, atomCount, block == "POSITIONRED");
        } else if (block == "TIMESTEP" || block == "BOX") {
            advanceInBlock(text);
            if (block == "BOX")
                frame.box = readBoxLine(text);
            else
                readTimeStepLine(text, frame);
            if (advanceInBlock(text)) text.fail("should be END");
        } else {
            skipBlock(text);
        }
    }
    return frame.positions.empty() ? std::nullopt : std::optional(std::move(frame));
}

} // namespace quadrille

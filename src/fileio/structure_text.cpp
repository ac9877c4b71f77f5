#include "fileio/structure_text.h"

#include "core/errors.h"
#include "core/molecules.h"

#include <algorithm>

namespace quadrille {
namespace {

/// The number after `key` in a title, without the comma or the unit that some programs put behind it.
std::string_view valueInTitle(std::string_view title, std::string_view key)
{
    size_t place = title.find(key);
    while (place != std::string_view::npos && place > 0 &&
           std::isalpha(static_cast<unsigned char>(title[place - 1])) != 0)
        place = title.find(key, place + 1); // "dt=" does not give the time
    if (place == std::string_view::npos) return {};
    const std::string_view word = firstWordOf(title.substr(place + key.size()));
    return word.substr(0, word.find_first_not_of("0123456789+-.eE"));
}

size_t decimalsOf(std::string_view number)
{
    const size_t point = number.find('.');
    return point == std::string_view::npos ? 0 : number.size() - point - 1;
}

} // namespace

void TextFrame::readTitle(std::string_view title)
{
    if (const auto given = parseReal(valueInTitle(title, "t="))) time = given;
    if (const auto given = parseStep(valueInTitle(title, "step="))) step = given;
}

std::optional<std::int64_t> parseStep(std::string_view word)
{
    constexpr std::int64_t limit = std::int64_t{1} << 61;
    const std::optional<std::int64_t> step = parseInteger(word);
    return step && *step > -limit && *step < limit ? step : std::nullopt;
}

Box readBoxLine(const TextReader& text)
{
    const std::vector<std::string_view> words = wordsOf(text.line().substr(0, text.line().find('#')));
    std::vector<double> n;
    for (const std::string_view word : words)
        if (const std::optional<double> number = parseReal(word)) n.push_back(*number);
    if (n.size() != words.size() || (n.size() != 3 && n.size() != 9))
        text.fail("should give the box, as 3 or 9 numbers");
    n.resize(9);
    // Programs write five decimals or more, and as many for each number.
    if (text.isUnfinished() && decimalsOf(words[0]) >= 5 && decimalsOf(words.back()) < decimalsOf(words[0]))
        text.fail("seems to be cut off in its last number. If it is whole, end it with a line break");
    if (n[0] <= 0 || n[1] <= 0 || n[2] <= 0) text.fail("gives no box: each side must be positive");
    return {{n[0], n[3], n[4]}, {n[5], n[1], n[6]}, {n[7], n[8], n[2]}};
}

std::vector<double> boxLineOf(const Box& box)
{
    const auto& [a, b, c] = box;
    if (b.x == 0 && c.x == 0 && c.y == 0) return {a.x, b.y, c.z};
    return {a.x, b.y, c.z, a.y, a.z, b.x, b.z, c.x, c.y};
}

std::optional<Vec3> parseLooseAtom(std::string_view line, size_t mostLabels, int otherCount)
{
    const std::vector<std::string_view> words = wordsOf(line);
    const size_t first =
        std::ranges::find_if(words, [](std::string_view word) { return decimalsOf(word) > 0; }) -
        words.begin();
    const auto pointCount = std::ranges::count(line, '.');
    if (first == 0 || first > mostLabels || first + 3 > words.size() ||
        (pointCount != 3 && pointCount != 3 + otherCount))
        return {};
    for (size_t n = first + 1; n < first + 3; ++n)
        if (decimalsOf(words[n]) != decimalsOf(words[first])) return {};
    return parseVector(words, first);
}

void checkFrameSize(std::int64_t count, int atomCount, std::int64_t line)
{
    if (count != atomCount)
        throw InputError(
            "A frame has {} atoms, but the run input has {} (line {}). `gmx convert-tpr -n` makes a "
            "run input for a part of a system.",
            count, atomCount, line);
}

AtomNames namesOf(const Topology& topology, int atom)
{
    if (topology.labels.empty()) return {};
    const AtomLabel& label = topology.labels[atom];
    return {topology.names[label.name], topology.names[label.residueName], label};
}

/// Each molecule's first atom stays where it is, and the others move to the images that its bonds lead to.
std::vector<Vec3> positionsToWrite(const Topology& topology, const Frame& frame)
{
    std::vector<Vec3> positions = frame.positions;
    if (topology.periodicMolecules) return positions;
    for (const auto [atom, parent] : walkMolecules(topology))
        if (atom != parent)
            positions[atom] = positions[parent] + frame.box.minimumImage(positions[atom] - positions[parent]);
    return positions;
}

void writeAtoms(OutputFile& file, int atomCount, const std::function<void(std::string&, int)>& appendAtom)
{
    constexpr size_t chunkSize = 1 << 20;
    std::string text;
    for (int atom = 0; atom < atomCount; ++atom) {
        appendAtom(text, atom);
        text += '\n';
        if (text.size() < chunkSize && atom + 1 < atomCount) continue;
        file.write(text);
        text.clear();
    }
}

void writeAtOnce(const std::filesystem::path& path, const std::function<void(OutputFile&)>& fill)
{
    std::error_code absent;
    const std::filesystem::file_status status = std::filesystem::symlink_status(path, absent);
    if (!is_symlink(status) && !is_other(status)) return replaceFile(path, fill);
    OutputFile file(path);
    fill(file);
    file.sync();
}

} // namespace quadrille

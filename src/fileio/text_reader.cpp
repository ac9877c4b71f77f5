#include "fileio/text_reader.h"

#include "core/errors.h"

#include <algorithm>
#include <charconv>

namespace quadrille {
namespace {

constexpr std::string_view blanks = " \t";

std::string_view withoutLeadingBlanks(std::string_view text)
{
    return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

template <typename Number>
std::optional<Number> parseWhole(std::string_view word)
{
    if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
    Number number = 0;
    const auto [stop, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error != std::errc() || stop != word.data() + word.size()) return {};
    return number;
}

} // namespace

bool TextReader::takeLine()
{
    constexpr std::int64_t chunkSize = 1 << 20; // which is also the length of the longest line
    if (chunk_.size() - place_ < chunkSize && offset_ < file_.size()) {
        const std::int64_t count = std::min(2 * chunkSize, file_.size() - offset_);
        chunk_ = chunk_.substr(std::exchange(place_, 0)) + file_.read(offset_, count);
        offset_ += count;
    }
    const std::string_view rest = std::string_view(chunk_).substr(place_);
    if (rest.empty()) return false;
    ++lineNumber_;
    const auto isBreak = [](char c) { return c == '\n' || c == '\r'; };
    line_ = rest.substr(0, std::ranges::find_if(rest, isBreak) - rest.begin());
    if (line_.size() + 2 > chunkSize) fail("has no end");
    isUnfinished_ = line_.size() == rest.size();
    place_ += line_.size() + (isUnfinished_ ? 0 : rest.substr(line_.size()).starts_with("\r\n") ? 2 : 1);
    return true;
}

bool TextReader::advance()
{
    if (std::exchange(isPutBack_, false)) return true;
    constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
    while (takeLine()) {
        // Files that were joined with `cat` have one at each frame.
        if (line_.starts_with(byteOrderMark)) line_.remove_prefix(byteOrderMark.size());
        line_ = line_.substr(0, line_.find_last_not_of(" \t\x1a") + 1); // DOS ends a file with Ctrl-Z
        if (!line_.empty()) return true;
    }
    line_ = {};
    return false;
}

void TextReader::advanceTo(std::string_view wanted)
{
    if (!advance())
        throw InputError("The file is cut off or damaged: it ends at line {}, before {}.", lineNumber_,
                         wanted);
}

void TextReader::fail(std::string_view problem) const
{
    std::string quoted(line_.substr(0, 100));
    std::ranges::replace_if(
        quoted, [](unsigned char c) { return c != '\t' && (c < ' ' || c > '~'); }, '?');
    throw InputError("Line {} {}:\n  {}", lineNumber_, problem, quoted);
}

std::string_view firstWordOf(std::string_view line)
{
    line = withoutLeadingBlanks(line);
    return line.substr(0, line.find_first_of(blanks));
}

std::vector<std::string_view> wordsOf(std::string_view line)
{
    std::vector<std::string_view> words;
    while (!(line = withoutLeadingBlanks(line)).empty()) {
        words.push_back(firstWordOf(line));
        line.remove_prefix(words.back().size());
    }
    return words;
}

std::optional<double> parseReal(std::string_view word, double largest)
{
    const std::optional<double> number = parseWhole<double>(word);
    return number && std::abs(*number) <= largest ? number : std::nullopt;
}

std::optional<std::int64_t> parseInteger(std::string_view word)
{
    return parseWhole<std::int64_t>(word);
}

std::optional<Vec3> parseVector(std::span<const std::string_view> words, size_t first)
{
    if (words.size() < first + 3) return {};
    const auto x = parseReal(words[first]), y = parseReal(words[first + 1]), z = parseReal(words[first + 2]);
    return x && y && z ? std::optional(Vec3{*x, *y, *z}) : std::nullopt;
}

std::optional<Vec3> parseColumns(std::string_view line, size_t start, size_t width)
{
    if (line.size() < start + 3 * width) return {};
    const auto field = [&](size_t n) { return withoutLeadingBlanks(line.substr(start + n * width, width)); };
    return parseVector(std::array{field(0), field(1), field(2)});
}

} // namespace quadrille

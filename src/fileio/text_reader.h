// The lines and numbers of a text file, however an editor or another system has saved it.
#pragma once

#include "core/vectors.h"
#include "fileio/input_file.h"

#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace quadrille {

/// Lines may end in LF, CR LF or CR, and the last in nothing. Byte-order marks, blanks at the end of a line
/// and empty lines are passed over. Its InputErrors leave it to the caller to name the file.
class TextReader {
public:
    /// The file must outlive it.
    explicit TextReader(const InputFile& file) : file_(file) {}

    /// Moves on to the next line that is not empty, and is false if there is none.
    [[nodiscard]] bool advance();

    /// The same, but it throws if there is none. `wanted` says what should have come.
    void advanceTo(std::string_view wanted);

    /// Makes the next call to `advance` stay on this line.
    void putBack() { isPutBack_ = true; }

    /// Valid until the next line is read.
    [[nodiscard]] std::string_view line() const { return line_; }
    [[nodiscard]] std::int64_t lineNumber() const { return lineNumber_; }

    /// Whether the file ends with this line, and without a line break.
    [[nodiscard]] bool isUnfinished() const { return isUnfinished_; }

    /// Throws an InputError that numbers and quotes the line. `problem` goes on from "Line 7".
    [[noreturn]] void fail(std::string_view problem) const;

private:
    bool takeLine();

    const InputFile& file_;
    std::string chunk_;
    size_t place_ = 0;        ///< in the chunk, of the next line
    std::int64_t offset_ = 0; ///< in the file, of the next chunk
    std::int64_t lineNumber_ = 0;
    std::string_view line_;
    bool isPutBack_ = false, isUnfinished_ = false;
};

/// The runs of characters between spaces and tabs.
std::vector<std::string_view> wordsOf(std::string_view line);
std::string_view firstWordOf(std::string_view line);

/// Nothing unless the whole word is a number of at most this size.
std::optional<double> parseReal(std::string_view word, double largest = std::numeric_limits<float>::max());
std::optional<std::int64_t> parseInteger(std::string_view word);

/// Nothing unless there are three words from `first` on, and each is a number.
std::optional<Vec3> parseVector(std::span<const std::string_view> words, size_t first = 0);

/// Three numbers that end at the ends of three fields, the first of which starts at `start`. Numbers may fill
/// their fields, and so touch. A line that has shifted to either side gives nothing.
std::optional<Vec3> parseColumns(std::string_view line, size_t start, size_t width);

} // namespace quadrille

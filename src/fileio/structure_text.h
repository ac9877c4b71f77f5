// What the .gro, .pdb and .g96 formats share.
#pragma once

#include "core/run_input.h"
#include "fileio/output_file.h"
#include "fileio/text_reader.h"

namespace quadrille {

/// A frame as a text file gives it, which may be without a step or a time.
struct TextFrame {
    std::optional<std::int64_t> step;
    std::optional<double> time; ///< ps
    std::optional<Box> box;
    std::vector<Vec3> positions; ///< nm

    /// Takes the step and the time from a title such as "Lysozyme t= 10.0 step= 5000".
    void readTitle(std::string_view title);
};

/// Keeps sums of steps from overflowing.
std::optional<std::int64_t> parseStep(std::string_view word);

/// The reader's line: xx, yy and zz, and for a triclinic box xy, xz, yx, yz, zx and zy too.
Box readBoxLine(const TextReader& text);

/// The numbers of such a line.
std::vector<double> boxLineOf(const Box& box);

/// For an atom's line that has lost its columns. After at most `mostLabels` words without a decimal point, it
/// must have three numbers with equally many decimals, and then either no decimal point or `otherCount` more.
std::optional<Vec3> parseLooseAtom(std::string_view line, size_t mostLabels, int otherCount);

/// Throws InputError unless the counts agree. `line` is where the file shows its own.
void checkFrameSize(std::int64_t count, int atomCount, std::int64_t line);

/// How a file names an atom.
struct AtomNames {
    std::string_view atom = "X", residue = "UNK";
    AtomLabel label;
};

AtomNames namesOf(const Topology& topology, int atom);

/// With molecules made whole, unless they are periodic.
std::vector<Vec3> positionsToWrite(const Topology& topology, const Frame& frame);

/// Writes the line that `appendAtom` adds to the text for each atom.
void writeAtoms(OutputFile& file, int atomCount, const std::function<void(std::string&, int)>& appendAtom);

/// Scripts take the file for the end of a run, so it appears whole or not at all, unless it is a link, a pipe
/// or a device.
void writeAtOnce(const std::filesystem::path& path, const std::function<void(OutputFile&)>& fill);

} // namespace quadrille

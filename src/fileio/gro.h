// GROMACS's own text format for structures.
#pragma once

#include "fileio/structure_text.h"

namespace quadrille {

/// Writes the frame's positions, its velocities if it has any, and its box, as `writeStructure` does.
void writeGro(const std::filesystem::path& path, const Topology& topology, const Frame& frame);

/// The next frame, with any number of decimals, or nothing at the end of the file.
std::optional<TextFrame> readGroFrame(TextReader& text, int atomCount);

} // namespace quadrille

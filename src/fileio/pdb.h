// The Protein Data Bank's format, version 3.3, as simulation programs use it.
#pragma once

#include "fileio/structure_text.h"

namespace quadrille {

/// Writes the frame's positions and its box, as `writeStructure` does.
void writePdb(const std::filesystem::path& path, const Topology& topology, const Frame& frame);

/// The next model, or nothing at the end of the file. It has a box if a CRYST1 record came since the last.
std::optional<TextFrame> readPdbFrame(TextReader& text, int atomCount);

} // namespace quadrille

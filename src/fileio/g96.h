// GROMOS-96's format, which gives structures with nine decimals.
#pragma once

#include "fileio/structure_text.h"

namespace quadrille {

/// Writes the frame's positions, its velocities if it has any, and its box, as `writeStructure` does.
void writeG96(const std::filesystem::path& path, const Topology& topology, const Frame& frame);

/// The next frame that has positions, or nothing at the end of the file.
std::optional<TextFrame> readG96Frame(TextReader& text, int atomCount);

} // namespace quadrille

#pragma once

#include "fileio/input_file.h"

namespace quadrille {

enum class FileKind { RunInput, Checkpoint, Trajectory, Dump, Structure, Table };

/// Goes by the first bytes alone. Throws an InputError that says what else the file is, and what makes the
/// right kind, but leaves it to the caller to name the file.
void requireKind(const InputFile& file, FileKind wanted);

/// With its dot, and in lower case, as GROMACS takes either.
std::string extensionOf(const std::filesystem::path& path);

/// A sentence for a user who has given something else.
std::string_view howToMake(FileKind kind);

} // namespace quadrille

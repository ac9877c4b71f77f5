// The text formats for structures, which may hold several frames.
#pragma once

#include "core/run_input.h"
#include "fileio/text_reader.h"

namespace quadrille {

enum class StructureFormat { Gro, Pdb, G96 };

/// The format that the file's extension stands for, if any.
std::optional<StructureFormat> structureFormatOf(const std::filesystem::path& path);

/// In the format of its extension, or else as .gro. Molecules are made whole, unless they are periodic. The
/// file appears whole or not at all, unless it is a link, a pipe or a device. Throws OutputError if it can't
/// be written.
void writeStructure(const std::filesystem::path& path, const Topology& topology, const Frame& frame);

/// Reads positions and boxes. Throws an InputError that names the file and the line if one is damaged, is for
/// another number of atoms or lacks a box.
class StructureReader {
public:
    /// Goes through the whole file, so that a bad one is refused before any work is spent on it.
    /// As in GROMACS, frames without a step count on from `firstStep`, and without a time take their step's
    /// number for one.
    StructureReader(std::filesystem::path path, StructureFormat format, int atomCount,
                    std::int64_t firstStep = 0);

    std::optional<Frame> next();

private:
    /// How far the reading has come.
    struct Pass {
        TextReader text;
        std::int64_t nextStep;
        int boxCount = 0;
        Box box;
    };

    std::optional<Frame> readFrame(Pass& pass) const;

    std::filesystem::path path_;
    StructureFormat format_;
    int atomCount_;
    std::unique_ptr<InputFile> file_;
    std::unique_ptr<Pass> pass_;
};

} // namespace quadrille

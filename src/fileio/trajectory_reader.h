#pragma once

#include "core/run_input.h"
#include "fileio/input_file.h"

#include <optional>

namespace quadrille {

namespace tpr {
class Cursor;
}

/// Reads the positions in a .trr file of either precision, or in an .xtc file. Throws an InputError that
/// names the file if it is damaged, of another kind or for another number of atoms.
class TrajectoryReader {
public:
    /// Goes through the headers of all frames, so that a file that is cut off, or has no positions, is
    /// refused before any work is spent on it.
    TrajectoryReader(std::filesystem::path path, int atomCount);

    /// The next frame that has positions, without its velocities or forces.
    std::optional<Frame> next();

private:
    enum class Positions { Skip, Read };

    void survey();

    /// The file's next bytes, until the next call.
    tpr::Cursor take(std::int64_t count);
    void skip(std::int64_t count);
    void checkAtomCount(int count) const;

    /// Each passes one frame, and gives nothing for one that lacks positions.
    std::optional<Frame> readFrame(Positions positions);
    std::optional<Frame> readTrrFrame(Positions positions);
    Frame readXtcFrame(Positions positions, bool hasLongSize);

    std::filesystem::path path_;
    int atomCount_;
    std::optional<InputFile> file_;
    std::int64_t offset_ = 0;
    std::string bytes_;
};

} // namespace quadrille

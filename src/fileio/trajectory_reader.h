#pragma once

#include "core/run_input.h"

#include <filesystem>
#include <optional>

namespace quadrille {

namespace tpr {
class Cursor;
}

/// Reads the positions in a .trr file of either precision, or in an .xtc file. Throws InputError if the file
/// is damaged, of another kind or for another number of atoms.
class TrajectoryReader {
public:
    TrajectoryReader(std::filesystem::path path, int atomCount);

    /// The next frame that has positions, without its velocities or forces.
    std::optional<Frame> next();

private:
    /// The file's next bytes, until the next call.
    tpr::Cursor take(std::int64_t count);
    void checkAtomCount(int count) const;
    Frame readFrame();
    Frame readTrrFrame();
    Frame readXtcFrame(bool hasLongSize);

    std::filesystem::path path_;
    int atomCount_;
    std::int64_t offset_ = 0;
    std::string bytes_;
};

} // namespace quadrille

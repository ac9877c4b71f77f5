#pragma once

#include "core/run_input.h"

#include <filesystem>
#include <functional>
#include <optional>

namespace quadrille {

/// The frames of a trajectory, a structure or a checkpoint, whichever the file's extension says it is. Throws
/// an InputError that names the file, and if it can does so before the first frame.
class RerunReader {
public:
    RerunReader(const std::filesystem::path& path, const RunInput& input);

    /// With positions, but no velocities or forces.
    std::optional<Frame> next() { return next_(); }

private:
    std::function<std::optional<Frame>()> next_;
};

} // namespace quadrille

#pragma once

#include "core/run_input.h"

#include <filesystem>
#include <functional>
#include <optional>

namespace quadrille {

/// Gives the next frame, with positions but no velocities or forces, or nothing after the last.
using RerunReader = std::function<std::optional<Frame>()>;

/// For a trajectory, a structure or a checkpoint, whichever the file's extension says it is. It and the
/// reader throw an InputError that names the file, and if they can do so before the first frame.
RerunReader openRerun(const std::filesystem::path& path, const RunInput& input);

} // namespace quadrille

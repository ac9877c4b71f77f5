// The file of -awh, from which a bias takes its first PMF and its target.
#pragma once

#include "core/awh.h"

#include <filesystem>

namespace quadrille {

/// Gives each bias that wants user data its own. With several biases, each has its number before the
/// extension of the `path`. Throws InputError.
void readAwhUserData(const std::filesystem::path& path, AwhSettings& settings);

} // namespace quadrille

#pragma once

#include "core/run_input.h"

#include <map>

namespace quadrille {

/// What all replicas must have in common, by its name in a message. Each value is a digest. Unless each
/// replica `evaluates` the others' configurations, that includes all that the potential energy depends on,
/// apart from the lambda state.
std::map<std::string, std::string> likenessOf(const RunInput& input, bool evaluates);

} // namespace quadrille

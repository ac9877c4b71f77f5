// What a structure that has blown up shows of the cause.
#pragma once

#include "core/run_input.h"

namespace quadrille {

/// The atom with the longest vector, or the first whose vector is not a number.
int atomWithLongest(std::span<const Vec3> vectors);

/// A sentence each on the atoms that `atom` is constrained to, and on the worst overlap and the worst bond
/// of those that move with it, if these are out of the ordinary. Positions must be finite.
std::vector<std::string> describeSurroundings(const Topology& topology, const Frame& frame, int atom);

} // namespace quadrille

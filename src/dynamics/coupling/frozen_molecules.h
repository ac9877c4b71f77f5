// A barostat does not scale frozen coordinates, so it matters which periodic image they are in. A frozen
// molecule whose atoms lie at opposite faces of the box would be stretched by as much as the box grows.
#pragma once

#include "core/run_input.h"

namespace quadrille {

/// The frame's positions, moved by box vectors so that bonded atoms that are frozen along an axis are next to
/// each other along it. With `intoBox`, the centre of each such piece of a molecule is also brought into the
/// box. Without, positions that came from here keep their bits. Nothing is moved along the `keptAxes`.
std::vector<Vec3> joinFrozenMolecules(const Topology& topology, const Frame& frame, bool intoBox,
                                      int keptAxes = 0);

} // namespace quadrille

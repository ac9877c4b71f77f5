// How Quadrille's own transform takes a line. That follows from its length alone.
#pragma once

#include "gpu_utils/kernels/dialect.h"

#include <vector>

namespace quadrille {

/// The cheapest three radices, as kernels/line_tile.h packs them, or zero if no tile can take the line.
int radicesInTile(int length);

/// The radix of each pass. They are those above, if there are any.
std::vector<int> radicesOf(int length);

/// exp(-2 pi i k / length), for each k.
std::vector<Float2> rootsOf(int length);

} // namespace quadrille

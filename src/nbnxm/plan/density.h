#pragma once

#include "core/box.h"

#include <span>

namespace quadrille {

/// Atoms per nm^3 where the atoms are, so the liquid's density for a slab or a droplet: the mean, over
/// atoms, of the density in cubes of about `cellSize` nm. It is never below the density of the whole box.
double localDensity(std::span<const Vec3> positions, const Box& box, double cellSize);

} // namespace quadrille

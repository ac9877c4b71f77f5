// How many neighbours atoms have, which decides what a cut-off costs in a droplet, a slab or a gas.
#pragma once

#include "core/box.h"

#include <functional>
#include <span>

namespace quadrille::api {

/// Gives the mean density, in 1/nm^3, within a radius in nm of an atom.
using DensityWithin = std::function<double(double)>;

/// From a sample of the pairs, a few for each atom.
DensityWithin measuredDensity(const Box& box, std::span<const Vec3> positions);

/// For atoms that may be anywhere, from evenly spread to packed like water. The geometric mean of those two
/// densities loses least in the worse case.
DensityWithin hedgedDensity(double atomCount, double meanDensity);

} // namespace quadrille::api
